"""Passes over the columns of a dense or sparse matrix, in bounded memory."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.utils import gen_batches

from ..._memory import CACHED_VALUES
from ..._typing import IntArray, Matrix

_MIN_BLOCK_WIDTH = 32  # narrower blocks waste the cache lines of a C-ordered X


def column_blocks(X: Matrix) -> Iterator[tuple[slice | IntArray, Matrix]]:
    """Yield ``(columns, X[:, columns])`` until every column has been seen once.

    A block is an ndarray, or a CSC array in which every column is more
    than half zeros. Such a column has median zero, and its sum of squares needs no
    centring. Fuller columns of a sparse `X` are as small dense as they are sparse.
    """
    if sparse.issparse(X):
        yield from _sparse_blocks(X.tocsc())
        return
    width = max(CACHED_VALUES // X.shape[0], _MIN_BLOCK_WIDTH)
    for columns in gen_batches(X.shape[1], width):
        yield columns, X[:, columns]


def _sparse_blocks(X: sparse.csc_array) -> Iterator[tuple[IntArray, Matrix]]:
    n_samples, n_features = X.shape
    cuts = np.searchsorted(X.indptr, np.arange(0, X.nnz, 4 * CACHED_VALUES))
    edges = np.unique([0, *cuts, n_features])
    for start, stop in pairwise(edges):
        columns = np.arange(start, stop)
        block = X[:, start:stop]
        crowded = np.diff(block.indptr) >= (n_samples + 1) // 2
        if crowded.any():
            yield columns[crowded], block[:, crowded].toarray()
            columns, block = columns[~crowded], block[:, ~crowded]
        if columns.size:
            yield columns, block


def class_indicator(y: IntArray, n_classes: int, dtype: type) -> sparse.csr_array:
    """Return the (n_classes, n_samples) matrix that `class_sums` takes."""
    starts = np.append([0], np.cumsum(np.bincount(y, minlength=n_classes)))
    rows = np.argsort(y, kind="stable")
    return sparse.csr_array((np.ones(y.size, dtype), rows, starts), (n_classes, y.size))


def class_sums(indicator: sparse.csr_array, block: Matrix) -> NDArray[Any]:
    """Sum the rows of `block` within each class."""
    sums = indicator @ block
    return sums.toarray() if sparse.issparse(sums) else sums
