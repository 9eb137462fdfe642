from ._posterior cimport Posterior
from ._redraw cimport Redraw


cdef class CollapsedMoves:
    cdef Posterior p
    cdef Redraw sums
    # By order: the summed `root_sizes` of the groups that are redrawn.
    cdef const double[::1] order_sizes
    # See new_state in _state.py.
    cdef double[::1] information_factor
    cdef double[:, ::1] directions

    cdef void update(self, double learning_rate) noexcept nogil
    cdef double weight(self, Py_ssize_t order, Py_ssize_t beside) noexcept nogil
    cdef double total_weight(self, Py_ssize_t beside) noexcept nogil
    cdef Py_ssize_t choose(self, Py_ssize_t beside) noexcept nogil
    cdef double log_choice(self, Py_ssize_t order, Py_ssize_t partner) noexcept nogil
    cdef double step_size(
        self, Py_ssize_t order, Py_ssize_t partner, double added_spread
    ) noexcept nogil
