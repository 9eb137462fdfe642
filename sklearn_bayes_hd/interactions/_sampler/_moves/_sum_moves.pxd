from ._posterior cimport Posterior


cdef class SumMoves:
    cdef Posterior p
    # Row k: the log of the summed odds of the classes after k, then of all but k.
    cdef double[:, ::1] rivals
    cdef double[::1] earlier_rivals
    # One group's rows, side by side.
    cdef double[::1] group_logits, group_copies

    cdef void sweep(self, double learning_rate) noexcept nogil
    cdef void sweep_class(self, Py_ssize_t k, double learning_rate) noexcept nogil
    cdef bint try_prior_draw(self, Py_ssize_t k, Py_ssize_t group) noexcept nogil
    cdef void slice_step(self, Py_ssize_t k, Py_ssize_t group) noexcept nogil
