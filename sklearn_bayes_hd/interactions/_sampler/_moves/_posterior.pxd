from libc.math cimport sqrt
from libc.stdint cimport int32_t, int64_t
from numpy.random cimport bitgen_t


# The moves that can be refused, as in MOVES.
cdef enum Move:
    PRIOR_DRAW
    RIDGE_JUMP
    PARTIAL_RIDGE
    STRETCH
    SCALE


cdef class Posterior:
    cdef object bit_generator
    cdef bitgen_t* rng
    cdef bint cauchy
    cdef Py_ssize_t n_logits, n_rows, n_groups, order

    # The model: see Model in _problem.py.
    cdef const double[::1] copies, group_sizes, root_sizes, prior_log_scales, counts
    cdef const double[:, ::1] successes, group_successes
    cdef const int64_t[::1] row_start, order_start
    cdef const int32_t[::1] rows, order_groups
    cdef double log_scale_sd

    # The state: see new_state in _state.py.
    cdef double[:, ::1] sums, logits
    cdef double[::1] log_scales, label_sds

    # A spread adds over a group's patterns: it is the scale of a Cauchy sum, and the
    # variance of a Gaussian one.
    cdef double[::1] spreads
    # Added to the log scales above order 0, early in warm-up.
    cdef double lift
    cdef bint is_tallied
    cdef int64_t[:, ::1] tallies

    cdef double order_spread(self, Py_ssize_t order) noexcept nogil
    cdef void refresh_spreads(self) noexcept nogil
    cdef void refresh_logits(self) noexcept nogil
    cdef double log_likelihood_at(self, const double* logits) noexcept nogil


cdef inline bint tally(Posterior p, Move move, bint accepted) noexcept nogil:
    """Count a proposal, and pass on whether it was accepted."""
    if p.is_tallied:
        p.tallies[<int>move, 0] += accepted
        p.tallies[<int>move, 1] += 1
    return accepted


cdef inline double power(Posterior p) noexcept nogil:
    """Return the power of a scale that is its spread."""
    return 1 if p.cauchy else 2


cdef inline double prior_offset(Posterior p, Py_ssize_t order) noexcept nogil:
    return p.log_scales[order] - p.prior_log_scales[order]


cdef inline double log_prior_change(
    Posterior p, Py_ssize_t order, double step
) noexcept nogil:
    # log N(offset + step; 0, sd^2) - log N(offset; 0, sd^2)
    return -step * (prior_offset(p, order) + 0.5 * step) / p.log_scale_sd**2


cdef inline double scale_of(Posterior p, Py_ssize_t group) noexcept nogil:
    return p.spreads[group] if p.cauchy else sqrt(p.spreads[group])


cdef inline double root_curvature(
    Posterior p, Py_ssize_t k, Py_ssize_t group
) noexcept nogil:
    """Guess the root of the likelihood's curvature in a sum; it affects only speed."""
    # sqrt(n p (1 - p)) for n rows
    return p.label_sds[k] * p.root_sizes[group]


cdef inline double mean_row_curvature(Posterior p) noexcept nogil:
    cdef Py_ssize_t k
    cdef double total = 0
    for k in range(p.n_logits):
        total += p.label_sds[k] ** 2
    return total / p.n_logits


cdef inline double visit_chance(double square) noexcept nogil:
    """Say how often to update a sum, from its square times the curvature."""
    return min(1.0, 1.0 / 32 + 2 * square)


cdef inline void add_to_rows(
    Posterior p, Py_ssize_t group, double amount, double* values
) noexcept nogil:
    cdef const int32_t* rows = &p.rows[0]
    cdef Py_ssize_t i
    for i in range(p.row_start[group], p.row_start[group + 1]):
        values[rows[i]] += amount


cdef inline double sum_over_rows(
    Posterior p, Py_ssize_t group, const double* values
) noexcept nogil:
    cdef const int32_t* rows = &p.rows[0]
    cdef Py_ssize_t i
    cdef double total = 0
    for i in range(p.row_start[group], p.row_start[group + 1]):
        total += values[rows[i]]
    return total
