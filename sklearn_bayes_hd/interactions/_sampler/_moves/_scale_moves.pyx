"""Metropolis updates of the log scales, with the sums that must move along with them.

With the sums held still, thousands of them pin a scale. With all of them following it,
the few that the data determine do. So a proposal carries the sums that are too small
for the data to notice, leaves the large ones, and moves those in between part of the
way. Each move keeps its direction until it is refused, which goes further than a
random walk.
"""

from libc.math cimport copysign, exp, expm1, fabs, log, sqrt

import numpy as np

from ...._numerics._random cimport accept, uniform
from ._posterior cimport (
    SCALE,
    STRETCH,
    Posterior,
    add_to_rows,
    log_prior_change,
    power,
    root_curvature,
    scale_of,
    tally,
)

cdef double TARGET_ACCEPTANCE = 0.45
cdef double MAX_STEP = 3
# With few orders the moves are cheap beside those of the sums, and worth repeating.
cdef Py_ssize_t MOVES_PER_SWEEP = 12
# A move with steps longer than this many prior deviations is made that much less often.
cdef double LONG_STEP = 0.3
# A sum's size is SIZE_UNIT |sum| sqrt(curvature). Sizes up to 1 follow their scale, and
# those above 1 + ZONE stay.
cdef double SIZE_UNIT = 3
cdef double ZONE = 7


cdef inline double carried(double size, double factor, double* slope) noexcept nogil:
    """Map a sum's size when its scale is multiplied by `factor`, and set the slope.

    Sizes are stretched so that 1 + ZONE goes to infinity, multiplied, and squeezed
    back. The reciprocal factor undoes the map.
    """
    cdef double squeeze = 1
    if size >= 1 + ZONE:
        slope[0] = 1
        return size
    if size > 1:
        # h(a) = 1 + (a - 1) / (1 - (a - 1) / ZONE), and h'(a) = 1 / squeeze^2
        squeeze = 1 - (size - 1) / ZONE
        size = 1 + (size - 1) / squeeze
    size *= factor
    if size > 1:
        # The inverse of h, which adds its own derivative to the chain rule.
        squeeze *= 1 + (size - 1) / ZONE
        size = 1 + ZONE * (size - 1) / (ZONE + size - 1)
    slope[0] = factor / (squeeze * squeeze)
    return size


