from libc.stdint cimport int32_t

from ._posterior cimport Posterior


cdef class ScaleMoves:
    cdef Posterior p
    cdef double log_likelihood

    # See Model in _problem.py, and new_state in _state.py.
    cdef const int32_t[::1] other_groups
    cdef Py_ssize_t bulk_order
    cdef double[::1] steps

    # The proposal in hand: its groups, and the factors on their scales.
    cdef const int32_t* groups
    cdef Py_ssize_t n_moved
    cdef double[::1] factors
    cdef double[:, ::1] trial_sums, trial_logits

    cdef void sweep(self, double learning_rate) noexcept nogil
    cdef void update(self, Py_ssize_t move, double learning_rate) noexcept nogil
    cdef bint stretch_all(self, double step) noexcept nogil
    cdef bint move_order(self, Py_ssize_t order, double step) noexcept nogil
    cdef double carry_sums(self, Py_ssize_t k, double bulk_factor) noexcept nogil
    cdef bint decide(self, double log_ratio) noexcept nogil
