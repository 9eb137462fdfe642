"""Centred and scaled columns as linear operators, which never copy large data."""

from collections.abc import Iterator
from typing import Any, Protocol

import numpy as np
from scipy import sparse

from .._base import check_stored_indices, check_stored_shapes
from .._rows import filled
from .._tasks import raise_if_stopped
from .._typing import FloatArray, IntArray, Matrix
from ._tile import fill_tile

_TILE_VALUES, _KEPT_VALUES = 2**17, 2**21
_LEAST_TILE_LENGTH = 256
# Beyond this, a fit in single precision saves time. The penalties hide the error.
_EXACT_VALUES = 2**15
# A sparse column whose mean is this many times its spread has next to no zeros.
_FULL_COLUMN_OFFSET = 8.0


class LinearOperator(Protocol):
    """A matrix Z. Coefficients and targets have a row for each output."""

    shape: tuple[int, int]

    def predict(self, coef: FloatArray) -> FloatArray:
        """Return coef Z'."""

    def correlate(self, targets: FloatArray) -> FloatArray:
        """Return targets Z."""

    def squares(self, axis: int) -> FloatArray:
        """Return the sums of the squared entries along an axis."""


class ScaledColumns(LinearOperator, Protocol):
    """A matrix whose columns are those of the data."""

    def absolute_sums(self) -> FloatArray:
        """Return the sum of each column's absolute values."""

    def gram(self) -> FloatArray:
        """Return the smaller of Z Z' and Z' Z."""


def scaled_columns(
    X: Matrix,
    columns: IntArray,
    center: FloatArray,
    factor: FloatArray,
    *,
    is_reused: bool = False,
    allows_single: bool = False,
) -> ScaledColumns:
    """Return Z = (X[:, columns] - center) * factor, with 0 in place of NaN.

    If it `is_reused`, dense tiles are kept even if they are many. If it
    `allows_single`, all but small dense data are in single precision.
    """
    if sparse.issparse(X):
        return _Sparse(X[:, columns], center, factor)
    scaling = columns.astype(np.intp), *map(np.ascontiguousarray, (center, factor))
    is_single = allows_single and len(X) * len(columns) > _EXACT_VALUES
    return _Tiled(X, scaling, is_reused, np.float32 if is_single else np.float64)


class _Tiled:
    """Dense data, converted in tiles along its longer side."""

    def __init__(
        self, X: Matrix, scaling: tuple[Any, ...], is_reused: bool, dtype: type
    ) -> None:
        self._X, self._scaling, self._dtype = X, scaling, dtype
        self.shape = (len(X), len(scaling[0]))
        self._kept: list[tuple[slice, slice, FloatArray]] = []
        if is_reused or len(X) * self.shape[1] <= _KEPT_VALUES:
            self._kept = list(self._convert())

    def _convert(self) -> Iterator[tuple[slice, slice, FloatArray]]:
        columns, center, factor = self._scaling
        is_wide = self.shape[0] <= self.shape[1]
        length = max(_LEAST_TILE_LENGTH, _TILE_VALUES // max(1, min(self.shape)))
        for start in range(0, max(self.shape), length):
            part = slice(start, start + length)
            rows, own = (slice(None), part) if is_wide else (part, slice(None))
            tile: FloatArray = np.empty(
                (len(self._X[rows]), len(columns[own])), self._dtype
            )
            fill_tile(self._X[rows], columns[own], center[own], factor[own], tile)
            yield rows, own, tile

    def _tiles(self) -> Iterator[tuple[slice, slice, FloatArray]]:
        for tile in self._kept or self._convert():
            raise_if_stopped()
            yield tile

    def predict(self, coef: FloatArray) -> FloatArray:
        result = np.zeros((len(coef), self.shape[0]))
        coef = coef.astype(self._dtype, copy=False)
        for rows, columns, tile in self._tiles():
            result[:, rows] += coef[:, columns] @ tile.T
        return result

    def correlate(self, targets: FloatArray) -> FloatArray:
        result = np.zeros((len(targets), self.shape[1]))
        targets = targets.astype(self._dtype, copy=False)
        for rows, columns, tile in self._tiles():
            result[:, columns] += targets[:, rows] @ tile
        return result

    def squares(self, axis: int) -> FloatArray:
        result = np.zeros(self.shape[1 - axis])
        for rows, columns, tile in self._tiles():
            where, kept = (rows, "i") if axis else (columns, "j")
            result[where] += np.einsum(f"ij,ij->{kept}", tile, tile)
        return result

    def absolute_sums(self) -> FloatArray:
        result = np.zeros(self.shape[1])
        for _, columns, tile in self._tiles():
            result[columns] += np.abs(tile).sum(axis=0)
        return result

    def gram(self) -> FloatArray:
        is_wide = self.shape[0] <= self.shape[1]
        result: FloatArray = np.zeros((min(self.shape),) * 2, self._dtype)
        for _, _, tile in self._tiles():
            result += tile @ tile.T if is_wide else tile.T @ tile
        return result


class _Sparse:
    """Sparse data, as Z = S - 1 offset', where S is sparse too."""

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

    def absolute_sums(self) -> FloatArray:
        S, offset = self._S, self._offset
        terms = np.abs(S.data - offset[S.indices]) - np.abs(offset[S.indices])
        return np.bincount(S.indices, terms, S.shape[1]) + S.shape[0] * np.abs(offset)

    def gram(self) -> FloatArray:
        S, offset = self._S, self._offset
        if self.shape[0] <= self.shape[1]:
            cross = S @ offset - offset @ offset / 2
            return (S @ S.T).toarray() - cross - cross[:, None]
        cross = np.outer(S.sum(axis=0) - self.shape[0] * offset / 2, offset)
        return (S.T @ S).toarray() - cross - cross.T


class PrincipalComponents:
    """Z rotated to orthogonal columns, of which there are no more than rows."""

    def __init__(self, design: ScaledColumns) -> None:
        self._design = design
        self._is_wide = design.shape[0] <= design.shape[1]
        eigenvalues, vectors = np.linalg.eigh(design.gram())
        is_real = eigenvalues > 1e-10 * eigenvalues[-1]
        self.eigenvalues, self._vectors = eigenvalues[is_real], vectors[:, is_real].T
        self.values = (
            self._vectors * np.sqrt(self.eigenvalues)[:, None]
            if self._is_wide
            else design.predict(self._vectors)
        )
        self.squared = np.square(self.values)
        self.shape = (design.shape[0], len(self.eigenvalues))

    def predict(self, coef: FloatArray) -> FloatArray:
        return coef.astype(self.values.dtype, copy=False) @ self.values

    def correlate(self, targets: FloatArray) -> FloatArray:
        return targets.astype(self.values.dtype, copy=False) @ self.values.T

    def squares(self, axis: int) -> FloatArray:
        return self.squared.sum(axis=0) if axis else self.eigenvalues

    def unrotate(self, coef: FloatArray) -> FloatArray:
        """Return the coefficients of Z's own columns that predict the same."""
        if not self._is_wide:
            return coef @ self._vectors
        return self._design.correlate(coef / np.sqrt(self.eigenvalues) @ self._vectors)


def check_stored_scaling(state: Any, n_features: int) -> None:
    """Raise unless a loaded state's columns can go to `scaled_columns`."""
    check_stored_indices(state["columns"], "columns", below=n_features)
    check_stored_shapes(state, state["columns"].shape, "center", "factor")
