"""Training columns in the one form that the sampler reads."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from .._memory import CACHED_VALUES, batches
from .._rows import Standardization
from .._typing import FloatArray, IntArray, Matrix
from ._columns import ROW_MULTIPLE

_CACHE_LINE = 64
# Squares of larger values, summed and scaled by the prior, could overflow.
_LARGEST_UNSCALED = 1e100


class Design(NamedTuple):
    """Columns, as ``values * gain + shift``; a value that is not stored is 0.

    Stored values have unit variance, so single precision holds them to about 1e-7
    standard deviations whatever their units and offset. Column j's values begin at
    ``starts[j]``. `rows` is None if they are dense, and then they are padded with
    zeros.
    """

    n_rows: int
    values: NDArray[np.float32]
    rows: NDArray[np.int32] | None
    starts: IntArray
    stops: IntArray
    gain: FloatArray
    shift: FloatArray

    def select(self, columns: IntArray) -> "Design":
        """Return the given columns, without copying their values."""
        return self._replace(
            starts=self.starts[columns],
            stops=self.stops[columns],
            gain=self.gain[columns],
            shift=self.shift[columns],
        )

    def table(self) -> NDArray[np.float32]:
        """Return a view of dense values, with a row for each stored column."""
        return self.values.reshape(-1, padded_length(self.n_rows))[:, : self.n_rows]

    def as_sparse(self) -> sparse.csr_array:
        """Return the stored values of sparse columns, with a row for each."""
        assert self.rows is not None
        counts = self.stops - self.starts
        bounds = np.concatenate([[0], np.cumsum(counts)])
        entries = np.arange(bounds[-1]) + np.repeat(self.starts - bounds[:-1], counts)
        parts = self.values[entries], self.rows[entries], bounds
        return sparse.csr_array(parts, shape=(len(counts), self.n_rows))

    def standardized(self, columns: IntArray) -> NDArray[np.float32]:
        """Return a few columns as dense rows, with mean 0 and at most unit variance."""
        if self.rows is None:
            return self.table()[self.starts[columns] // padded_length(self.n_rows)]
        dense = self.select(columns).as_sparse().toarray()
        return dense - dense.mean(axis=1, keepdims=True)

    def overwrite(
        self,
        columns: IntArray,
        values: NDArray[np.float32],
        means: FloatArray,
        sds: FloatArray,
    ) -> "Design":
        """Store ``(values - means) / sds`` in some standardized columns, in place.

        In a sparse column, only the stored values may have changed.
        """
        if self.rows is None:
            positions = self.starts[columns] // padded_length(self.n_rows)
            self.table()[positions] = (values - means[:, None]) / sds[:, None]
            return self
        shift = self.shift.copy()
        for j, column, sd in zip(columns, values, sds, strict=True):
            entries = slice(self.starts[j], self.stops[j])
            self.values[entries] = (column[self.rows[entries]] - shift[j]) / sd
        shift[columns] = (shift[columns] - means) / sds
        return self._replace(shift=shift)

    def products(self, centred: FloatArray) -> NDArray[np.float32]:
        """Multiply vectors of mean 0 over the rows by every standardized column."""
        vectors = centred.astype(np.float32)
        if self.rows is not None:
            return (self.as_sparse() @ vectors.T).T
        stored = self.starts // padded_length(self.n_rows)
        return (vectors @ self.table().T).take(stored, axis=1)


class Sources(NamedTuple):
    """For each column of the design: its index in X, scaling, and value for NaN."""

    source: IntArray
    center: FloatArray
    scale: FloatArray
    fill: FloatArray


def padded_length(n_rows: int) -> int:
    """Return the length of the kernels' arrays over rows."""
    return n_rows + -n_rows % ROW_MULTIPLE


def aligned_zeros(*shape: int, dtype: type = np.float32) -> NDArray[Any]:
    """Return zeros that start on a cache line, so that no vector straddles two."""
    size = math.prod(shape)
    room: NDArray[Any] = np.zeros(size + _CACHE_LINE, dtype=dtype)
    return room[-room.ctypes.data % _CACHE_LINE // room.itemsize :][:size].reshape(
        shape
    )


def prepare(X: Matrix, moments: Standardization, *, standardize: bool) -> Design:
    """Return the columns of a dense, CSR or CSC matrix, with their means for NaN."""
    design = _from_sparse(X, moments) if sparse.issparse(X) else _from_dense(X, moments)
    return design if standardize else in_given_units(design, moments)


def in_given_units(design: Design, moments: Standardization) -> Design:
    """Undo the standardizing, but for that of the stored values."""
    means, sds, varies, _ = moments
    if np.maximum(np.abs(means), sds)[varies].max(initial=0) > _LARGEST_UNSCALED:
        raise ValueError(
            f"With standardize=False, X must stay below {_LARGEST_UNSCALED:g} in "
            "absolute value. Rescale it, or set standardize=True."
        )
    return design._replace(gain=sds, shift=design.shift * sds + means)


def _from_dense(X: Matrix, moments: Standardization) -> Design:
    n_rows, n_columns = X.shape
    stride = padded_length(n_rows)
    values = aligned_zeros(n_columns, stride)
    width = max(8, CACHED_VALUES // n_rows)
    for start in range(0, n_columns, width):
        columns = slice(start, start + width)
        values[columns, :n_rows] = moments.apply(X[:, columns], columns).T
    starts = np.arange(n_columns) * stride
    gain, shift = np.ones(n_columns), np.zeros(n_columns)
    return Design(n_rows, values.ravel(), None, starts, starts + stride, gain, shift)


def _from_sparse(X: Matrix, moments: Standardization) -> Design:
    X = X.tocsc()
    n_rows, n_columns = X.shape
    bounds = X.indptr.astype(np.intp)
    # Only a full column can have a mean far above its sd, and it can be moved freely.
    origins, is_full = np.zeros(n_columns), np.diff(bounds) == n_rows
    origins[is_full] = X.data[bounds[:-1][is_full]]
    shift = moments.apply(origins, slice(None))
    owners = np.repeat(np.arange(n_columns, dtype=np.int32), np.diff(bounds))
    values = np.empty(X.nnz, dtype=np.float32)
    for part in batches(X.nnz, 1, is_cached=True):
        values[part] = moments.apply(X.data[part], owners[part]) - shift[owners[part]]
    rows, gain = X.indices.astype(np.int32, copy=False), np.ones(n_columns)
    return Design(n_rows, values, rows, bounds[:-1], bounds[1:], gain, shift)
