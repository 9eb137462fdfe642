cimport cython
from libc.stdint cimport int32_t

from ..._outcomes._likelihood cimport Likelihood
from .._columns cimport Columns
from ._predictor cimport Predictor, Prior

cdef enum:
    MAX_FIXED = 16
    MAX_FREE = 16
    # A swap holds one term more for a moment.
    N_SLOTS = MAX_FIXED + MAX_FREE + 1


# A direction among the coefficients: per unit, that in slots[t] moves by slopes[t].
# The direction belongs to the last term, and its slope is 1.
cdef struct Direction:
    Py_ssize_t n_terms
    Py_ssize_t slots[N_SLOTS]
    double slopes[N_SLOTS]
    double curvature


@cython.final
cdef class Block:
    cdef Columns columns
    cdef Likelihood likelihood
    cdef const Prior* prior
    cdef Predictor* predictor
    cdef int32_t features[N_SLOTS]
    cdef double coefficients[N_SLOTS]
    # The prior's for a selected term, and a fixed one for the directions.
    cdef double selected_precision, ridge
    cdef bint is_rare[N_SLOTS]
    # A slot's column is values * gain + shift. Its total is sum(curvature * values).
    cdef const float* values[N_SLOTS]
    cdef double gains[N_SLOTS]
    cdef double shifts[N_SLOTS]
    cdef double totals[N_SLOTS]
    cdef float[:, ::1] room
    # That of the present state, or NaN if it has not been computed.
    cdef double log_likelihood
    # At the last `expand`: each row's slope and curvature, and the total of those.
    cdef float[::1] residuals, bends
    cdef double total_bend
    cdef float[::1] scratch
    cdef Py_ssize_t n_basis
    cdef Py_ssize_t basis[N_SLOTS]
    cdef double inverse[N_SLOTS][N_SLOTS]

    cdef void clear(self, const Prior* prior, Predictor* predictor) noexcept nogil
    cdef void place(
        self, Py_ssize_t slot, int32_t feature, double coefficient
    ) noexcept nogil
    cdef double precision(self, Py_ssize_t slot) noexcept nogil
    cdef void expand(self) noexcept nogil
    cdef double blend(
        self, float* out, const Py_ssize_t* slots, const double* slopes,
        Py_ssize_t count, const float* factors,
    ) noexcept nogil
    cdef double sheared_gradient(self, float* out) noexcept nogil
    cdef void _dots(self, double* out, const float* x, Py_ssize_t count) noexcept nogil
    cdef void _regress(self, const double* products, double* slopes) noexcept nogil
    cdef void find_entry(self, Py_ssize_t slot, Direction* direction) noexcept nogil
    cdef void find_exit(self, Py_ssize_t slot, Direction* direction) noexcept nogil
    cdef void admit(self, const Direction* direction) noexcept nogil
    cdef void expel(self, const Direction* direction) noexcept nogil
    cdef bint _find_rare(self, Py_ssize_t slot, Direction* direction) noexcept nogil
    cdef void _add_outer(self, const Direction* direction, double sign) noexcept nogil
