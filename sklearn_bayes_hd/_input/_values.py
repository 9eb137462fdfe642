"""Single entries of a table."""

from typing import Any

import numpy as np


def is_missing(value: Any) -> bool:
    """Tell whether a value is None, NaN, NaT, pandas' NA or masked."""
    # NaN does not equal itself, and pandas' NA answers the comparison with NA.
    equal = value == value
    return value is None or not (isinstance(equal, bool | np.bool_) and equal)


def unmasked(values: Any) -> Any:
    """Return a masked array as a plain one, with its hidden entries missing."""
    if not isinstance(values, np.ma.MaskedArray):
        return values
    if not np.ma.is_masked(values):
        return values.data
    if values.dtype.kind == "f":
        return values.filled(np.nan)
    objects = values.data.astype(object)
    objects[values.mask] = None
    return objects
