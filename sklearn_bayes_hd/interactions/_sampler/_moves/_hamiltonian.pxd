from ._posterior cimport Posterior


cdef class HamiltonianMove:
    cdef Posterior p
    cdef Py_ssize_t n_leaps

    # Tuned in warm-up: see new_state in _state.py.
    cdef double[::1] leap_size, scale_mass

    # By group: the guessed curvature, the prior's share of the precision, and the
    # posterior deviation that follows.
    cdef double[::1] curvatures, prior_shares, widths
    cdef double[:, ::1] units, unit_momenta, residuals, first_sums, first_logits
    cdef double[::1] scale_momenta, variance_forces, first_log_scales
    cdef double square_force  # the mean over the log scales, at the latest kick

    cdef void update(self, double learning_rate) noexcept nogil
    cdef void launch(self) noexcept nogil
    cdef void refresh_widths(self) noexcept nogil
    cdef void drift(self, double time) noexcept nogil
    cdef void kick(self, double time) noexcept nogil
    cdef double energy(self) noexcept nogil
