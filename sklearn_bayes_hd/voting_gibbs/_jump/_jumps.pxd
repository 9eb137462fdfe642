cimport cython
from libc.stdint cimport int32_t, int64_t
from numpy.random cimport bitgen_t

from ._block cimport N_SLOTS, Block
from ._line cimport Line
from ._predictor cimport Predictor, Prior
from ._tries cimport Tries

# The rows of a table that counts accepted proposals, and then all. See `MOVES`.
cdef enum Move:
    BIRTH
    DEATH
    SWAP
    PAIR
    TOTAL
    RESCALE
    SIGNAL_SCALE


cdef inline bint count(int64_t* counts, Move move, bint accepted) noexcept nogil:
    counts[2 * <int>move] += accepted
    counts[2 * <int>move + 1] += 1
    return accepted


# A feature that is out of the subset for the moment, with its coefficient.
cdef struct Term:
    int32_t feature
    double coefficient
    double log_weight


@cython.final
cdef class Jumps:
    cdef bitgen_t* rng
    cdef const Prior* prior
    cdef Predictor* predictor
    cdef int64_t* counts
    cdef Block block
    # The lines of the feature that a swap would replace, and of any other.
    cdef Line incumbent, newcomer
    cdef Tries tries
    cdef const int32_t[:, ::1] pairs, block_features
    cdef const int32_t[::1] block_sizes
    cdef const double[::1] pair_rates, block_rates
    cdef double usual_size, most_rounds, frozen_squares
    cdef Py_ssize_t n_jumps, n_total_jumps
    cdef Py_ssize_t n_free, n_frozen, fewest_free, most_free
    # The slots of the free terms, then the spare ones.
    cdef Py_ssize_t slots[N_SLOTS]
    cdef double attentions[N_SLOTS]

    cdef void run(
        self, bitgen_t* rng, const Prior* prior, Predictor* predictor
    ) noexcept nogil
    cdef void _redraw_other_fixed(self) noexcept nogil
    cdef double _effort(self, Py_ssize_t size) noexcept nogil
    cdef void _run_round(self) noexcept nogil
    cdef void _free_fixed(self, Py_ssize_t start, Py_ssize_t n_slots) noexcept nogil
    cdef void _write_back_fixed(
        self, Py_ssize_t start, Py_ssize_t n_slots
    ) noexcept nogil
    cdef void _freeze(self) noexcept nogil
    cdef void _free(
        self, Py_ssize_t slot, Py_ssize_t position, Py_ssize_t stop
    ) noexcept nogil
    cdef void _write_back(self) noexcept nogil
    cdef double _free_squares(self) noexcept nogil
    cdef double _free_attention(self) noexcept nogil
    cdef Py_ssize_t _pick(self) noexcept nogil
    cdef bint _jump(self, bint is_death) noexcept nogil
    cdef bint _propose(
        self, Line line, Term* term, Move move, double log_size_odds
    ) noexcept nogil
    cdef void _jump_pair(self) noexcept nogil
    cdef void _jump_total(self) noexcept nogil
    cdef void _toggle(
        self, Move move, const int32_t* first, Py_ssize_t n_first,
        const int32_t* second, Py_ssize_t n_second,
    ) noexcept nogil
    cdef bint _exchange(
        self, const int32_t* entering, Py_ssize_t n_entering, const int32_t* leaving,
        Py_ssize_t n_leaving,
    ) noexcept nogil
    cdef double _log_birth_odds(self, int32_t feature) noexcept nogil
    cdef double _log_size_odds(self) noexcept nogil
    cdef Py_ssize_t _find_free(self, int32_t feature) noexcept nogil
    cdef void _prepare_birth(self) noexcept nogil
    cdef double _draw_coefficient(
        self, Line line, Py_ssize_t spare, int32_t feature
    ) noexcept nogil
    cdef Term _take_out(self, Py_ssize_t pick) noexcept nogil
    cdef void _enter(
        self, Line line, int32_t feature, double coefficient
    ) noexcept nogil
    cdef void _lay_line(
        self, Line line, Py_ssize_t slot, int32_t feature, double coefficient
    ) noexcept nogil
