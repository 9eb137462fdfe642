cimport cython
from libc.stdint cimport int32_t

from .._columns cimport Columns, Regression


@cython.final
cdef class RotatedColumns:
    cdef Py_ssize_t n_rows, n_padded
    cdef Columns columns, basis
    cdef const int32_t[::1] every_row
    cdef double[::1] scratch
    # What is taken off sparse columns that are not rotated: loadings @ flat_basis.
    cdef const double[:, ::1] flat_basis, loadings

    cdef void add(self, Py_ssize_t j, double factor, double* out) noexcept nogil
    cdef (double, double) products(
        self, Py_ssize_t j, const Regression* regression
    ) noexcept nogil
    cdef void dots(
        self, const int32_t* which, Py_ssize_t count, const double* vector, double* out
    ) noexcept nogil
