cimport cython
from libc.stdint cimport int32_t, uint8_t
from numpy.random cimport bitgen_t

from ..._outcomes._likelihood cimport Likelihood
from .._columns cimport MAX_BATCH, Columns
from ._predictor cimport Predictor, Prior


@cython.final
cdef class InclusionTally:
    cdef Columns columns
    cdef Likelihood likelihood
    cdef const Prior* prior
    cdef const Predictor* predictor
    cdef double[:, ::1] sums
    cdef const int32_t[::1] shortlist
    cdef uint8_t[::1] is_listed
    cdef Py_ssize_t stride
    cdef bint is_by_class, is_normal
    cdef float[::1] omega, residuals
    cdef double total_omega, total_residual
    cdef double[::1] coefficient_of
    cdef double squares, log_tightening
    # Features that wait for one vectorized call.
    cdef Py_ssize_t n_waiting
    cdef int32_t features[MAX_BATCH]
    cdef double shares[MAX_BATCH]

    cdef void add(
        self, bitgen_t* rng, const Prior* prior, const Predictor* predictor,
        Py_ssize_t turn,
    ) noexcept nogil
    cdef void _augment(self, bitgen_t* rng) noexcept nogil
    cdef bint _is_held(self, int32_t j) noexcept nogil
    cdef void _queue(self, int32_t j, double share) noexcept nogil
    cdef void _flush(self) noexcept nogil
