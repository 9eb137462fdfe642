from libc.stdint cimport uint8_t

from ._posterior cimport Posterior


cdef class ScaleMoves:
    cdef Posterior p
    cdef double log_likelihood
    # Whether a group's patterns all have the same order.
    cdef const uint8_t[::1] single_order
    # For the groups of the order in hand: which sums follow their scale, and the
    # factor by which a trial step multiplies that scale.
    cdef uint8_t[:, ::1] follows
    cdef double[::1] factors
    # The logits' share that is proportional to the scale, and the logits on trial.
    cdef double[:, ::1] proportional, trial_logits
    cdef double trial_log_likelihood

    cdef void sweep(self, double learning_rate) noexcept nogil
    cdef double slice_step(self, Py_ssize_t order, double learning_rate) noexcept nogil
    cdef void update_order(self, Py_ssize_t order, double learning_rate) noexcept nogil
    cdef double try_order(self, Py_ssize_t order, double step) noexcept nogil
    cdef void update_all(self, double learning_rate) noexcept nogil
    cdef double try_all(self, double step) noexcept nogil
    cdef double prior_change(self, Py_ssize_t order, double step) noexcept nogil
