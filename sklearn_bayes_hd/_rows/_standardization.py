"""The columns' means and standard deviations, and means in the place of NaN."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from .._typing import BoolArray, FloatArray, IntArray, Matrix
from ._moments import dense_moments, sparse_moments


class Standardization(NamedTuple):
    """Weighted moments of the values that are not NaN, whose weights sum to `known`.

    A constant column's standard deviation counts as 1.
    """

    means: FloatArray
    sds: FloatArray
    varies: BoolArray
    known: FloatArray

    def apply(self, values: Matrix, columns: IntArray | slice) -> FloatArray:
        """Standardize the values of a few columns. NaN and constant columns give 0."""
        # Halves cannot overflow.
        if sparse.issparse(values):
            scores = (values.astype(np.float64) * 0.5).toarray()
        else:
            scores = np.multiply(values, 0.5, dtype=np.float64)
        scores -= self.means[columns] / 2
        scores /= np.where(self.varies[columns], self.sds[columns] / 2, np.inf)
        return filled(scores, np.zeros(1))


def standardization_of(X: Matrix, weights: FloatArray | None = None) -> Standardization:
    """Measure the columns of a dense, CSR or CSC matrix. Weights must be positive."""
    weights = np.ones(X.shape[0]) if weights is None else weights
    moments = np.empty((3, X.shape[1]))
    if sparse.issparse(X):
        X = X.tocsc()
        rows, bounds = X.indices.astype(np.int32, copy=False), X.indptr.astype(np.intp)
        sparse_moments(X.data, rows, bounds, weights, moments)
    else:
        dense_moments(X, weights, moments)
    means, sds, known = moments
    varies = sds >= np.finfo(float).tiny
    sds[~varies] = 1
    return Standardization(means, sds, varies, known)


def filled(X: Matrix, means: FloatArray) -> Matrix:
    """Return dense or CSR rows with means for NaN: X itself, if it has none."""
    if not has_nan(X):
        return X
    if not sparse.issparse(X):
        return np.where(np.isnan(X), means, X)
    values = np.where(np.isnan(X.data), means[X.indices], X.data)
    return sparse.csr_array((values, X.indices, X.indptr), shape=X.shape)


def has_nan(X: Matrix) -> bool:
    """Tell whether dense or sparse data hold NaN, without a mask of their size."""
    return bool(np.isnan((X.data if sparse.issparse(X) else X).min(initial=0)))
