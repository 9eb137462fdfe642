"""Centred and scaled columns as a matrix Z, which stays sparse if the data are.

Coefficients and targets have a row for each output.
"""

import numpy as np
from scipy import sparse

from .._rows import filled
from .._typing import FloatArray, IntArray, Matrix
from ._dense import fill_scaled

# A sparse column whose mean is this many times its spread has next to no zeros.
_FULL_COLUMN_OFFSET = 8.0


class Dense:
    """Z itself, whose precision the products take."""

    def __init__(self, values: FloatArray) -> None:
        self.values, self.shape = values, values.shape

    def predict(self, coef: FloatArray) -> FloatArray:
        """Return coef Z'."""
        return coef.astype(self.values.dtype, copy=False) @ self.values.T

    def correlate(self, targets: FloatArray) -> FloatArray:
        """Return targets Z."""
        return targets.astype(self.values.dtype, copy=False) @ self.values

    def squares(self, axis: int) -> FloatArray:
        """Return the sums of the squared entries along an axis."""
        return np.einsum("ij,ij->" + "ji"[axis], self.values, self.values)

    def gram(self, axis: int) -> FloatArray:
        """Return the products summed along an axis: Z' Z, or the kernel Z Z'."""
        return self.values @ self.values.T if axis else self.values.T @ self.values


class Sparse:
    """The same, as Z = S - 1 offset', where S is sparse too."""

    def __init__(self, X: Matrix, center: FloatArray, factor: FloatArray) -> None:
        S = filled(sparse.csr_array(X, dtype=np.float64), center)
        # A large offset would cancel the digits of a column's spread.
        shift = np.where(np.abs(center) * factor > _FULL_COLUMN_OFFSET, center, 0)
        if shift.any():
            ones = sparse.csr_array(np.ones((S.shape[0], 1)))
            S = S - ones @ sparse.csr_array(shift[None])
        S.data *= factor[S.indices]
        self._S, self._offset, self.shape = S, (center - shift) * factor, S.shape

    def predict(self, coef: FloatArray) -> FloatArray:
        return np.ascontiguousarray((self._S @ coef.T - coef @ self._offset).T)

    def correlate(self, targets: FloatArray) -> FloatArray:
        return (self._S.T @ targets.T).T - np.outer(targets.sum(axis=1), self._offset)

    def squares(self, axis: int) -> FloatArray:
        S, offset = self._S, self._offset
        # (s - o)^2 = s (s - 2 o) + o^2
        terms = S.data * (S.data - 2 * offset[S.indices])
        stored = sparse.csr_array((terms, S.indices, S.indptr), S.shape).sum(axis=axis)
        return stored + (offset @ offset if axis else S.shape[0] * offset**2)

    def gram(self, axis: int) -> FloatArray:
        S, offset = self._S, self._offset
        if axis:
            cross = S @ offset - offset @ offset / 2
            return (S @ S.T).toarray() - cross - cross[:, None]
        cross = np.outer(S.sum(axis=0) - self.shape[0] * offset / 2, offset)
        return (S.T @ S).toarray() - cross - cross.T


Design = Dense | Sparse


def scaled(
    X: Matrix,
    rows: IntArray,
    columns: IntArray,
    center: FloatArray,
    factor: FloatArray,
    dtype: type = np.float64,
) -> Design:
    """Return Z = (X[rows][:, columns] - center) * factor, with 0 in place of NaN."""
    if sparse.issparse(X):
        return Sparse(X[rows][:, columns], center, factor)
    values: FloatArray = np.empty((len(rows), len(columns)), dtype)
    center, factor = np.ascontiguousarray(center), np.ascontiguousarray(factor)
    fill_scaled(X, rows, columns.astype(np.intp), center, factor, values)
    return Dense(values)


def less_means(values: FloatArray, cohorts: IntArray | None) -> FloatArray:
    """Subtract each column's mean, or its mean within each cohort."""
    if cohorts is None:
        return values - values.mean(axis=0)
    shares = (1 / np.bincount(cohorts)[cohorts]).astype(values.dtype)
    averages = sparse.csr_array((shares, (cohorts, np.arange(len(cohorts)))))
    return values - (averages @ values)[cohorts]
