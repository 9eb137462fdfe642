cimport cython
from libc.stdint cimport int32_t

cdef enum:
    # The column of ones.
    INTERCEPT = -1


# Row weights w and residuals r, with their totals.
cdef struct Regression:
    const double* weights
    const double* residuals
    double total_weight
    double total_residual


@cython.final
cdef class Columns:
    cdef Py_ssize_t n_rows, n_padded
    cdef bint is_sparse
    cdef const float[::1] values
    cdef const int32_t[::1] rows
    cdef const Py_ssize_t[::1] starts, stops
    cdef const double[::1] gain, shift

    cdef bint is_rare(self, Py_ssize_t j) noexcept nogil
    cdef void load(self, Py_ssize_t j, const double* signs, double* out) noexcept nogil
    cdef Py_ssize_t load_rare(
        self, Py_ssize_t j, const double* signs, double* out, const int32_t** rows
    ) noexcept nogil
    cdef void combine(
        self, const int32_t* features, const double* weights, Py_ssize_t size,
        double* out,
    ) noexcept nogil
    cdef (double, double) products(
        self, Py_ssize_t j, const Regression* regression
    ) noexcept nogil
    cdef void prefetch(self, Py_ssize_t j) noexcept nogil
    cdef (double, double) rough_products(
        self, Py_ssize_t j, const float* weights, const float* residuals,
        const double* totals,
    ) noexcept nogil
