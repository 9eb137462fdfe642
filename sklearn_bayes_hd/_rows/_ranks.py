"""Columns seen through a few of their quantiles, where no value can be wild."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.utils import gen_batches

from .._memory import CACHED_VALUES, batches
from .._typing import FloatArray, IntArray, Matrix
from ._interpolation import N_KNOTS, positions
from ._standardization import has_nan

_LEVELS = (np.arange(N_KNOTS) + 0.5) / N_KNOTS


class Knots(NamedTuple):
    """Evenly spaced quantiles, and each column's line in their table.

    Columns of nearly nothing but zeros share the first line.
    """

    table: FloatArray
    lines: NDArray[np.int32]


def knots_of(X: Matrix) -> Knots:
    """Return the knots of the values that are not NaN.

    Each lies midway between two neighbouring values, and so gives away no row's own.
    """
    tables, has_line = [np.zeros((1, N_KNOTS))], []
    for knots in _sparse_knots(X.tocsc()) if sparse.issparse(X) else _dense_knots(X):
        has_line.append(knots.any(axis=1))
        tables.append(knots[has_line[-1]])
    is_own = np.concatenate(has_line)
    return Knots(np.vstack(tables), (is_own * np.cumsum(is_own)).astype(np.int32))


def ranks_of(X: Matrix, knots: Knots) -> Matrix:
    """Return each value's place among its column's knots, less the place of zero.

    So zeros stay zeros, and sparse data come back as CSR.
    """
    if not sparse.issparse(X):
        return positions(X, knots.table, knots.lines)
    X = X.tocsr()
    ranks = positions(X.data[None], knots.table, knots.lines[X.indices])[0]
    return sparse.csr_array((ranks, X.indices, X.indptr), shape=X.shape)


def _neighbours(n_known: IntArray) -> IntArray:
    """Return the places of the sorted values beside each knot, by side and column."""
    last = np.maximum(n_known - 1, 0)[:, None]
    lower = (last * _LEVELS).astype(np.intp)
    return np.stack([lower, np.minimum(lower + 1, last)])


def _midpoints(pairs: FloatArray) -> FloatArray:
    lower, upper = pairs.astype(np.float64)
    return np.where(lower == upper, lower, lower / 2 + upper / 2)


def _dense_knots(X: Matrix) -> Iterator[FloatArray]:
    for part in gen_batches(X.shape[1], max(16, CACHED_VALUES // X.shape[0])):
        ordered = np.array(X[:, part].T, order="C")
        ordered.sort()
        if has_nan(ordered[:, -1]):
            places = _neighbours(np.sum(ordered == ordered, axis=1))
            pairs = np.nan_to_num(np.take_along_axis(ordered[None], places, axis=2))
        else:
            pairs = ordered.T[_neighbours(np.array([len(X)]))[:, 0]].swapaxes(1, 2)
        yield _midpoints(pairs)


def _sparse_knots(X: Matrix) -> Iterator[FloatArray]:
    n_rows, n_columns = X.shape
    n_stored = np.diff(X.indptr)
    columns = np.repeat(np.arange(n_columns), n_stored)
    n_known = n_rows - np.bincount(columns[np.isnan(X.data)], minlength=n_columns)
    n_negative = np.bincount(columns[X.data < 0], minlength=n_columns)[:, None]
    n_zeros = (n_rows - n_stored)[:, None]
    ordered = np.append(X.data[np.lexsort((X.data, columns))], [0])
    for part in batches(n_columns, N_KNOTS, is_cached=True):
        # The zeros that are not stored come after the negative values.
        places, start = _neighbours(n_known[part]), X.indptr[part][:, None]
        is_after = places >= n_negative[part] + n_zeros[part]
        is_stored = is_after | (places < n_negative[part])
        stored = start + places - is_after * n_zeros[part]
        yield _midpoints(np.nan_to_num(ordered[np.where(is_stored, stored, -1)]))