cdef class ScaleMoves:
    """Update all scales together, and each one alone."""

    def __init__(self, Posterior p, model, state):
        self.p = p
        self.bulk_order, self.other_groups = model.bulk_order, model.other_groups
        self.steps = state["scale_steps"]
        most_groups = np.diff(model.order_start).max()
        self.factors = np.empty(most_groups)
        self.trial_sums = np.empty((p.n_logits, most_groups))
        self.trial_logits = np.empty((p.n_logits, p.n_rows))

    cdef void sweep(self, double learning_rate) noexcept nogil:
        cdef Py_ssize_t i, move, n_moves = self.steps.shape[0]
        cdef double long_step = LONG_STEP * self.p.log_scale_sd
        if self.p.log_scale_sd == 0 or self.p.order == 0:
            return
        self.log_likelihood = self.p.log_likelihood_at(&self.p.logits[0, 0])
        for i in range(n_moves * max(1, MOVES_PER_SWEEP // n_moves)):
            move = i % n_moves
            if uniform(self.p.rng) * fabs(self.steps[move]) <= long_step:
                self.update(move, learning_rate)

    cdef void update(self, Py_ssize_t move, double learning_rate) noexcept nogil:
        cdef double size = fabs(self.steps[move])
        cdef double step = self.steps[move] * (0.4 + 1.2 * uniform(self.p.rng))
        cdef bint accepted
        if move == 0:
            accepted = tally(self.p, STRETCH, self.stretch_all(step))
        else:
            accepted = tally(self.p, SCALE, self.move_order(move, step))
        size *= exp(learning_rate * 2 * (accepted - TARGET_ACCEPTANCE))
        self.steps[move] = copysign(min(size, MAX_STEP), step if accepted else -step)

    cdef bint stretch_all(self, double step) noexcept nogil:
        """Multiply every sum and scale alike, as separable data allow."""
        cdef Py_ssize_t i, k, order, group
        cdef double factor = exp(step), log_ratio = 0
        for order in range(1, self.p.order + 1):
            log_ratio += log_prior_change(self.p, order, step)

        # Only the first group's scale lags behind, as that of order 0 is fixed.
        cdef double fixed_share = self.p.order_spread(0) / self.p.spreads[0]
        cdef double square, lag = 1 + fixed_share * expm1(-power(self.p) * step)
        for k in range(self.p.n_logits):
            square = (self.p.sums[k, 0] / scale_of(self.p, 0)) ** 2
            # log prior(sum; lag spread) - log prior(sum; spread), as the Jacobian
            # cancels the stretch of both
            if self.p.cauchy:
                log_ratio += log(lag * (1 + square) / (lag * lag + square))
            else:
                log_ratio += 0.5 * (square * (1 - 1 / lag) - log(lag))
            for i in range(self.p.n_rows):
                self.trial_logits[k, i] = factor * self.p.logits[k, i]
        if not self.decide(log_ratio):
            return False

        for order in range(1, self.p.order + 1):
            self.p.log_scales[order] += step
        for k in range(self.p.n_logits):
            for group in range(self.p.n_groups):
                self.p.sums[k, group] *= factor
        factor = exp(power(self.p) * step)
        for group in range(self.p.n_groups):
            self.p.spreads[group] *= factor
        self.p.spreads[0] *= lag
        return True

    cdef bint move_order(self, Py_ssize_t order, double step) noexcept nogil:
        cdef double growth = expm1(power(self.p) * step)
        cdef double added_spread = self.p.order_spread(order) * growth
        cdef double bulk_factor = exp(step) if order == self.bulk_order else 1
        cdef double log_ratio = log_prior_change(self.p, order, step)
        cdef Py_ssize_t j, k, first = self.p.order_start[order]
        cdef const double* counts = &self.p.counts[0] + first
        self.groups = &self.p.order_groups[0] + first
        self.n_moved = self.p.order_start[order + 1] - first
        for j in range(self.n_moved):
            growth = 1 + counts[j] * added_spread / self.p.spreads[self.groups[j]]
            self.factors[j] = growth if self.p.cauchy else sqrt(growth)
        for k in range(self.p.n_logits):
            log_ratio += self.carry_sums(k, bulk_factor)
        if not self.decide(log_ratio):
            return False

        self.p.log_scales[order] += step
        for j in range(self.n_moved):
            self.p.spreads[self.groups[j]] += counts[j] * added_spread
        for k in range(self.p.n_logits):
            for j in range(self.n_moved):
                self.p.sums[k, self.groups[j]] = self.trial_sums[k, j]
        return True

    cdef double carry_sums(self, Py_ssize_t k, double bulk_factor) noexcept nogil:
        """Fill in a class's trial sums and logits; return the log of the prior ratio.

        That ratio includes the Jacobian. The logits are first multiplied by
        `bulk_factor`, so sums that grow by just that much need no pass over their rows.
        """
        cdef Py_ssize_t i, j, group
        cdef const double* sums = &self.p.sums[k, 0]
        cdef const double* logits = &self.p.logits[k, 0]
        cdef double* trial = &self.trial_logits[k, 0]
        for i in range(self.p.n_rows):
            trial[i] = bulk_factor * logits[i]
        if bulk_factor != 1:
            for i in range(self.other_groups.shape[0]):
                group = self.other_groups[i]
                add_to_rows(self.p, group, (1 - bulk_factor) * sums[group], trial)

        cdef double old, new, factor, size, slope, scale, shift
        cdef double log_ratio = 0, ratio = 1
        for j in range(self.n_moved):
            group, factor = self.groups[j], self.factors[j]
            old = sums[group]
            new = factor * old
            size = SIZE_UNIT * root_curvature(self.p, k, group) * fabs(old)
            if size * max(factor, 1.0) > 1:
                new = old * (carried(size, factor, &slope) / size)
                scale = scale_of(self.p, group)
                # (d new / d old) prior(new; factor scale) / prior(old; scale), which
                # is 1 for a sum that follows its scale
                ratio *= slope / factor
                if self.p.cauchy:
                    ratio *= (scale**2 + old**2) / (scale**2 + (new / factor) ** 2)
                else:
                    log_ratio += 0.5 * (old**2 - (new / factor) ** 2) / scale**2
                if not 1e-100 < ratio < 1e100:
                    log_ratio += log(ratio)
                    ratio = 1
            self.trial_sums[k, j] = new
            shift = new - bulk_factor * old
            if fabs(shift) > 1e-14 * fabs(old):
                add_to_rows(self.p, group, shift, trial)
        return log_ratio + log(ratio)

    cdef bint decide(self, double log_ratio) noexcept nogil:
        """Complete the ratio with the likelihood's; maybe adopt the trial logits."""
        cdef double trial = self.p.log_likelihood_at(&self.trial_logits[0, 0])
        if not accept(self.p.rng, log_ratio + trial - self.log_likelihood):
            return False
        self.log_likelihood = trial
        self.p.logits[:, :] = self.trial_logits
        return True
