"""Updates of one group's sum at a time, on the exact likelihood.

Most sums are too small to matter, so a sum is visited with a probability that grows
with its size. That probability multiplies its target density, which keeps the chain
exact and makes the rare visit to a small sum the likelier to enlarge it. A visit is a
slice step (Neal 2003) on u, where the sum is sinh(u) times its scale: one step spans
many orders of magnitude. Groups of very few rows also get a cheaper step, a draw from
the prior.
"""

from libc.math cimport NAN, exp, fabs, isnan, log, sqrt
from libc.stdint cimport int32_t

import numpy as np

from ...._numerics._random cimport exponential, uniform
from ...._numerics._lanes cimport LANES
from ...._numerics._softmax cimport begin_sweep, complete_rivals
from ..._prior_draws cimport draw_sum
from ._logistic cimport binomial_moments, softplus_sum
from ._posterior cimport (
    PRIOR_DRAW,
    Posterior,
    add_to_rows,
    root_curvature,
    scale_of,
    tally,
    visit_chance,
)

# Only rounding can make a slice shrink this often.
cdef int MAX_TRIES = 200
# The widths of a slice in u, which cover nearly all of the prior.
cdef double CAUCHY_WIDTH = 30
cdef double GAUSSIAN_WIDTH = 6
# Below this scale, a draw from the prior too rarely moves a logit to be worth its cost.
cdef double LEAST_REDRAWN_SCALE = 0.005


cdef struct Conditional:
    # The log-likelihood of one group's rows, as a function of a shift in their logits.
    const double* logits
    const double* copies
    Py_ssize_t size
    double successes, slope, curvature
    double unshifted  # NaN until it is needed


cdef inline bint gains_more(Conditional* c, double shift, double gain) noexcept nogil:
    """Tell whether a shift raises the log-likelihood by more than `gain`.

    Over a distance d the curvature changes by a factor of at most exp(d). The bounds
    that follow settle most questions without a pass over the rows.
    """
    cdef double d = fabs(shift)
    cdef double slack = c.slope * shift - gain, bend = c.curvature * d * d
    # rise <= slope shift - curvature d^2 / (2 + d)
    if slack * (2 + d) <= bend:
        return False
    # rise >= slope shift - curvature d^2 / (2 - 2 d / 3), for d < 3
    if slack * (6 - 2 * d) > 3 * bend:
        return True
    if isnan(c.unshifted):
        c.unshifted = softplus_sum(c.logits, c.copies, c.size, 0)
    cdef double shifted = softplus_sum(c.logits, c.copies, c.size, shift)
    # rise = successes shift - sum(softplus(x + shift) - softplus(x))
    return c.successes * shift - (shifted - c.unshifted) > gain


cdef inline double log_target(double cosh, double reach, bint cauchy) noexcept nogil:
    """Return the log of u's prior density times the chance of a visit, from cosh(u).

    `reach` is the sum's scale times the root of its curvature.
    """
    cdef double chance = visit_chance((reach * cosh) ** 2)
    # The density of u is 1 / cosh(u), or cosh(u) exp(-sinh(u)^2 / 2).
    return log(chance / cosh) if cauchy else log(chance * cosh) - 0.5 * cosh * cosh


