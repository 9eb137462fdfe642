cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t
from numpy.random cimport bitgen_t

from .._columns cimport Regression
from ._rotated cimport RotatedColumns

# The order of `scales`.
cdef enum:
    COEF, DENSE, NOISE, FORCED, N_SCALES

# The order of `MOVES`.
cdef enum:
    FLIP, BIRTH, DEATH, SWAP, DOUBLE_SWAP, PAIR, EXCHANGE


@cython.final
cdef class State:
    cdef bitgen_t* rng
    cdef object bit_generator
    cdef RotatedColumns columns
    # The columns are the features (candidates, then forced ones), and then the shifts.
    cdef Py_ssize_t n_candidates, n_forced, n_features, n_columns
    cdef Py_ssize_t n_selected, n_shifted
    cdef const double[::1] outcomes, eigenvalues
    cdef const double[::1] size_log_odds, shifted_log_odds, column_log_odds
    cdef double[::1] shift_precisions
    cdef uint8_t[::1] mask
    cdef uint8_t* is_included
    # In rising order. It holds every included feature, and no shift.
    cdef int32_t[::1] working_set
    cdef Py_ssize_t n_working
    # The included features, as of the last `refresh_residuals`.
    cdef int32_t[::1] terms
    cdef double[::1] coef, scales
    # The outcomes less the shifts, as of the last `refresh_targets`.
    cdef double[::1] targets
    cdef double[::1] residuals, precisions, weighted_residuals
    cdef Regression regression
    cdef int64_t[:, ::1] moves
    # Z' Z, Z' y, Z' targets and Z' residuals, if the model has the first two.
    cdef bint has_gram
    cdef const double[:, ::1] gram
    cdef const double[::1] cross
    cdef double[::1] target_cross, gradient
    cdef double[::1] column

    cdef void refresh_targets(self) noexcept nogil
    cdef void refresh_residuals(self) noexcept nogil
    cdef void _subtract_column(self, Py_ssize_t j, double factor) noexcept nogil
    cdef void refresh_precisions(self) noexcept nogil
    cdef void weigh_residuals(self) noexcept nogil
    cdef (double, double) products(self, Py_ssize_t j) noexcept nogil
    cdef void inner_products(
        self, Py_ssize_t j, const int32_t* others, Py_ssize_t count, double* out
    ) noexcept nogil
    cdef double prior_precision(self, Py_ssize_t j) noexcept nogil
    cdef void set_coef(self, Py_ssize_t j, double value) noexcept nogil
    cdef void set_included(self, Py_ssize_t j, bint is_included) noexcept nogil
    cdef bint count(self, int move, bint is_accepted) noexcept nogil
    cdef void draw_working_set(self, const double* hazards) noexcept nogil
