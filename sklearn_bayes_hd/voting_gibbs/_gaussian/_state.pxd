cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t
from numpy.random cimport bitgen_t

from .._columns cimport Regression
from ._rotated cimport RotatedColumns

# The order of `scales`.
cdef enum:
    COEF, DENSE, NOISE

# The order of `MOVES`.
cdef enum:
    FLIP, BIRTH, DEATH, SWAP, DOUBLE_SWAP, PAIR


@cython.final
cdef class State:
    cdef bitgen_t* rng
    cdef object bit_generator
    cdef RotatedColumns columns
    cdef Py_ssize_t n_candidates, n_columns, n_forced, n_selected
    cdef const double[::1] outcomes, eigenvalues, size_log_odds, feature_log_odds
    cdef uint8_t[::1] mask
    cdef uint8_t* is_included
    # In rising order. It holds every included column.
    cdef int32_t[::1] working_set
    cdef Py_ssize_t n_working
    # The included columns, as of the last `refresh_residuals`.
    cdef int32_t[::1] terms
    cdef double[::1] coef, scales
    cdef double[::1] residuals, precisions, weighted_residuals
    cdef Regression regression
    cdef int64_t[:, ::1] moves
    # Z' Z, Z' y and Z' residuals, if the model has the first two.
    cdef bint has_gram
    cdef const double[:, ::1] gram
    cdef const double[::1] cross
    cdef double[::1] gradient
    cdef double[::1] column

    cdef void refresh_residuals(self) noexcept nogil
    cdef void _subtract_column(self, Py_ssize_t j, double factor) noexcept nogil
    cdef void refresh_precisions(self) noexcept nogil
    cdef void weigh_residuals(self) noexcept nogil
    cdef (double, double) products(self, Py_ssize_t j) noexcept nogil
    cdef void inner_products(
        self, Py_ssize_t j, const int32_t* others, Py_ssize_t count, double* out
    ) noexcept nogil
    cdef void set_coef(self, Py_ssize_t j, double value) noexcept nogil
    cdef void set_included(self, Py_ssize_t j, bint is_included) noexcept nogil
    cdef bint count(self, int move, bint is_accepted) noexcept nogil
    cdef void draw_working_set(self, const double* hazards) noexcept nogil
