"""Checks of a loaded fit, whose indices and shapes the kernels will trust."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike


def check_stored(holds: Any, problem: str) -> None:
    """Raise unless `holds` is true."""
    if not holds:
        raise ValueError(problem)


def check_stored_array(
    array: Any, name: str, *, dtype: DTypeLike, shape: tuple[int | None, ...]
) -> None:
    """Require an array of this type and shape, in which None is any length."""
    check_stored(isinstance(array, np.ndarray), f"{name} is not an array")
    check_stored(array.dtype == dtype, f"{name} has the type {array.dtype}")
    fits = array.ndim == len(shape) and all(
        wanted in (None, found)
        for wanted, found in zip(shape, array.shape, strict=True)
    )
    check_stored(fits, f"{name} has the shape {array.shape}")


def check_stored_floats(array: Any, name: str, shape: tuple[int | None, ...]) -> None:
    """Require an array of this shape, in double precision and without NaN."""
    check_stored_array(array, name, dtype=np.float64, shape=shape)
    check_stored(not np.isnan(array).any(), f"{name} holds NaN")


def check_stored_indices(array: Any, name: str, *, below: int, low: int = 0) -> None:
    """Require an array of integers in [low, below)."""
    is_integer = isinstance(array, np.ndarray) and array.dtype.kind in "iu"
    check_stored(is_integer, f"{name} is not an array of integers")
    in_range = array.size == 0 or low <= int(array.min()) <= int(array.max()) < below
    check_stored(in_range, f"{name} holds an index out of range")
