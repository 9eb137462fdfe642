"""Updates of a sequence's Cauchy scales, with each sum in turn all but integrated out.

Thousands of sums that the data barely hold still pin a scale, whether they stay or
follow it. Here the scale changes for one sum at a time, which is summed out and redrawn
(`Redraw`). The acceptance ratio is a product over the sums, as in annealed importance
sampling (Neal 2001), and so is close to the ratio of marginal likelihoods.
"""

from libc.math cimport exp, fabs, log, pow, sqrt

import numpy as np

from ...._numerics._random cimport accept, normal, uniform
from ._posterior cimport (
    COLLAPSED_SCALE,
    COLLAPSED_TRADE,
    Posterior,
    log_prior_change,
    tally,
)
from ._redraw cimport MOST_ROWS, Redraw

cdef double TARGET_ACCEPTANCE = 0.45
# In standard deviations of the log scale, given all but the sums.
cdef double STEP_SIZE = 1.5
cdef double TRADE_SHARE = 0.7
cdef Py_ssize_t FURTHEST_PARTNER = 4
cdef Py_ssize_t ANY_ORDER = -1, NO_PARTNER = -1
# Steps near zero would waste a costly move (Yang and Rodriguez 2013).
cdef double STEP_SD = 0.35


cdef inline double log_length_density(double length, double size) noexcept nogil:
    # log N(length; size, (STEP_SD size)^2), up to a constant
    return -0.5 * ((length / size - 1) / STEP_SD) ** 2 - log(size)


cdef class CollapsedMoves:
    """Move one order's scale, or trade it against a nearby one's at a fixed total."""

    def __init__(self, Posterior p, model, state):
        self.p = p
        self.sums = Redraw(p, model)
        self.information_factor = state["information_factor"]
        self.directions = state["directions"]
        orders = np.repeat(np.arange(p.order + 1), np.diff(model.order_start))
        sizes = np.where(model.group_sizes <= MOST_ROWS, p.root_sizes, 1)
        self.order_sizes = np.bincount(orders, sizes[model.order_groups])

    cdef void update(self, double learning_rate) noexcept nogil:
        # 1. Choose an order by its weight, and maybe a partner.
        cdef Py_ssize_t order = self.choose(ANY_ORDER), partner = NO_PARTNER
        cdef double* direction = &self.directions[order, 0]
        if self.p.order > 1 and uniform(self.p.rng) < TRADE_SHARE:
            partner = self.choose(order)
            order, partner = min(order, partner), max(order, partner)
            direction = &self.directions[order, partner - order]
        self.sums.choose_groups(order, partner)

        # 2. Step in the log scale, or in the log ratio of the two.
        cdef double size = self.step_size(order, partner, 0)
        cdef double length = size * (1 + STEP_SD * normal(self.p.rng))
        cdef double step = length if direction[0] > 0 else -length, other_step = 0
        cdef double own = self.p.order_spread(order), other, factor
        cdef double log_ratio = -self.log_choice(order, partner)
        cdef double old_own = self.p.log_scales[order], old_other = 0
        if partner != NO_PARTNER:
            other, old_other = self.p.order_spread(partner), self.p.log_scales[partner]
            other_step = log((own + other) / (own * exp(step) + other))
            log_ratio += log_prior_change(self.p, partner, other_step)
            self.p.log_scales[partner] += other_step
        log_ratio += log_prior_change(self.p, order, step + other_step)
        self.p.log_scales[order] += step + other_step
        cdef double added_spread = self.p.order_spread(order) - own
        cdef double back = self.step_size(order, partner, added_spread)
        log_ratio += log_length_density(length, back) - log_length_density(length, size)
        log_ratio += self.log_choice(order, partner)

        # 3. Redraw the sums, and decide.
        log_ratio += self.sums.propose(added_spread)
        cdef bint accepted = accept(self.p.rng, log_ratio)
        if learning_rate > 0:
            factor = exp(2 * learning_rate * (TARGET_ACCEPTANCE - accepted))
            factor *= self.information_factor[0]
            self.information_factor[0] = min(max(factor, 0.01), 1)
        if accepted:
            self.sums.adopt()
        else:
            # Only a refusal turns a move round, which goes further than a random walk.
            direction[0] = -direction[0]
            self.p.log_scales[order] = old_own
            if partner != NO_PARTNER:
                self.p.log_scales[partner] = old_other
        tally(
            self.p,
            COLLAPSED_SCALE if partner == NO_PARTNER else COLLAPSED_TRADE,
            accepted,
        )

    cdef double weight(self, Py_ssize_t order, Py_ssize_t beside) noexcept nogil:
        """Weigh an order that can be chosen, by how many sums the data notice."""
        if beside != ANY_ORDER and not 0 < fabs(order - beside) <= FURTHEST_PARTNER:
            return 0
        cdef double spread = min(self.p.order_spread(order), 0.25)
        # A power below 1 gives a small scale its chances to grow.
        return pow(self.order_sizes[order] * spread, 0.8)

    cdef double total_weight(self, Py_ssize_t beside) noexcept nogil:
        cdef Py_ssize_t order
        cdef double total = 0
        for order in range(1, self.p.order + 1):
            total += self.weight(order, beside)
        return total

    cdef Py_ssize_t choose(self, Py_ssize_t beside) noexcept nogil:
        cdef Py_ssize_t order
        cdef double level = uniform(self.p.rng) * self.total_weight(beside), total = 0
        for order in range(1, self.p.order):
            total += self.weight(order, beside)
            if level < total:
                return order
        return self.p.order

    cdef double log_choice(self, Py_ssize_t order, Py_ssize_t partner) noexcept nogil:
        """Return the log chance of this choice, up to a constant."""
        cdef double chance = self.weight(order, ANY_ORDER)
        chance /= self.total_weight(ANY_ORDER)
        if partner != NO_PARTNER:
            # A pair makes the same proposals whichever of the two was chosen first.
            chance *= self.weight(partner, order) * (
                1 / self.total_weight(order) + 1 / self.total_weight(partner)
            )
        return log(chance)

    cdef double step_size(
        self, Py_ssize_t order, Py_ssize_t partner, double added_spread
    ) noexcept nogil:
        """Return the typical step, from the groups' spreads with this much added.

        A scale that dominates its groups' sums needs far shorter steps than another.
        """
        # The derivative of a chosen group's spread with respect to the step.
        cdef double slope = self.p.order_spread(order)
        if partner != NO_PARTNER:
            slope = 1 / (1 / slope + 1 / self.p.order_spread(partner))
        cdef double information = slope * slope * self.sums.information(added_spread)
        information *= self.information_factor[0]
        information += 1 / self.p.log_scale_sd**2
        return STEP_SIZE / sqrt(max(information, 1.0))
