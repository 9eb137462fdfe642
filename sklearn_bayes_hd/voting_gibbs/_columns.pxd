cimport cython
from libc.stdint cimport int32_t

cdef enum:
    # The column of ones.
    INTERCEPT = -1
    # The most columns in one call of `moments`.
    MAX_BATCH = 64


# Row weights w and residuals r, with their totals.
cdef struct Regression:
    const double* weights
    const double* residuals
    double total_weight
    double total_residual


# sum(w v), sum(w v v) and sum(r v), for a column's stored values v.
cdef struct Moments:
    float first
    float second
    float cross


@cython.final
cdef class Columns:
    cdef Py_ssize_t n_rows, n_padded
    cdef bint is_sparse
    cdef const float[::1] values
    cdef const int32_t[::1] rows
    cdef const Py_ssize_t[::1] starts, stops
    cdef const double[::1] gain, shift

    cdef bint is_rare(self, Py_ssize_t j) noexcept nogil
    cdef const float* stored(self, Py_ssize_t j, float* room) noexcept nogil
    cdef Py_ssize_t load_rare(
        self, Py_ssize_t j, float* out, const int32_t** rows
    ) noexcept nogil
    cdef void combine(
        self, const int32_t* features, const double* weights, Py_ssize_t size,
        double* out,
    ) noexcept nogil
    cdef (double, double) products(
        self, Py_ssize_t j, const Regression* regression
    ) noexcept nogil
    cdef void moments(
        self, const int32_t* features, Py_ssize_t count, const float* weights,
        const float* residuals, Moments* out,
    ) noexcept nogil
