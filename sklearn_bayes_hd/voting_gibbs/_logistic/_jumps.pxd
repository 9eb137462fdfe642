cimport cython
from libc.stdint cimport int32_t
from numpy.random cimport bitgen_t

from ._block cimport N_SLOTS, Block
from ._line cimport Line
from ._logit cimport Logit, Prior


# A feature and its coefficient, with the log acceptance ratio of their birth.
cdef struct Member:
    int32_t feature
    double weight
    double log_odds


@cython.final
cdef class Jumps:
    cdef bitgen_t* rng
    cdef const Prior* prior
    cdef Logit* logit
    cdef Block block
    cdef Line entering, leaving
    cdef const double[::1] cumulative_rates
    cdef double usual_size, most_rounds
    cdef Py_ssize_t n_fixed, n_free, n_frozen, fewest_free, most_free
    # The slots of the free members, then the spare ones.
    cdef Py_ssize_t slots[N_SLOTS]

    cdef void run(self, bitgen_t* rng, const Prior* prior, Logit* logit) noexcept nogil
    cdef double _effort(self, Py_ssize_t size) noexcept nogil
    cdef void _run_round(self) noexcept nogil
    cdef void _freeze(self) noexcept nogil
    cdef void _take(
        self, Py_ssize_t slot, Py_ssize_t position, Py_ssize_t pool_end
    ) noexcept nogil
    cdef void _write_back(self) noexcept nogil
    cdef bint _jump(self, bint is_death) noexcept nogil
    cdef Member _take_out(self, Py_ssize_t n_kept) noexcept nogil
    cdef bint _propose(self, Member* member, Py_ssize_t size) noexcept nogil
    cdef void _approach(
        self, Py_ssize_t slot, int32_t feature, double weight
    ) noexcept nogil
    cdef double _informed_share(self, Py_ssize_t size) noexcept nogil
    cdef int32_t _draw_candidate(self, Py_ssize_t size) noexcept nogil
    cdef double _log_odds(self, int32_t feature, Py_ssize_t size) noexcept nogil
