"""The columns of `IndependentRows`, stored rotated or rotated when read."""

cimport cython
from libc.stdint cimport int32_t
from libc.string cimport memset

import numpy as np

from .._columns cimport Columns, Regression
from ._loops cimport add_multiple, four_dots, subtract


@cython.final
cdef class RotatedColumns:
    """Every vector has `n_padded` entries. Those that are only read end in zeros.

    They are also orthogonal to the flat columns, as residuals and columns are.
    """

    def __init__(self, rows):
        self.columns = Columns(rows.design)
        self.basis = None if rows.basis is None else Columns(rows.basis)
        cdef Columns read = self.columns if self.basis is None else self.basis
        self.n_rows, self.n_padded = read.n_rows, read.n_padded
        if self.basis is not None:
            self.every_row = np.arange(self.columns.n_rows, dtype=np.int32)
            self.scratch = np.zeros(self.columns.n_padded)
        elif self.columns.is_sparse:
            self.flat_basis, self.loadings = rows.projection

    cdef void add(self, Py_ssize_t j, double factor, double* out) noexcept nogil:
        """Add a multiple of column j."""
        cdef Py_ssize_t i, start = self.columns.starts[j], stop = self.columns.stops[j]
        cdef double loading, gain = factor * self.columns.gain[j]
        if self.basis is not None:
            for i in range(start, stop):
                add_multiple(
                    out,
                    gain * self.columns.values[i],
                    &self.basis.values[self.basis.starts[self.columns.rows[i]]],
                    self.n_padded,
                )
        elif self.columns.is_sparse:
            for i in range(self.loadings.shape[1]):
                loading = factor * self.loadings[j, i]
                subtract(out, loading, &self.flat_basis[i, 0], self.n_rows)
            for i in range(start, stop):
                out[self.columns.rows[i]] += gain * self.columns.values[i]
        else:
            add_multiple(out, gain, &self.columns.values[start], self.n_padded)

    cdef (double, double) products(
        self, Py_ssize_t j, const Regression* regression
    ) noexcept nogil:
        """Return sum(w x x) and sum(r x), for column j as x."""
        cdef double square = 0, cross = 0
        cdef Py_ssize_t i
        if self.basis is None:
            square, cross = self.columns.products(j, regression)
            if self.columns.is_sparse:  # Then every row has the same weight.
                for i in range(self.loadings.shape[1]):
                    square -= regression.weights[0] * self.loadings[j, i] ** 2
            return max(square, 0.0), cross
        cdef double* x = &self.scratch[0]
        memset(x, 0, self.n_padded * sizeof(double))
        self.add(j, 1, x)
        for i in range(self.n_rows):
            square += regression.weights[i] * x[i] * x[i]
            cross += regression.residuals[i] * x[i]
        return square, cross

    cdef void dots(
        self, const int32_t* which, Py_ssize_t count, const double* vector, double* out
    ) noexcept nogil:
        """Write the inner product of each listed column with a vector."""
        if self.basis is not None:
            # (U' x)' v = x' (U v)
            dense_dots(
                self.basis, &self.every_row[0], self.columns.n_rows, vector,
                &self.scratch[0],
            )
            sparse_dots(self.columns, which, count, &self.scratch[0], out)
        elif self.columns.is_sparse:
            sparse_dots(self.columns, which, count, vector, out)
        else:
            dense_dots(self.columns, which, count, vector, out)


cdef void dense_dots(
    Columns columns, const int32_t* which, Py_ssize_t count, const double* vector,
    double* out,
) noexcept nogil:
    cdef const float* four[4]
    cdef double sums[4]
    cdef Py_ssize_t first, k
    for first in range(0, count, 4):
        for k in range(4):
            four[k] = &columns.values[columns.starts[which[min(first + k, count - 1)]]]
        four_dots(sums, four, vector, columns.n_padded)
        for k in range(min(4, count - first)):
            out[first + k] = columns.gain[which[first + k]] * sums[k]


cdef void sparse_dots(
    Columns columns, const int32_t* which, Py_ssize_t count, const double* vector,
    double* out,
) noexcept nogil:
    cdef Py_ssize_t position, i, j
    cdef double product
    for position in range(count):
        j, product = which[position], 0
        for i in range(columns.starts[j], columns.stops[j]):
            product += vector[columns.rows[i]] * columns.values[i]
        out[position] = columns.gain[j] * product
