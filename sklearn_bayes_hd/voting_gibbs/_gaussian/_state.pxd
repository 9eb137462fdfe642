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
    FLIP, BIRTH, DEATH, SWAP, PAIR


@cython.final
cdef class State:
    cdef bitgen_t* rng
    cdef object bit_generator
    cdef RotatedColumns columns
    cdef Py_ssize_t n_candidates, n_columns, n_forced, n_selected
    cdef const double[::1] outcomes, eigenvalues, size_log_odds, feature_log_odds
    cdef uint8_t[::1] is_included
    cdef double[::1] coef, scales
    cdef double[::1] residuals, precisions, weighted_residuals
    cdef Regression regression
    cdef int64_t[:, ::1] moves

    cdef void refresh_residuals(self) noexcept nogil
    cdef void refresh_precisions(self) noexcept nogil
    cdef void weigh_residuals(self) noexcept nogil
    cdef void set_coef(self, Py_ssize_t j, double value) noexcept nogil
    cdef void set_included(self, Py_ssize_t j, bint is_included) noexcept nogil
    cdef bint count(self, int move, bint is_accepted) noexcept nogil
    cdef Py_ssize_t draw_working_set(
        self, const double* rates, int32_t* out
    ) noexcept nogil
