"""Columns seen through a few of their quantiles, where no value can be wild."""

import numpy as np
from scipy import sparse
from sklearn.utils import gen_batches

from .._typing import FloatArray, IntArray, Matrix
from ._interpolation import dense_positions, sparse_positions

N_KNOTS = 12
_LEVELS = (np.arange(N_KNOTS) + 0.5) / N_KNOTS
_BATCH_VALUES = 2**18


def knots_of(X: Matrix) -> FloatArray:
    """Return evenly spaced quantiles of the values that are not NaN, by column.

    Each lies midway between two neighbouring values, and so gives away no row's own.
    """
    if sparse.issparse(X):
        return _sparse_knots(X.tocsc())
    knots = np.empty((X.shape[1], N_KNOTS))
    for part in gen_batches(X.shape[1], max(16, _BATCH_VALUES // X.shape[0])):
        ordered = np.array(X[:, part].T, order="C")
        ordered.sort()
        places = _neighbours(np.sum(ordered == ordered, axis=1))
        knots[part] = _midpoints(np.take_along_axis(ordered[None], places, axis=2))
    return knots


def ranks_of(X: Matrix, knots: FloatArray) -> Matrix:
    """Return each value's place among its column's knots, less the place of zero.

    So zeros stay zeros, and sparse data come back as CSR.
    """
    of_zero = np.empty((1, len(knots)), dtype=np.float32)
    dense_positions(np.zeros(of_zero.shape), knots, of_zero)
    if not sparse.issparse(X):
        ranks = np.empty(X.shape, dtype=np.float32)
        dense_positions(X, knots, ranks)
        return np.subtract(ranks, of_zero, out=ranks)
    X = X.tocsr()
    ranks = np.empty(len(X.data), dtype=np.float32)
    sparse_positions(X.data, X.indices.astype(np.int32, copy=False), knots, ranks)
    ranks -= of_zero[0, X.indices]
    return sparse.csr_array((ranks, X.indices, X.indptr), shape=X.shape)


def _neighbours(n_known: IntArray) -> IntArray:
    """Return the places of the sorted values beside each knot, by side and column."""
    last = np.maximum(n_known - 1, 0)[:, None]
    lower = (last * _LEVELS).astype(np.intp)
    return np.stack([lower, np.minimum(lower + 1, last)])


def _midpoints(pairs: FloatArray) -> FloatArray:
    lower, upper = np.nan_to_num(pairs.astype(np.float64))
    return np.where(lower == upper, lower, lower / 2 + upper / 2)


def _sparse_knots(X: Matrix) -> FloatArray:
    n_rows, n_columns = X.shape
    n_stored = np.diff(X.indptr)
    columns = np.repeat(np.arange(n_columns), n_stored)
    n_known = n_rows - np.bincount(columns[np.isnan(X.data)], minlength=n_columns)
    n_negative = np.bincount(columns[X.data < 0], minlength=n_columns)[:, None]
    n_zeros = (n_rows - n_stored)[:, None]
    ordered = np.append(X.data[np.lexsort((X.data, columns))], 0)
    knots = np.empty((n_columns, N_KNOTS))
    for part in gen_batches(n_columns, _BATCH_VALUES // N_KNOTS):
        # The zeros that are not stored come after the negative values.
        places, start = _neighbours(n_known[part]), X.indptr[part][:, None]
        is_after = places >= n_negative[part] + n_zeros[part]
        is_stored = is_after | (places < n_negative[part])
        stored = start + places - is_after * n_zeros[part]
        knots[part] = _midpoints(ordered[np.where(is_stored, stored, -1)])
    return knots
