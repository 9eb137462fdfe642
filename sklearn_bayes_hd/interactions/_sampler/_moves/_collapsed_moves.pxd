from libc.stdint cimport int32_t

from ._lattice cimport Lattice
from ._posterior cimport Posterior


cdef class CollapsedMoves:
    cdef Posterior p
    cdef Lattice lattice
    # A group holds one pattern of each order from its first to its last.
    cdef const int32_t[::1] first_orders, last_orders
    # By order: the summed `root_sizes` of the groups that are redrawn.
    cdef const double[::1] order_sizes
    # Tuned in warm-up: see new_state in _state.py.
    cdef double[::1] information_factor

    # The proposal in hand. A sign is +1 for a group of its order alone, and -1 for one
    # of the partner alone.
    cdef Py_ssize_t n_moved, n_slots
    cdef int32_t[::1] groups
    cdef double[::1] signs, trial_spreads, units, offsets
    cdef double[:, ::1] trial_sums
    # The rows of the redrawn groups, each in a slot. Classes are in the order visited.
    cdef int32_t[::1] slot_of_row, row_of_slot
    cdef double[::1] logits, rivals, earlier_rivals
    # One group's rows, side by side.
    cdef double[:, ::1] group_rows

    cdef void update(self, double learning_rate) noexcept nogil
    cdef double weight(self, Py_ssize_t order, Py_ssize_t beside) noexcept nogil
    cdef double total_weight(self, Py_ssize_t beside) noexcept nogil
    cdef Py_ssize_t choose(self, Py_ssize_t beside) noexcept nogil
    cdef double log_choice(self, Py_ssize_t order, Py_ssize_t partner) noexcept nogil
    cdef void list_groups(self, Py_ssize_t order, Py_ssize_t partner) noexcept nogil
    cdef double step_size(
        self, Py_ssize_t order, Py_ssize_t partner, double added_spread
    ) noexcept nogil
    cdef double redraw_sums(self, bint backwards) noexcept nogil
    cdef double redraw_sum(
        self, Py_ssize_t k, Py_ssize_t j, double* logits
    ) noexcept nogil
    cdef void adopt(self, bint backwards) noexcept nogil
