from .._factor._surrogate cimport Surrogate


cdef enum:
    FEATURES = 0
    RESPONSE = 1

# The moves that can fail to move, in the order of TALLIED_MOVES.
cdef enum:
    SWAPS = 0
    JUMPS = 1
    THETAS = 2


cdef class MixtureState:
    cdef const float[:, ::1] rows
    cdef Py_ssize_t n, k
    cdef double alpha_shape, alpha_scale
    cdef Surrogate surrogate
    cdef unsigned char[::1] labels
    # The last feature is the response; log_alphas is (features', response's).
    cdef double[::1] theta, log_alphas
    cdef double[:, ::1] ones
    cdef Py_ssize_t size1
    cdef double[::1] prior_one, prior_zero, proposal, current, proposed
    cdef double[::1] by_case, size_terms
    cdef Py_ssize_t[::1] candidates
    cdef Py_ssize_t n_modes
    cdef const unsigned char[:, ::1] mode_labels
    cdef const double[::1] mode_log_alphas
    cdef const double[:, :, :] mode_moments
    cdef Py_ssize_t[:, ::1] tallies

    cdef bint tally(self, int move, bint accepted) noexcept nogil
    cdef void copy_from(self, MixtureState other) noexcept nogil
    cdef (Py_ssize_t, Py_ssize_t) table(self) noexcept nogil
    cdef double alpha(self, int which) noexcept nogil
    cdef double surrogate_at(self, double log_alpha) noexcept nogil
    cdef double log_likelihood(self) noexcept nogil
    cdef double log_marginals(
        self, int which, double alpha, const double* theta, double* out
    ) noexcept nogil
    cdef double log_alpha_density(self, int which, double log_alpha) noexcept nogil
    cdef void move_case(self, Py_ssize_t case) noexcept nogil
    cdef void prepare_label_moves(self) noexcept nogil
    cdef double log_odds_of_moving(self, Py_ssize_t case) noexcept nogil
    cdef double surrogate_if_moved(self, Py_ssize_t case) noexcept nogil
