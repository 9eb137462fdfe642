"""Training columns in the one form that the sampler reads."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.utils import gen_batches

from .._typing import BoolArray, FloatArray, IntArray, Matrix
from ._columns import ROW_MULTIPLE

_BATCH_VALUES = 2**17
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

    def standardized(self, columns: IntArray) -> NDArray[np.float32]:
        """Return a few columns as dense rows, with mean 0 and at most unit variance."""
        starts = self.starts[columns]
        if self.rows is None:
            stride = padded_length(self.n_rows)
            return self.values.reshape(-1, stride)[starts // stride, : self.n_rows]
        counts = self.stops[columns] - starts
        owners = np.repeat(np.arange(len(columns)), counts)
        entries = np.arange(len(owners)) + (starts + counts - np.cumsum(counts))[owners]
        dense = np.zeros((len(columns), self.n_rows), dtype=np.float32)
        dense[owners, self.rows[entries]] = self.values[entries]
        dense -= dense.mean(axis=1, keepdims=True)
        return dense

    def products(self, centred: FloatArray) -> NDArray[np.float32]:
        """Multiply vectors of mean 0 over the rows by every standardized column."""
        vectors = centred.astype(np.float32)
        if self.rows is None:
            stride = padded_length(self.n_rows)
            values = self.values.reshape(-1, stride)[:, : self.n_rows]
            return (vectors @ values.T)[:, self.starts // stride]
        # Every other column holds the entries that lie between two of the design's.
        order = np.lexsort((self.stops, self.starts))
        limits = np.column_stack([self.starts, self.stops])[order].ravel()
        bounds = np.concatenate([[0], limits, [len(self.values)]])
        shape = (len(bounds) - 1, self.n_rows)
        columns = sparse.csr_array((self.values, self.rows, bounds), shape=shape)
        return (columns @ vectors.T)[1::2][np.argsort(order)].T


class Scaling(NamedTuple):
    """The model sees ``(X - center) / scale``."""

    center: FloatArray
    scale: FloatArray
    varies: BoolArray
    mean: FloatArray


class Sources(NamedTuple):
    """For each column of the design: its index in X, scaling, and value for NaN."""

    source: IntArray
    center: FloatArray
    scale: FloatArray
    fill: FloatArray


def padded_length(n_rows: int) -> int:
    """Return the length of the kernels' arrays over rows."""
    return n_rows + -n_rows % ROW_MULTIPLE


