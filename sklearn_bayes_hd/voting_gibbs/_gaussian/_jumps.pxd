cimport cython
from libc.stdint cimport int32_t

from ._state cimport State
from ._tableau cimport Tableau


@cython.final
cdef class Jumps:
    cdef State state
    cdef Tableau tableau
    cdef const double[::1] rates, hazards, pair_thresholds
    cdef const int32_t[:, ::1] pairs
    cdef double[::1] inclusion, promise
    cdef Py_ssize_t n_rounds, n_double_swaps, n_held, n_free_forced
    cdef double most_free
    # The working set, less the held columns, and where its kinds of column end.
    cdef int32_t[::1] columns
    cdef Py_ssize_t n_candidates, n_features
    cdef double[::1] log_priors, weights
    # 1 where `_weigh` found that a column could enter, and 0 elsewhere.
    cdef double[::1] is_open

    cdef int update(self) except -1 nogil
    cdef Py_ssize_t _choose_columns(self) noexcept nogil
    cdef double _size_log_odds(self, bint is_shift, Py_ssize_t without) noexcept nogil
    cdef double _log_chance_of_holding(self, Py_ssize_t size) noexcept nogil
    cdef double _log_odds(self, Py_ssize_t position) noexcept nogil
    cdef void _toggle(self, Py_ssize_t position) noexcept nogil
    cdef double _weigh(self, Py_ssize_t without, double power) noexcept nogil
    cdef Py_ssize_t _draw(self) noexcept nogil
    cdef Py_ssize_t _random_term(self) noexcept nogil
    cdef void _refill_slot(self) noexcept nogil
    cdef void _swap_two(self) noexcept nogil
    cdef void _toggle_pair(self) noexcept nogil
    cdef Py_ssize_t _position_of(self, Py_ssize_t column) noexcept nogil
    cdef void _tally(self) noexcept nogil