cdef class SumMoves:
    """Update every sum of every class in turn."""

    def __init__(self, Posterior p):
        self.p = p
        self.rivals = np.empty((p.n_logits, p.n_rows))
        self.earlier_rivals = np.empty(p.n_rows)
        self.group_logits = np.zeros(p.n_rows + LANES)
        self.group_copies = np.zeros(p.n_rows + LANES)

    cdef void sweep(self, double learning_rate) noexcept nogil:
        """Each class is a two-class problem, against its rivals together."""
        cdef Py_ssize_t i, k, n = self.p.n_rows, last = self.p.n_logits - 1
        cdef double* earlier = &self.earlier_rivals[0]
        cdef double* logits
        cdef double* rivals
        if last == 0:
            self.sweep_class(0, learning_rate)
            return

        begin_sweep(&self.p.logits[0, 0], &self.rivals[0, 0], earlier, last + 1, n)
        for k in range(last + 1):
            complete_rivals(&self.p.logits[0, 0], &self.rivals[0, 0], earlier, k, n)
            logits, rivals = &self.p.logits[k, 0], &self.rivals[k, 0]
            for i in range(n):
                logits[i] -= rivals[i]
            self.sweep_class(k, learning_rate)
            for i in range(n):
                logits[i] += rivals[i]

    cdef void sweep_class(self, Py_ssize_t k, double learning_rate) noexcept nogil:
        cdef const double* logits = &self.p.logits[k, 0]
        cdef const double* copies = &self.p.copies[0]
        cdef Py_ssize_t group
        cdef double scale, square, mean, variance
        for group in range(self.p.n_groups):
            scale = scale_of(self.p, group)
            if scale > LEAST_REDRAWN_SCALE and self.p.group_sizes[group] <= LANES // 2:
                tally(self.p, PRIOR_DRAW, self.try_prior_draw(k, group))
            square = scale**2 + self.p.sums[k, group] ** 2
            square *= root_curvature(self.p, k, group) ** 2
            if uniform(self.p.rng) < visit_chance(square):
                self.slice_step(k, group)
        if learning_rate > 0:
            binomial_moments(logits, copies, self.p.n_rows, &mean, &variance)
            self.p.label_sds[k] += learning_rate * (
                sqrt(variance / self.p.group_sizes[0]) - self.p.label_sds[k]
            )

    cdef bint try_prior_draw(self, Py_ssize_t k, Py_ssize_t group) noexcept nogil:
        """Take a Metropolis step for a group that fills at most half of the lanes."""
        cdef double value = draw_sum(self.p.rng, self.p.spreads[group], self.p.cauchy)
        cdef double shift = value - self.p.sums[k, group]
        # Accept if successes shift - sum(softplus(x + shift) - softplus(x)) > -E,
        # with E exponential. So the summed softplus may rise by this much.
        cdef double allowance = exponential(self.p.rng)
        allowance += self.p.group_successes[k, group] * shift
        cdef double[LANES] logits, copies
        cdef Py_ssize_t i, row, first = self.p.row_start[group]
        if allowance < self.p.group_sizes[group] * max(shift, 0.0):
            for i in range(LANES):
                logits[i] = copies[i] = 0
            for i in range(self.p.row_start[group + 1] - first):
                row = self.p.rows[first + i]
                logits[2 * i] = self.p.logits[k, row]
                logits[2 * i + 1] = self.p.logits[k, row] + shift
                copies[2 * i] = -self.p.copies[row]
                copies[2 * i + 1] = self.p.copies[row]
            if allowance < softplus_sum(logits, copies, LANES, 0):
                return False
        self.p.sums[k, group] = value
        add_to_rows(self.p, group, shift, &self.p.logits[k, 0])
        return True

    cdef void slice_step(self, Py_ssize_t k, Py_ssize_t group) noexcept nogil:
        cdef double* logits = &self.p.logits[k, 0]
        cdef const double* copies = &self.p.copies[0]
        cdef const int32_t* rows = &self.p.rows[self.p.row_start[group]]
        cdef double* group_logits = &self.group_logits[0]
        cdef double* group_copies = &self.group_copies[0]
        cdef Py_ssize_t i, size = self.p.row_start[group + 1] - self.p.row_start[group]
        for i in range(size):
            group_logits[i], group_copies[i] = logits[rows[i]], copies[rows[i]]
        for i in range(LANES):
            group_copies[size + i] = 0

        cdef Conditional c
        cdef double expected
        c.logits, c.copies, c.size = group_logits, group_copies, size
        c.unshifted = NAN
        binomial_moments(c.logits, c.copies, size, &expected, &c.curvature)
        c.successes = self.p.group_successes[k, group]
        c.slope = c.successes - expected

        cdef double scale = scale_of(self.p, group), old = self.p.sums[k, group]
        cdef double reach = root_curvature(self.p, k, group) * scale
        cdef bint cauchy = self.p.cauchy
        cdef double z = old / scale, cosh = sqrt(1 + z * z)
        # This is exp(u), in a form that does not cancel.
        cdef double start = cosh + z if z > 0 else 1 / (cosh - z)
        cdef double level = log_target(cosh, reach, cauchy) - exponential(self.p.rng)
        cdef double width = CAUCHY_WIDTH if cauchy else GAUSSIAN_WIDTH
        cdef double low = -width * uniform(self.p.rng), high = low + width
        cdef double step, rise, shift
        for _ in range(MAX_TRIES):
            step = low + (high - low) * uniform(self.p.rng)
            rise = start * exp(step)
            z, cosh = 0.5 * (rise - 1 / rise), 0.5 * (rise + 1 / rise)
            shift = scale * z - old
            if gains_more(&c, shift, level - log_target(cosh, reach, cauchy)):
                self.p.sums[k, group] = scale * z
                add_to_rows(self.p, group, shift, logits)
                return
            if step < 0:
                low = step
            else:
                high = step