def aligned_singles(*shape: int) -> NDArray[np.float32]:
    """Return zeros that start on a cache line, so that no vector straddles two."""
    size = math.prod(shape)
    room = np.zeros(size + _CACHE_LINE // 4, dtype=np.float32)
    return room[-room.ctypes.data % _CACHE_LINE // 4 :][:size].reshape(shape)


def prepare(X: Matrix, *, standardize: bool) -> tuple[Design, Scaling]:
    """Return the columns of a dense, CSR or CSC matrix, and how they were scaled.

    Means and standard deviations leave NaN out, and the mean then takes its place.
    """
    design, mean, sd = _from_sparse(X) if sparse.issparse(X) else _from_dense(X)
    varies = sd > 0
    if standardize:
        return design, Scaling(mean, np.where(varies, sd, 1.0), varies, mean)
    if np.maximum(np.abs(mean), sd)[varies].max(initial=0) > _LARGEST_UNSCALED:
        raise ValueError(
            f"With standardize=False, X must stay below {_LARGEST_UNSCALED:g} in "
            "absolute value. Rescale it, or set standardize=True."
        )
    design = design._replace(gain=sd, shift=design.shift * sd + mean)
    return design, Scaling(np.zeros_like(mean), np.ones_like(sd), varies, mean)


def _unit(largest: FloatArray) -> FloatArray:
    """Return powers of two that, as divisors, keep squares in range and lose no bit."""
    return np.ldexp(1.0, np.frexp(largest)[1] - 1)


def _from_dense(X: Matrix) -> tuple[Design, FloatArray, FloatArray]:
    n_rows, n_columns = X.shape
    stride = padded_length(n_rows)
    values = aligned_singles(n_columns, stride)
    mean, sd = np.empty(n_columns), np.empty(n_columns)
    for columns in gen_batches(n_columns, max(8, _BATCH_VALUES // n_rows)):
        # A copy in one layout, so that X's own cannot change the order of the sums.
        batch = np.array(X[:, columns].T, dtype=np.float64, order="C")
        is_missing = np.isnan(batch)
        has_gaps = is_missing.any()
        n_seen = n_rows - is_missing.sum(axis=1) if has_gaps else n_rows
        first = np.nan_to_num(batch[range(len(batch)), is_missing.argmin(axis=1)])
        if has_gaps:
            np.copyto(batch, first[:, None], where=is_missing)
        unit = _unit(np.abs(batch).max(axis=1))
        batch /= unit[:, None]
        first /= unit
        batch -= first[:, None]  # This leaves a constant column exactly 0.
        center = batch.sum(axis=1) / np.maximum(n_seen, 1)
        batch -= center[:, None]
        if has_gaps:
            batch[is_missing] = 0
        spread = np.sqrt(np.einsum("ij,ij->i", batch, batch) / np.maximum(n_seen, 1))
        values[columns, :n_rows] = batch / np.where(spread > 0, spread, 1)[:, None]
        mean[columns], sd[columns] = (first + center) * unit, spread * unit
    starts = np.arange(n_columns) * stride
    gain, shift = np.ones(n_columns), np.zeros(n_columns)
    design = Design(n_rows, values.ravel(), None, starts, starts + stride, gain, shift)
    return design, mean, sd


def _from_sparse(X: Matrix) -> tuple[Design, FloatArray, FloatArray]:
    X = X.tocsc()
    n_rows, n_columns = X.shape
    bounds = X.indptr.astype(np.intp)
    values = np.empty(X.nnz, dtype=np.float32)
    mean, sd, shift = np.zeros((3, n_columns))
    filled = np.flatnonzero(np.diff(bounds))
    batch_of = bounds[filled] // _BATCH_VALUES
    for columns in np.split(filled, np.flatnonzero(np.diff(batch_of)) + 1):
        if len(columns):
            entries = slice(bounds[columns[0]], bounds[columns[-1] + 1])
            counts = bounds[columns + 1] - bounds[columns]
            values[entries], mean[columns], sd[columns], shift[columns] = (
                _standardize_entries(X.data[entries], counts, n_rows)
            )
    rows = X.indices.astype(np.int32, copy=False)
    gain = np.ones(n_columns)
    return Design(n_rows, values, rows, bounds[:-1], bounds[1:], gain, shift), mean, sd


def _standardize_entries(
    entries: FloatArray, counts: IntArray, n_rows: int
) -> tuple[FloatArray, FloatArray, FloatArray, FloatArray]:
    """Return scaled entries, and the mean, sd and shift of their non-empty columns."""
    starts = np.cumsum(counts) - counts
    is_missing = np.isnan(entries)
    n_seen = np.maximum(n_rows - np.add.reduceat(is_missing, starts, dtype=np.intp), 1)
    largest = np.fmax.reduceat(np.abs(entries), starts, dtype=np.float64)
    unit = _unit(np.nan_to_num(largest))
    entries = entries / np.repeat(unit, counts)
    # Only a full column can have a mean far above its sd, and it can be moved freely.
    seen = np.flatnonzero(np.append(~is_missing, True))
    first_seen = np.minimum(seen[np.searchsorted(seen, starts)], starts + counts - 1)
    first = np.where(counts == n_rows, np.nan_to_num(entries[first_seen]), 0)
    entries -= np.repeat(first, counts)
    entries[is_missing] = 0
    center = np.add.reduceat(entries, starts) / n_seen
    centers = np.repeat(center, counts)
    np.copyto(entries, centers, where=is_missing)
    squares = np.add.reduceat((entries - centers) ** 2, starts)
    spread = np.sqrt((squares + (n_rows - counts) * center**2) / n_seen)
    divisor = np.where(spread > 0, spread, 1)
    entries /= np.repeat(divisor, counts)
    return entries, (first + center) * unit, spread * unit, -center / divisor
