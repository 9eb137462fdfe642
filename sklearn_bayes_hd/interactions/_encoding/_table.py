"""Reading a table column by column."""

from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import check_array

from ..._input import (
    as_frame,
    column_values,
    is_categorical,
    refuse_bare_strings,
    unannotated,
    unmasked,
)
from ._values import INFINITY_ERROR, as_level


class Column(NamedTuple):
    """A column's levels, which may repeat, and each row's position among them.

    Levels keep a numeric dtype, so that binning needs no loop. Otherwise they are
    objects of type `Level`.
    """

    levels: NDArray[Any]
    positions: NDArray[np.intp]
    is_declared_categorical: bool = False

    @property
    def counts(self) -> NDArray[np.intp]:
        return np.bincount(self.positions, minlength=len(self.levels))


def as_table(X: Any, estimator: Any) -> Any:
    """Check that X is a non-empty dense table, and return it as a frame or an array."""
    refuse_bare_strings(X)
    if (frame := as_frame(X)) is not None:
        # A frame keeps its dtypes: only a stand-in of its shape is checked.
        check_array(np.broadcast_to(False, frame.shape), estimator=estimator)
        return frame
    # NumPy would turn a list's numbers into strings if it held any string.
    dtype = object if isinstance(X, list | tuple) else None
    return check_array(
        unmasked(unannotated(X)),
        dtype=dtype,
        ensure_all_finite=False,
        estimator=estimator,
        input_name="X",
    )


def read_column(table: Any, j: int) -> Column:
    """Read one column of what `as_table` returned."""
    is_frame = not isinstance(table, np.ndarray)
    values = column_values(table, j) if is_frame else table[:, j]
    if values.dtype.kind in "mM":
        values = values.astype(f"{values.dtype.kind}8[us]")
    if values.dtype.kind in "biufU":
        levels, positions = np.unique(values, return_inverse=True)
        levels = levels.astype(object) if levels.dtype.kind == "U" else levels
    else:
        seen: dict[Hashable, int] = {}
        positions = np.array(
            [seen.setdefault(_hashable(value), len(seen)) for value in values.tolist()]
        )
        levels = np.array([as_level(value) for value in seen], dtype=object)
    if levels.dtype.kind == "f" and np.isinf(levels).any():
        raise ValueError(INFINITY_ERROR)
    return Column(levels, positions, is_frame and is_categorical(table, j))


def _hashable(value: Any) -> Hashable:
    if value is np.ma.masked:
        return None
    if not isinstance(value, Hashable):
        raise TypeError(
            "Each entry of the X argument must be a string, a number, a boolean or "
            f"missing, not {type(value).__name__}."
        )
    return value
