cimport cython
from libc.stdint cimport int32_t

from .._columns cimport Columns
from ._logit cimport Logit, Prior

cdef enum:
    MAX_FIXED = 16
    MAX_FREE = 16
    # A swap holds one member more for a moment.
    N_SLOTS = MAX_FIXED + MAX_FREE + 1


# A direction among the coefficients: per unit, that in slots[t] moves by slopes[t].
# The last term is the member that the direction belongs to, and its slope is 1.
cdef struct Direction:
    Py_ssize_t n_terms
    Py_ssize_t slots[N_SLOTS]
    double slopes[N_SLOTS]
    double curvature


@cython.final
cdef class Block:
    cdef Columns columns
    cdef const Prior* prior
    cdef Logit* logit
    cdef int32_t features[N_SLOTS]
    cdef double coefficients[N_SLOTS]
    # The prior's for a selected member, and a fixed one for the directions.
    cdef double selected_precision, ridge
    cdef bint is_rare[N_SLOTS]
    cdef double[:, ::1] loaded
    # At the last `expand`: the log-likelihood, and each row's slope and curvature.
    cdef double log_likelihood
    cdef double[::1] residuals, bends
    cdef double[::1] scratch
    cdef Py_ssize_t n_basis
    cdef Py_ssize_t basis[N_SLOTS]
    cdef double inverse[N_SLOTS][N_SLOTS]

    cdef void clear(self, const Prior* prior, Logit* logit) noexcept nogil
    cdef void place(
        self, Py_ssize_t slot, int32_t feature, double coefficient
    ) noexcept nogil
    cdef double precision(self, Py_ssize_t slot) noexcept nogil
    cdef void expand(self) noexcept nogil
    cdef void sheared_gradient(self, double* out) noexcept nogil
    cdef void _regress(self, const double* products, double* slopes) noexcept nogil
    cdef void find_entry(self, Py_ssize_t slot, Direction* direction) noexcept nogil
    cdef void find_exit(self, Py_ssize_t slot, Direction* direction) noexcept nogil
    cdef void admit(self, const Direction* direction) noexcept nogil
    cdef void expel(self, const Direction* direction) noexcept nogil
    cdef bint _find_rare(self, Py_ssize_t slot, Direction* direction) noexcept nogil
    cdef void _add_outer(self, const Direction* direction, double sign) noexcept nogil
