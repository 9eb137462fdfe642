"""Slice sampling of one group's sum at a time, on the exact likelihood.

A sum s is sampled as u in (-1, 1), with s = scale u / (1 - |u|)^2. The prior of u is
close to flat, so where the data say little the first try is accepted, and is nearly a
fresh draw from the prior. The map's tails are heavier than Cauchy's, so a sum near
zero soon finds a distant mode.
"""

from libc.math cimport NAN, copysign, fabs, isnan, log, sqrt
from libc.stdint cimport int32_t

import numpy as np

from .._mcmc._random cimport exponential, uniform
from ._logistic cimport LANES, binomial_moments, log_add_exp, softplus_sum
from ._posterior cimport Posterior, add_to_rows, scale_of

# Only rounding can make a slice shrink this often.
cdef int MAX_TRIES = 200
cdef double NO_RIVAL = -1e300


cdef struct Conditional:
    # The log-likelihood of one group's rows, as a function of a shift in their logits.
    const double* logits
    const double* weights
    Py_ssize_t size
    double hits, slope, curvature
    double unshifted  # NaN until it is needed


cdef inline bint gains_more(Conditional* c, double shift, double gain) noexcept nogil:
    """Tell whether a shift raises the log-likelihood by more than `gain`.

    Over a distance d the curvature changes by a factor of at most exp(d). The bounds
    that follow settle most questions without a pass over the rows.
    """
    cdef double d = fabs(shift)
    cdef double slack = c.slope * shift - gain, bend = c.curvature * d * d
    if slack * (2 + d) <= bend:
        return False
    if slack * (6 - 2 * d) > 3 * bend:
        return True
    if isnan(c.unshifted):
        c.unshifted = softplus_sum(c.logits, c.weights, c.size, 0)
    cdef double shifted = softplus_sum(c.logits, c.weights, c.size, shift)
    return c.hits * shift - (shifted - c.unshifted) > gain


cdef inline double log_prior(double u, double z, bint cauchy) noexcept nogil:
    """Return the log density of u, where z is the sum in units of its scale."""
    cdef double gap = 1 - fabs(u), stretch = 2 - gap, cube = gap * gap * gap
    if cauchy:
        return log(stretch / (cube * (1 + z * z)))
    return log(stretch / cube) - 0.5 * z * z


cdef class SumMoves:
    """Update every sum of every class in turn."""

    def __init__(self, Posterior p):
        self.p = p
        self.rivals = np.empty((p.n_logits, p.n_rows))
        self.earlier_rivals = np.empty(p.n_rows)
        self.group_logits = np.zeros(p.n_rows + LANES)
        self.group_weights = np.zeros(p.n_rows + LANES)

    cdef void sweep(self, double learning_rate) noexcept nogil:
        """Treat each class as a two-class problem, against its rivals together."""
        cdef Py_ssize_t i, k, n = self.p.n_rows, last = self.p.n_logits - 1
        cdef double* earlier = &self.earlier_rivals[0]
        cdef double* logits
        cdef double* rivals
        if last == 0:
            self.sweep_class(0, learning_rate)
            return

        self.rivals[last, :] = NO_RIVAL
        self.earlier_rivals[:] = NO_RIVAL
        for k in range(last, 0, -1):
            rivals = &self.rivals[k, 0]
            log_add_exp(rivals, &self.p.logits[k, 0], rivals - n, n)
        for k in range(last + 1):
            logits, rivals = &self.p.logits[k, 0], &self.rivals[k, 0]
            log_add_exp(rivals, earlier, rivals, n)
            for i in range(n):
                logits[i] -= rivals[i]
            self.sweep_class(k, learning_rate)
            for i in range(n):
                logits[i] += rivals[i]
            log_add_exp(earlier, logits, earlier, n)

    cdef void sweep_class(self, Py_ssize_t k, double learning_rate) noexcept nogil:
        cdef Py_ssize_t group
        cdef double mean, variance
        for group in range(self.p.n_groups):
            self.update(k, group)
        if learning_rate > 0:
            binomial_moments(
                &self.p.logits[k, 0], &self.p.weights[0], self.p.n_rows, &mean, &variance
            )
            self.p.row_information[k] += learning_rate * (
                variance / self.p.group_sizes[0] - self.p.row_information[k]
            )

    cdef void update(self, Py_ssize_t k, Py_ssize_t group) noexcept nogil:
        cdef double* logits = &self.p.logits[k, 0]
        cdef const double* weights = &self.p.weights[0]
        cdef const int32_t* rows = &self.p.rows[self.p.row_start[group]]
        cdef double* group_logits = &self.group_logits[0]
        cdef double* group_weights = &self.group_weights[0]
        cdef Py_ssize_t i, size = self.p.row_start[group + 1] - self.p.row_start[group]
        for i in range(size):
            group_logits[i], group_weights[i] = logits[rows[i]], weights[rows[i]]
        for i in range(LANES):
            group_weights[size + i] = 0

        cdef Conditional c
        cdef double expected_hits
        c.logits, c.weights, c.size, c.unshifted = group_logits, group_weights, size, NAN
        binomial_moments(group_logits, group_weights, size, &expected_hits, &c.curvature)
        c.hits = self.p.group_hits[k, group]
        c.slope = c.hits - expected_hits

        cdef double scale = scale_of(self.p, group), old = self.p.sums[k, group]
        cdef double z = old / scale
        cdef double start = copysign(1 - 2 / (1 + sqrt(1 + 4 * fabs(z))), z)
        cdef double level = log_prior(start, z, self.p.cauchy) - exponential(self.p.rng)
        cdef double u, gap, shift, low = -1, high = 1
        for _ in range(MAX_TRIES):
            u = low + (high - low) * uniform(self.p.rng)
            gap = 1 - fabs(u)
            z = u / (gap * gap)
            shift = scale * z - old
            if gains_more(&c, shift, level - log_prior(u, z, self.p.cauchy)):
                self.p.sums[k, group] = scale * z
                add_to_rows(self.p, group, shift, logits)
                return
            if u < start:
                low = u
            else:
                high = u
