"""Correlations between columns, a block at a time."""

import numpy as np
from scipy import sparse
from sklearn.utils.sparsefuncs import mean_variance_axis

from ..._typing import FloatArray, IntArray, Matrix

# Correlations that differ by less are equal but for rounding.
ROUNDING = 1e-7


class Correlations:
    """Absolute correlations of the columns of X, whose squares must not overflow.

    A missing value counts as its column's mean. A constant column has a correlation of
    0 with every column. Sparse columns stay sparse.
    """

    def __init__(self, X: Matrix) -> None:
        self.shape = X.shape
        self._rows: Matrix = _sparse_rows(X) if sparse.issparse(X) else _dense_rows(X)

    def between(self, few: IntArray, many: IntArray | None = None) -> FloatArray:
        """Return an array with a row for each of `few`, and a column for the others."""
        block = self._rows[few]
        if sparse.issparse(block):
            # Centring one side of an inner product is enough.
            block = block.toarray()
            block -= block.mean(axis=1, keepdims=True)
            block -= block.mean(axis=1, keepdims=True)  # What rounding left of it.
        others = self._rows if many is None else self._rows[many]
        return np.abs(others @ block.T).T


def _inverse(spread: FloatArray) -> FloatArray:
    return np.divide(1, spread, out=np.zeros_like(spread), where=spread > 0)


def _dense_rows(X: FloatArray) -> FloatArray:
    """Return the columns as rows, centred and of length 1."""
    rows = np.array(X.T, dtype=np.float64, order="C")
    is_known = ~np.isnan(rows)
    n_known = np.maximum(is_known.sum(axis=1, keepdims=True), 1)
    rows -= rows.max(axis=1, keepdims=True, where=is_known, initial=-np.inf)
    rows -= rows.sum(axis=1, keepdims=True, where=is_known) / n_known
    rows[~is_known] = 0
    rows *= _inverse(np.linalg.norm(rows, axis=1, keepdims=True))
    return rows


def _sparse_rows(X: sparse.sparray) -> sparse.csr_array:
    """Return the columns as rows, which would be of length 1 if they were centred."""
    rows = sparse.csr_array(X.T, dtype=np.float64, copy=True)
    row_of_entry = np.repeat(np.arange(rows.shape[0]), np.diff(rows.indptr))
    if (is_missing := np.isnan(rows.data)).any():
        means = np.nan_to_num(mean_variance_axis(rows, axis=1)[0])
        rows.data[is_missing] = means[row_of_entry[is_missing]]
    means, variances = mean_variance_axis(rows, axis=1)
    variances[variances <= (1e-14 * means) ** 2] = 0
    rows.data *= _inverse(np.sqrt(variances * rows.shape[1]))[row_of_entry]
    return rows
