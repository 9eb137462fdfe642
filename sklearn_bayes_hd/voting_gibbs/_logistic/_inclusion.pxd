cimport cython
from libc.stdint cimport int32_t, uint8_t
from numpy.random cimport bitgen_t

from .._columns cimport Columns, Regression
from ._logit cimport Logit, Prior

cdef enum:
    BATCH = 64


@cython.final
cdef class InclusionTally:
    cdef Columns columns
    cdef const Prior* prior
    cdef const Logit* logit
    cdef double[:, ::1] sums
    cdef const int32_t[::1] shortlist
    cdef uint8_t[::1] is_listed
    cdef Py_ssize_t stride, n_logits
    cdef bint is_by_class
    cdef double[::1] omega, residuals, coefficient_of
    cdef Regression regression
    cdef double squares, log_tightening
    # Features that wait for one vectorized call.
    cdef Py_ssize_t n_waiting
    cdef int32_t features[BATCH]
    cdef double shares[BATCH]
    cdef double odds[BATCH]
    cdef double curvatures[BATCH]
    cdef double slopes[BATCH]
    cdef double ridges[BATCH]

    cdef void add(
        self, bitgen_t* rng, const Prior* prior, const Logit* logit, Py_ssize_t turn
    ) noexcept nogil
    cdef void _augment(self, bitgen_t* rng) noexcept nogil
    cdef bint _is_held(self, int32_t j) noexcept nogil
    cdef void _queue(self, int32_t j, double share) noexcept nogil
    cdef void _flush(self) noexcept nogil
