"""Telling that a loaded fit is damaged.

A checksum finds any accident to a fit of today's format. Older fits have none, and a
file can be made to match its own. So the indices and lengths that a kernel follows at
prediction are checked as well. NumPy checks all others itself.
"""

import zlib
from numbers import Real
from typing import Any

import numpy as np


def state_checksum(state: Any, value: int = 0) -> int:
    """Return the CRC-32 of the numbers and arrays in nested dicts and lists."""
    if isinstance(state, dict):
        state = [state[key] for key in sorted(state)]
    if isinstance(state, list):
        for item in state:
            value = state_checksum(item, value)
    elif isinstance(state, Real):
        value = zlib.crc32(float(state).hex().encode(), value)
    elif isinstance(state, np.ndarray) and state.dtype.kind in "biuf":
        value = zlib.crc32(str(state.shape).encode(), value)
        little_endian = np.ascontiguousarray(state, state.dtype.newbyteorder("<"))
        value = zlib.crc32(little_endian.ravel().data, value)
    return value


def check_stored(holds: Any, problem: str) -> None:
    """Raise unless `holds` is true."""
    if not holds:
        raise ValueError(problem)


def check_stored_shapes(state: Any, shape: tuple[int, ...], *names: str) -> None:
    """Require that the named arrays of a state have this shape."""
    for name in names:
        check_stored(state[name].shape == shape, f"{name} has the wrong shape")


def check_stored_indices(array: Any, name: str, *, below: int) -> None:
    """Require an array of integers from 0 up to `below`, which is left out."""
    check_stored(array.dtype.kind in "iu", f"{name} is not an array of integers")
    in_range = array.size == 0 or 0 <= int(array.min()) <= int(array.max()) < below
    check_stored(in_range, f"{name} holds an index out of range")
