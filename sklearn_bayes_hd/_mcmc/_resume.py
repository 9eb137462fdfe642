"""Recognising the data and the model of an earlier fit, for `warm_start`."""

import hashlib
import zlib
from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import sparse

from .._memory import batches

# Raise this when a sampler's saved state changes. Older chains are then run anew, and
# `SampledModel._migrate` drops their states.
RESUME_VERSION = 4


def _buffers(data: Any) -> Iterator[Any]:
    if sparse.issparse(data):
        yield repr((data.format, data.shape)).encode()
        for part in (data.indptr, data.indices, data.data):
            yield from _buffers(part)
        return
    array = np.atleast_1d(data)
    yield repr(array.shape).encode()
    if array.size == 0:
        return
    # In batches and in one dtype, so that neither layout nor width matters.
    for rows in batches(len(array), array.size // len(array)):
        yield np.ascontiguousarray(array[rows], dtype=np.float64)


def checksum(*data: Any) -> str:
    """Return a checksum of numeric arrays and sparse matrices."""
    value = 0
    for item in data:
        for buffer in _buffers(item):
            value = zlib.crc32(buffer, value)
    return f"{value:08x}"


def _digest(value: Any) -> str:
    if isinstance(value, np.random.RandomState | np.random.Generator):
        return "generator"  # Its state moves with every fit.
    if hasattr(value, "items") and [*value.keys()] != [*range(len(value))]:
        value = sorted([str(key), item] for key, item in value.items())
    plain = np.asarray(value, dtype=object).tolist()
    return hashlib.sha256(repr(_as_python(plain)).encode()).hexdigest()[:16]


def _as_python(value: Any) -> Any:
    """Make equal numbers print alike, whatever their types."""
    if isinstance(value, list):
        return [_as_python(item) for item in value]
    if isinstance(value, np.generic):
        value = value.item()
    return int(value) if isinstance(value, float) and value.is_integer() else value


def describe_run(parameters: dict[str, Any], data_checksum: str) -> dict[str, Any]:
    """Return all that must stay the same for chains to be continued."""
    model = {k: _digest(v) for k, v in parameters.items()}
    return {"version": RESUME_VERSION, "model": model, "data": data_checksum}


def check_same_run(earlier: dict[str, Any], now: dict[str, Any]) -> None:
    """Raise unless both descriptions are of the same run."""
    changed = [k for k, v in now["model"].items() if earlier["model"].get(k, v) != v]
    if changed:
        cause = f"{', '.join(changed)} changed"
    elif earlier["data"] != now["data"]:
        cause = "X or y is not the data they were run on"
    else:
        return
    raise ValueError(
        f"warm_start cannot continue the chains: {cause}. Set warm_start=False to "
        "start new ones."
    )
