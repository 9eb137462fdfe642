"""Cutting numbers, dates and durations into bins."""

from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..._typing import FloatArray
from ._values import SIGNIFICANT_DIGITS, Level, kind_of, meaning

# The type of the edges, by the kind of value. The arithmetic is in floats.
EDGE_DTYPES = {"number": "float64", "date": "M8[us]", "duration": "m8[us]"}
_ROUNDING = 10.0**-SIGNIFICANT_DIGITS


def kind_of_edges(edges: NDArray[Any]) -> str:
    return next(kind for kind, dtype in EDGE_DTYPES.items() if edges.dtype == dtype)


def as_quantities(levels: NDArray[Any], kind: str) -> FloatArray:
    """Return the levels of one kind as floats, and NaN for the others."""
    if levels.dtype != object and kind == "number":
        return levels.astype(np.float64)
    return np.array([_quantity(level, kind) for level in levels.tolist()], dtype=float)


def _quantity(level: Level, kind: str) -> float:
    value = meaning(level)
    if kind_of(value) != kind:
        return np.nan
    if kind == "number":
        # Not `value`, which is rounded for comparison.
        return float(level if isinstance(level, float) else value)  # type: ignore[arg-type]
    return float(np.array(value, dtype=EDGE_DTYPES[kind]).astype(np.int64))


def count_distinct(quantities: FloatArray) -> int:
    """Count the values that differ by more than rounding error."""
    ordered = np.unique(quantities[~np.isnan(quantities)])
    return int(np.sum(_upper_reach(ordered[:-1]) < ordered[1:])) + (len(ordered) > 0)


def learn_edges(quantities: FloatArray, n_bins: int, kind: str) -> NDArray[Any]:
    """Return the inner edges of at most `n_bins` bins."""
    edges = _edges(quantities[~np.isnan(quantities)], n_bins)
    return (
        edges if kind == "number" else edges.astype(np.int64).astype(EDGE_DTYPES[kind])
    )


def _edges(values: FloatArray, n_bins: int) -> FloatArray:
    """Cut at quantiles. A value that would fill several bins gets one to itself."""
    distinct, counts = np.unique(values, return_counts=True)
    if len(distinct) <= n_bins:
        return distinct[:-1]
    edges = np.quantile(values, np.arange(1, n_bins) / n_bins)
    bins = np.searchsorted(edges, distinct)
    if len(np.unique(bins)) == n_bins:
        return edges
    common = distinct[counts.argmax()]
    below, above = values[values < common], values[values > common]
    n_sides = (len(below) > 0) + (len(above) > 0)
    if n_bins <= n_sides:
        return np.array([common if len(above) > len(below) else below.max()])
    share_below = len(below) / (len(below) + len(above))
    n_below = round((n_bins - 1) * share_below)
    if n_sides == 2:
        n_below = min(max(n_below, 1), n_bins - 2)
    lower = [*_edges(below, n_below), below.max()] if len(below) else []
    upper = [common, *_edges(above, n_bins - 1 - n_below)] if len(above) else []
    return np.array([*lower, *upper])


def find_bins(
    quantities: FloatArray, edges: NDArray[Any], *, were_float32: bool
) -> NDArray[np.intp]:
    """Return each value's bin. One on an edge goes to the lower, even if rounded."""
    if edges.dtype.kind in "mM":
        return np.searchsorted(edges.astype(np.int64).astype(np.float64), quantities)
    with np.errstate(over="ignore"):
        single = edges.astype(np.float32)
    is_fraction = edges != np.rint(edges)
    if were_float32:
        edges = np.where(is_fraction, single, edges)
    else:
        # A float32 edge comes back from a text file as its shortest decimal.
        decimal = np.maximum(single.astype(str).astype(np.float64), edges)
        edges = np.where(is_fraction & (single == edges), decimal, edges)
    return np.searchsorted(_upper_reach(edges), quantities)


def _upper_reach(values: FloatArray) -> FloatArray:
    """Return the largest number that each value could become by rounding error."""
    slack = _ROUNDING * np.abs(values)
    return values + np.where(values == np.rint(values), np.minimum(slack, 0.25), slack)


def bin_names(edges: NDArray[Any]) -> list[str]:
    """Return names such as "(2.5, 7]", with the fewest digits that keep them apart."""
    if edges.dtype.kind in "mM":
        names = [str(edge).removesuffix(" 00:00:00") for edge in edges.tolist()]
    else:
        for digits in range(4, 18):
            names = [f"{edge:.{digits}g}" for edge in edges]
            if len(set(names)) == len(names):
                break
    return [f"({low}, {high}]" for low, high in pairwise(["-inf", *names, "inf"])]
