from libc.stdint cimport int32_t, int64_t

from ._lattice cimport Cells
from ._posterior cimport Posterior


# The likelihood of more rows would underflow, so their sum stays.
cdef enum:
    MOST_ROWS = 128


cdef class Redraw:
    cdef Posterior p
    cdef Cells cells
    # The groups in the order of visits, where each has its place. Those of one kind are
    # neighbours: they have as many rows, and hold one pattern of every order from the
    # same first to the same last. Kinds of one tier may share a batch.
    cdef const int32_t[::1] groups
    cdef const Py_ssize_t[::1] kind_start
    cdef const int64_t[::1] first_orders, last_orders, tiers
    # Each copy of a row is a case. A place lists its cases, unless they are too many.
    cdef const int32_t[::1] cases, row_of_case, copy_of_case
    cdef const Py_ssize_t[::1] case_start

    # The chosen kinds. A side is +1 for one that holds the order alone, and -1 for one
    # that holds the partner alone.
    cdef Py_ssize_t n_kinds
    cdef int32_t[::1] kinds, sides
    # Their lanes, and their batches' rows.
    cdef Py_ssize_t n_batches
    cdef int32_t[::1] lane_places, lane_slots
    cdef Py_ssize_t[::1] batch_start
    cdef double[::1] units, olds, news
    cdef double[:, ::1] trial_sums
    # Their cases, each in a slot. Classes are in the order visited.
    cdef Py_ssize_t n_slots
    cdef int32_t[::1] slot_of_case, slot_rows, slot_copies
    cdef double[::1] logits, rivals, earlier_rivals
    cdef float[::1] signs
    cdef bint backwards

    cdef void choose_groups(self, Py_ssize_t order, Py_ssize_t partner) noexcept nogil
    cdef double information(self, double added_spread) noexcept nogil
    cdef double propose(self, double added_spread) noexcept nogil
    cdef void adopt(self) noexcept nogil
    cdef void fill_lanes(self, double added_spread) noexcept nogil
    cdef void fill_slots(self) noexcept nogil
    cdef double redraw_class(self, Py_ssize_t k, double* logits) noexcept nogil
