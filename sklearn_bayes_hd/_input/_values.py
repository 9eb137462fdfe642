"""Single entries of a table."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def is_missing(value: Any) -> bool:
    """Tell whether a value is None, NaN, NaT, pandas' NA or masked."""
    # NaN does not equal itself, and pandas' NA answers the comparison with NA.
    equal = value == value
    return value is None or not (isinstance(equal, bool | np.bool_) and equal)


def plain_text(value: object) -> str:
    """Return a value as text, with "7" for the "7.0" of a number that was a float."""
    text = str(value)
    whole, _, fraction = text.partition(".")
    is_whole = whole.removeprefix("-").isdecimal() and set(fraction) == {"0"}
    return whole if is_whole else text


def unmasked(values: Any) -> Any:
    """Return masked or structured arrays as plain ones, with hidden entries missing.

    A structured array's fields become columns. Other values are returned as they are.
    """
    if isinstance(values, list | tuple):
        if any(isinstance(row, np.ma.MaskedArray) and row.ndim for row in values):
            return [unmasked(row) for row in values]
        return values
    if isinstance(values, np.ndarray) and values.dtype.names and values.ndim == 1:
        columns = (unmasked(values[name]) for name in values.dtype.names)
        # Unlike astype, fromiter does not turn nanosecond dates into integers.
        return np.column_stack([np.fromiter(column, object) for column in columns])
    if not isinstance(values, np.ma.MaskedArray):
        return values
    if not np.ma.is_masked(values):
        return values.data
    if values.dtype.kind == "f":
        return values.filled(np.nan)
    if values.dtype.kind in "mM":
        return values.filled(values.dtype.type("NaT"))
    objects = values.data.astype(object)
    objects[values.mask] = None
    return objects


def refuse_missing(values: NDArray[Any], name: str, place: str = "") -> None:
    """Raise if a value by row is missing, and say where."""
    is_gap = (
        [*map(is_missing, values.flat)] if values.dtype == object else values != values
    )
    if np.any(is_gap):
        row = np.nonzero(np.reshape(is_gap, values.shape or 1))[0][0]
        raise ValueError(
            f"Input {name} contains NaN or another missing value{place}, first in row "
            f"{row} (from 0). Drop such rows from X too."
        )
