cimport cython
from libc.stdint cimport int32_t
from numpy.random cimport bitgen_t

from .._columns cimport Columns
from ._logit cimport Logit, Prior


@cython.final
cdef class InclusionTally:
    cdef Columns columns
    cdef double[::1] sums, omega, residuals, weight_of

    cdef void add(
        self, bitgen_t* rng, const Prior* prior, const Logit* logit,
        const int32_t* n_other_holders, const int32_t[::1] features,
    ) noexcept nogil
