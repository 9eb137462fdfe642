"""Slice sampling of the log scales, with the sums that must move along with them.

With the sums held still, thousands of them pin a scale. With all of them following it,
the few that the data determine do. So each sum s of a group with information I is
picked to follow with probability 1 / (1 + I s^2), and the others stay. The picks are
auxiliary variables, and their probabilities are part of the target.
"""

from libc.math cimport exp, expm1, fabs, log, sqrt
from libc.string cimport memcpy

import numpy as np

from .._mcmc._random cimport exponential, uniform
from ._posterior cimport Posterior, add_to_rows

cdef Py_ssize_t ALL_ORDERS = 0
# Only rounding can make a slice shrink this often.
cdef int MAX_TRIES = 200
# Warm-up makes a slice's bracket this many times the mean step.
cdef double WIDTH_IN_STEPS = 7
cdef double MAX_WIDTH = 10


cdef inline double stiffness(Posterior p, Py_ssize_t k, Py_ssize_t group) noexcept nogil:
    """Return I s^2, with the information as warm-up found it for an average row."""
    return p.row_information[k] * p.group_sizes[group] * p.sums[k, group] ** 2


cdef class ScaleMoves:
    """Update each order's scale, and then all of them together."""

    def __init__(self, Posterior p):
        self.p = p
        self.single_order = (np.bincount(p.order_groups) == 1).view(np.uint8)
        most_groups = np.diff(p.order_start).max()
        self.follows = np.empty((most_groups, p.n_logits), np.uint8)
        self.factors = np.empty(most_groups)
        self.proportional = np.empty((p.n_logits, p.n_rows))
        self.trial_logits = np.empty((p.n_logits, p.n_rows))

    cdef void sweep(self, double learning_rate) noexcept nogil:
        cdef Py_ssize_t order
        self.log_likelihood = self.p.log_likelihood_at(&self.p.logits[0, 0])
        if self.p.log_scale_sd > 0:
            for order in range(1, self.p.order + 1):
                self.update_order(order, learning_rate)
            self.update_all(learning_rate)

    cdef double slice_step(self, Py_ssize_t order, double learning_rate) noexcept nogil:
        """Return a step of the log scale, and adopt the logits that go with it."""
        cdef double width = self.p.slice_widths[order]
        cdef double level = self.log_likelihood - exponential(self.p.rng)
        cdef double low = -width * uniform(self.p.rng), high = low + width
        cdef double step, change
        for _ in range(MAX_TRIES):
            step = low + (high - low) * uniform(self.p.rng)
            change = self.try_all(step) if order == ALL_ORDERS else self.try_order(order, step)
            self.trial_log_likelihood = self.p.log_likelihood_at(&self.trial_logits[0, 0])
            if change + self.trial_log_likelihood > level:
                self.log_likelihood = self.trial_log_likelihood
                memcpy(&self.p.logits[0, 0], &self.trial_logits[0, 0], self.p.n_logits * self.p.n_rows * sizeof(double))
                width += learning_rate * (WIDTH_IN_STEPS * fabs(step) - width)
                self.p.slice_widths[order] = min(width, MAX_WIDTH)
                return step
            if step < 0:
                low = step
            else:
                high = step
        return 0

    cdef void update_order(self, Py_ssize_t order, double learning_rate) noexcept nogil:
        cdef Py_ssize_t j, k, group, first = self.p.order_start[order]
        cdef Py_ssize_t n = self.p.order_start[order + 1] - first
        self.proportional[:, :] = 0
        for k in range(self.p.n_logits):
            for j in range(n):
                group = self.p.order_groups[first + j]
                self.follows[j, k] = uniform(self.p.rng) * (1 + stiffness(self.p, k, group)) < 1
                if self.follows[j, k] and self.single_order[group]:
                    add_to_rows(self.p, group, self.p.sums[k, group], &self.proportional[k, 0])

        cdef double step = self.slice_step(order, learning_rate)
        if step == 0:
            return
        self.p.log_scales[order] += step
        for j in range(n):
            group = self.p.order_groups[first + j]
            self.p.spreads[group] *= self.factors[j] if self.p.cauchy else self.factors[j] ** 2
            for k in range(self.p.n_logits):
                if self.follows[j, k]:
                    self.p.sums[k, group] *= self.factors[j]

    cdef double try_order(self, Py_ssize_t order, double step) noexcept nogil:
        """Fill in the trial logits; return the change in all but the log-likelihood."""
        cdef Py_ssize_t i, j, k, group, first = self.p.order_start[order]
        cdef double growth = expm1(step), power = 1 if self.p.cauchy else 2
        cdef double added_spread = exp(power * self.p.log_scales[order]) * expm1(power * step)
        cdef double* trial = &self.trial_logits[0, 0]
        cdef const double* logits = &self.p.logits[0, 0]
        cdef const double* proportional = &self.proportional[0, 0]
        for i in range(self.p.n_logits * self.p.n_rows):
            trial[i] = logits[i] + growth * proportional[i]

        cdef double spread, factor, value, square
        cdef double change = self.prior_change(order, step), ratio = 1
        for j in range(self.p.order_start[order + 1] - first):
            group = self.p.order_groups[first + j]
            spread = self.p.spreads[group]
            if self.single_order[group]:
                factor = 1 + growth
            else:
                factor = 1 + self.p.counts[first + j] * added_spread / spread
                factor = factor if self.p.cauchy else sqrt(factor)
            self.factors[j] = factor
            for k in range(self.p.n_logits):
                value = self.p.sums[k, group]
                if self.follows[j, k]:
                    # The prior's change cancels the Jacobian, which leaves the pick's.
                    square = stiffness(self.p, k, group)
                    ratio *= (1 + square) / (1 + square * factor * factor)
                    if not self.single_order[group]:
                        add_to_rows(self.p, group, (factor - 1) * value, &self.trial_logits[k, 0])
                elif self.p.cauchy:
                    square = (value / spread) ** 2
                    ratio *= factor * (1 + square) / (factor * factor + square)
                else:
                    ratio /= factor
                    change += 0.5 * value * value / spread * (1 - 1 / (factor * factor))
                if not 1e-100 < ratio < 1e100:
                    change += log(ratio)
                    ratio = 1
        return change + log(ratio)

    cdef void update_all(self, double learning_rate) noexcept nogil:
        """Stretch every sum and scale alike: separable data leave this direction free."""
        cdef double step = self.slice_step(ALL_ORDERS, learning_rate), factor = exp(step)
        cdef Py_ssize_t order, k, group
        for order in range(1, self.p.order + 1):
            self.p.log_scales[order] += step
        for k in range(self.p.n_logits):
            for group in range(self.p.n_groups):
                self.p.sums[k, group] *= factor

    cdef double try_all(self, double step) noexcept nogil:
        cdef Py_ssize_t i, k, order
        cdef double factor = exp(step), change = 0
        cdef double* trial = &self.trial_logits[0, 0]
        cdef const double* logits = &self.p.logits[0, 0]
        for i in range(self.p.n_logits * self.p.n_rows):
            trial[i] = factor * logits[i]
        for order in range(1, self.p.order + 1):
            change += self.prior_change(order, step)

        # Only the first group's scale lags behind, as that of order 0 is fixed.
        cdef double power = 1 if self.p.cauchy else 2
        cdef double spread = self.p.spreads[0], fixed = exp(power * self.p.log_scales[0])
        cdef double lag = 1 + fixed / spread * expm1(-power * step)
        cdef double value
        for k in range(self.p.n_logits):
            value = self.p.sums[k, 0]
            if self.p.cauchy:
                value = (value / spread) ** 2
                change += log(lag * (1 + value) / (lag * lag + value))
            else:
                change += 0.5 * (value * value / spread * (1 - 1 / lag) - log(lag))
        return change

    cdef double prior_change(self, Py_ssize_t order, double step) noexcept nogil:
        cdef double offset = self.p.log_scales[order] - self.p.prior_log_scales[order]
        return -step * (offset + 0.5 * step) / self.p.log_scale_sd ** 2
