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

from .._typing import FloatArray

UNSEEN = -1
MAX_UNBINNED_VALUES = 10
_INFINITY_ERROR = "Input X contains infinity, which cannot be a level."

Level = str | float | None


@dataclass(frozen=True)
class Column:
    """A column's levels, which may repeat, and each row's position among them.

    Levels keep a numeric dtype, so that binning needs no loop. Otherwise they are
    objects of type `Level`.
    """

    levels: NDArray[Any]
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
    dtype_name = str(column.dtype).lower()
    is_series = hasattr(column, "to_list")
    if is_series and values.dtype.kind == "f" and "float" not in dtype_name:
        # A missing value made floats of integers, which merges the large ones.
        values = np.array(column.to_list(), dtype=object)
    if values.dtype.kind in "mM":
        values = values.astype(f"{values.dtype.kind}8[us]")
    if values.dtype.kind in "biufU":
        levels, positions = np.unique(values, return_inverse=True)
    else:
        seen: dict[Hashable, int] = {}
        positions = np.array(
            [seen.setdefault(_hashable(value), len(seen)) for value in values.tolist()]
        )
        levels = np.array([as_level(value) for value in seen], dtype=object)
    if levels.dtype.kind == "f" and np.isinf(levels).any():
        raise ValueError(_INFINITY_ERROR)
    declared = dtype_name.startswith(("categor", "enum"))
    return Column(levels, positions, declared)


def as_level(value: Any) -> Level:
    """Return a value as a plain string or number, or as None if it is missing."""
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, numbers.Real | Decimal):
        if math.isinf(value):
            raise ValueError(_INFINITY_ERROR)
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
) -> tuple[NDArray[Any], FloatArray | None]:
    """Return a training column's categories, and its inner bin edges if it is cut.

    The categories are sorted: numbers, then strings, then None for missing values.
    """
    if n_bins is not None and not column.declared_categorical:
        values, is_text = _as_numbers(column.levels)
        missing = np.isnan(values)
        if not is_text.any() and np.sum(~missing) > MAX_UNBINNED_VALUES:
            edges = _quantile_edges(values[column.positions], n_bins)
            names = _bin_names(edges) + ([None] if missing.any() else [])
            return np.array(names, dtype=object), edges

    levels = {as_level(level) for level in column.levels.tolist()}
    ordered = sorted(levels, key=lambda v: (v is None, isinstance(v, str), v))
    return np.array(ordered, dtype=object), None


def _as_numbers(levels: NDArray[Any]) -> tuple[FloatArray, NDArray[np.bool_]]:
    """Return the levels as floats, with NaN for the others, and a mask of the text."""
    if levels.dtype.kind in "biuf":
        return levels.astype(np.float64), np.zeros(len(levels), dtype=bool)
    is_text = np.array([isinstance(level, str) for level in levels.tolist()])
    return np.where(is_text, np.nan, levels.astype(object)).astype(np.float64), is_text


def _quantile_edges(values: FloatArray, n_bins: int) -> FloatArray:
    values = values[~np.isnan(values)]
    n_bins = min(n_bins, len(values))
    edges = np.quantile(values, np.arange(1, n_bins) / n_bins)
    # An edge at the maximum would separate nothing, so it drops to the next value.
    lower = values[values < values.max()]
    return np.unique(
        np.where(edges < values.max(), edges, lower.max(initial=values.min()))
    )


def _bin_names(edges: FloatArray) -> list[str]:
    for digits in range(4, 18):
        names = [f"{edge:.{digits}g}" for edge in edges]
        if len(set(names)) == len(names):
            break
    return [f"({low}, {high}]" for low, high in pairwise(["-inf", *names, "inf"])]


def encode_levels(
    levels: NDArray[Any], categories: NDArray[Any], edges: FloatArray | None
) -> NDArray[np.intp]:
    """Return each level's position among the categories, or `UNSEEN`."""
    codes = np.empty(len(levels), dtype=np.intp)
    by_name = np.ones(len(levels), dtype=bool)
    if edges is not None:
        values, _ = _as_numbers(levels)
        if levels.dtype == np.float32:
            # A value on an edge must not be rounded past it.
            edges = np.array(list(map(_as_float32, edges.tolist())))
        codes[:], by_name = np.searchsorted(edges, values), np.isnan(values)
    known = {category: code for code, category in enumerate(categories)}
    # A fraction is the same level in float32 as in float64. Exact matches come first.
    aliases = {_as_float32(category): code for category, code in known.items()} | known
    codes[by_name] = [
        aliases.get(level, known.get(_as_float32(level), UNSEEN))
        for level in map(as_level, levels[by_name].tolist())
    ]
    return codes


def _as_float32(level: Level) -> Level:
    """Round a fraction. Whole numbers may be identifiers, and stay as they are."""
    if isinstance(level, float) and not level.is_integer():
        return float(np.float32(level))
    return level
