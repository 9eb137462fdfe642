"""Each column's mean and spread, and how far each class lies from the others."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from .._typing import FloatArray, IntArray, Matrix
from ._design import Scaling

# A column that separates the classes perfectly must not take all the prior variance.
_LEAST_WITHIN_SHARE = 1e-3
_LEAST_SIZE = 1e-300


class Anova(NamedTuple):
    """The columns that vary.

    `evenness` is the mean absolute deviation over the standard deviation: near 0 if a
    few rows make all the spread. `squared_t` compares each class with all other rows.
    """

    columns: IntArray
    means: FloatArray
    deviations: FloatArray
    evenness: FloatArray
    squared_t: FloatArray


def analyse_columns(X: Matrix, y: IntArray) -> Anova:
    """Summarise the columns, with each NaN at its column's mean."""
    low, high = _limits(X)
    # Halves cannot overflow, and columns of about unit size can be squared.
    size = high / 2 - low / 2
    columns = np.flatnonzero(size > _LEAST_SIZE)
    size = size[columns]
    means = _means(X)[columns]
    design = Scaling(columns, means, 1 / size).design(X)
    n_rows, counts = len(y), np.bincount(y)[:, None]
    totals = design.squares(axis=0)
    indicators = (y == np.arange(len(counts))[:, None]).astype(np.float64)
    between = design.correlate(indicators) ** 2 / counts
    within = np.maximum(totals - between.sum(axis=0), _LEAST_WITHIN_SHARE * totals)
    squared_t = between / (1 - counts / n_rows) / (within / n_rows)
    deviations = np.sqrt(totals / n_rows)
    evenness = design.absolute_sums() / n_rows / deviations
    return Anova(columns, means, size * deviations, evenness, squared_t)


def _limits(X: Matrix) -> tuple[FloatArray, FloatArray]:
    if not sparse.issparse(X):
        low, high = np.fmin.reduce(X), np.fmax.reduce(X)
        return low.astype(np.float64), high.astype(np.float64)
    X = X.tocsr()
    has_zeros = np.bincount(X.indices, minlength=X.shape[1]) < X.shape[0]
    low, high = np.tile(np.where(has_zeros, 0.0, np.nan), (2, 1))
    values = X.data.astype(np.float64, copy=False)
    np.fmin.at(low, X.indices, values)
    np.fmax.at(high, X.indices, values)
    return low, high


def _means(X: Matrix) -> FloatArray:
    n_rows, n_columns = X.shape
    if sparse.issparse(X):
        X = X.tocsr()
        is_missing = np.isnan(X.data)
        sums = np.bincount(X.indices, np.where(is_missing, 0, X.data), n_columns)
        counts = n_rows - np.bincount(X.indices[is_missing], minlength=n_columns)
        return sums / np.maximum(counts, 1)
    sums, counts = X.sum(axis=0, dtype=np.float64), np.full(n_columns, n_rows)
    if np.isnan(sums).any():
        is_known = ~np.isnan(X)
        sums = X.sum(axis=0, dtype=np.float64, where=is_known)
        counts = is_known.sum(axis=0)
    return sums / np.maximum(counts, 1)
