cimport cython
from libc.stdint cimport int32_t
from numpy.random cimport bitgen_t

from ._block cimport Block

cdef enum:
    MAX_TRIES = 12
    NOBODY = -1


@cython.final
cdef class Tries:
    cdef Block block
    cdef const int32_t[:, ::1] lookup, proposal_weights
    cdef const int32_t[::1] everyone
    cdef Py_ssize_t size
    cdef double usual_size, held_share
    cdef int32_t features[MAX_TRIES]
    cdef double log_odds[MAX_TRIES]
    # The chance that a death would pick the entry, over that of drawing it as a try.
    cdef double reversals[MAX_TRIES]
    cdef double scores[MAX_TRIES]
    cdef float[::1] gradient

    cdef double attention(self, int32_t feature) noexcept nogil
    cdef void fill(
        self, bitgen_t* rng, int32_t term, double kept_attention
    ) noexcept nogil
    cdef void _draw(self, bitgen_t* rng) noexcept nogil
    cdef void _score(self) noexcept nogil
    cdef double total_without(self, int32_t feature) noexcept nogil
    cdef Py_ssize_t choose(self, bitgen_t* rng, int32_t other_than) noexcept nogil
    cdef double log_correction(self, Py_ssize_t entry) noexcept nogil
