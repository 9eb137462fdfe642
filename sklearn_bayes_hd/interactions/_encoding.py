"""Turn columns of strings, numbers, booleans and missing values into integer levels."""

import math
import numbers
from collections.abc import Hashable
from dataclasses import dataclass
from decimal import Decimal
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import check_array

UNSEEN = -1
MAX_UNBINNED_VALUES = 10

Level = str | float | None


@dataclass(frozen=True)
class Column:
    """A column's levels, which may repeat, and each row's position among them."""

    levels: list[Level]
    positions: NDArray[np.intp]
    declared_categorical: bool = False


def as_table(X: Any, estimator: Any) -> Any:
    """Check that X is a non-empty dense table, and return it as a frame or an array."""
    if hasattr(X, "columns") and (hasattr(X, "iloc") or hasattr(X, "iter_columns")):
        # A frame keeps its dtypes: only a stand-in of its shape is checked.
        check_array(np.broadcast_to(False, X.shape), estimator=estimator)
        return X
    # NumPy would turn a list's numbers into strings if it held any string.
    dtype = object if isinstance(X, list | tuple) else None
    return check_array(
        X, dtype=dtype, ensure_all_finite=False, estimator=estimator, input_name="X"
    )


def read_column(table: Any, j: int) -> Column:
    """Read one column of what `as_table` returned."""
    column = table.iloc[:, j] if hasattr(table, "iloc") else table[:, j]
    values = np.asarray(column)
    if values.dtype.kind in "mM":
        values = values.astype(f"{values.dtype.kind}8[us]")
    if values.dtype.kind in "biufU":
        distinct, positions = np.unique(values, return_inverse=True)
        levels = distinct.tolist()
    else:
        seen: dict[Hashable, int] = {}
        positions = np.array(
            [seen.setdefault(_hashable(value), len(seen)) for value in values.tolist()]
        )
        levels = list(seen)
    declared = str(column.dtype).lower().startswith(("categor", "enum"))
    return Column([as_level(level) for level in levels], positions, declared)


def as_level(value: Any) -> Level:
    """Return a value as a plain string or number, or as None if it is missing."""
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, numbers.Real | Decimal):
        if math.isinf(value):
            raise ValueError("Input X contains infinity, which cannot be a level.")
        return None if math.isnan(value) else float(value)
    if isinstance(value, complex):
        raise ValueError("Complex data not supported.")
    # Dates and intervals go by their text. NaT and pandas' NA do not equal themselves.
    return str(value) if (_hashable(value) == value) is True else None


def _hashable(value: Any) -> Hashable:
    if not isinstance(value, Hashable):
        raise TypeError(
            "Each entry of the X argument must be a string, a number, a boolean or "
            f"missing, not {type(value).__name__}."
        )
    return value


def learn_levels(
    column: Column, n_bins: int | None
) -> tuple[NDArray[Any], NDArray[Any] | None]:
    """Return a training column's categories, and its inner bin edges if it is cut.

    The categories are sorted: numbers, then strings, then None for missing values.
    """
    present = set(column.levels) - {None}
    missing = [None] if None in column.levels else []
    if (
        n_bins is None
        or column.declared_categorical
        or len(present) <= MAX_UNBINNED_VALUES
        or any(isinstance(level, str) for level in present)
    ):
        levels = sorted(present, key=lambda level: (isinstance(level, str), level))
        return np.array(levels + missing, dtype=object), None

    values = np.array(column.levels, dtype=np.float64)[column.positions]
    n_bins = min(n_bins, len(values))
    edges = np.unique(np.nanquantile(values, np.arange(1, n_bins) / n_bins))
    return np.array(_bin_names(edges) + missing, dtype=object), edges


def _bin_names(edges: NDArray[np.float64]) -> list[str]:
    for digits in range(4, 18):
        names = [f"{edge:.{digits}g}" for edge in edges]
        if len(set(names)) == len(names):
            break
    return [f"({low}, {high}]" for low, high in pairwise(["-inf", *names, "inf"])]


def encode_levels(
    levels: list[Level], categories: NDArray[Any], edges: NDArray[Any] | None
) -> NDArray[np.int32]:
    """Return each level's position among the categories, or `UNSEEN`."""
    known = {category: code for code, category in enumerate(categories)}
    codes = np.array([known.get(level, UNSEEN) for level in levels], dtype=np.int32)
    if edges is not None:
        numeric = [
            i for i, level in enumerate(levels) if isinstance(level, int | float)
        ]
        codes[numeric] = np.searchsorted(
            edges, np.array([levels[i] for i in numeric], float)
        )
    return codes


def column_position(column: Any, names: list[str], parameter: str) -> int:
    """Return the position of a column that is given by name or by index."""
    if isinstance(column, str) and column in names:
        return names.index(column)
    is_index = isinstance(column, numbers.Integral) and not isinstance(column, bool)
    if is_index and -len(names) <= column < len(names):
        return int(column) % len(names)
    raise ValueError(
        f"{parameter} holds {column!r}, which is neither the name of a column nor an "
        f"index below {len(names)}."
    )
