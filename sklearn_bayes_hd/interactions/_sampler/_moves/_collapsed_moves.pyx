"""Updates of a sequence's Cauchy scales, with each sum in turn all but integrated out.

Thousands of sums that the data barely hold still pin a scale, whether they stay or
follow it. Here the scale changes for one sum at a time. That sum is summed out over a
lattice through its value, and redrawn from the lattice under the new scale. The
acceptance ratio is the product of the ratios of those totals, as in annealed importance
sampling (Neal 2001), and so is close to the ratio of marginal likelihoods.
"""

from libc.math cimport exp, fabs, log, log1p, sqrt
from libc.stdint cimport int32_t
from numpy.random cimport bitgen_t

import numpy as np

from ...._mcmc._random cimport accept, normal, uniform
from ...._numerics._softmax cimport begin_sweep, complete_rivals
from ._lattice cimport draw_from_lattice, fill_offsets, open_lattice, weigh_lattice
from ._posterior cimport (
    COLLAPSED_SCALE,
    COLLAPSED_TRADE,
    Posterior,
    log_prior_change,
    tally,
)

# Of the proposals that pass the first test.
cdef double TARGET_ACCEPTANCE = 0.5
cdef double MAX_STEP_SIZE = 1.5
# The likelihood of more rows could underflow. Their sum stays, as does one whose total
# weight is below LEAST_TOTAL.
cdef Py_ssize_t MOST_ROWS = 256
cdef double LEAST_TOTAL = 1e-250
cdef double TRADE_SHARE = 0.7
cdef Py_ssize_t FURTHEST_PARTNER = 4
cdef Py_ssize_t ANY_ORDER = -1, NO_PARTNER = -1
# Steps near zero would waste a costly move (Yang and Rodriguez 2013).
cdef double STEP_SD = 0.35


cdef inline double draw_step(bitgen_t* rng) noexcept nogil:
    return (1 if uniform(rng) < 0.5 else -1) + STEP_SD * normal(rng)


cdef inline double log_step_density(double step, double size) noexcept nogil:
    cdef double z = fabs(step) / size, variance = STEP_SD * STEP_SD
    # log((N(z; 1, variance) + N(z; -1, variance)) / size), up to a constant
    return log1p(exp(-2 * z / variance)) - 0.5 * (z - 1) ** 2 / variance - log(size)


cdef class CollapsedMoves:
    """Move one order's scale, or trade it against a nearby one's at a fixed total."""

    def __init__(self, Posterior p, model, state):
        self.p = p
        self.information_factor = state["information_factor"]
        open_lattice(&self.lattice)

        orders = np.repeat(np.arange(p.order + 1), np.diff(model.order_start))
        firsts, lasts = np.empty((2, p.n_groups), np.int32)
        firsts[:], lasts[:] = p.order, 0
        np.minimum.at(firsts, model.order_groups, orders.astype(np.int32))
        np.maximum.at(lasts, model.order_groups, orders.astype(np.int32))
        self.first_orders, self.last_orders = firsts, lasts
        sizes = np.where(model.group_sizes <= MOST_ROWS, p.root_sizes, 1)
        self.order_sizes = np.bincount(orders, sizes[model.order_groups])

        self.groups = np.empty(p.n_groups, np.int32)
        by_group = np.empty((4, p.n_groups))
        self.signs, self.trial_spreads, self.units, self.offsets = by_group
        self.trial_sums = np.empty((p.n_logits, p.n_groups))
        self.slot_of_row, self.row_of_slot = np.empty((2, p.n_rows), np.int32)
        self.logits, self.rivals = np.empty((2, p.n_logits * p.n_rows))
        self.earlier_rivals = np.empty(p.n_rows)
        self.group_rows = np.empty((3, MOST_ROWS))

    cdef void update(self, double learning_rate) noexcept nogil:
        # 1. Choose an order by its weight, and maybe a partner.
        cdef Py_ssize_t order = self.choose(ANY_ORDER), partner = NO_PARTNER
        if self.p.order > 1 and uniform(self.p.rng) < TRADE_SHARE:
            partner = self.choose(order)
        self.list_groups(order, partner)

        # 2. Step in the log scale, or in the log ratio of the two.
        cdef double size = self.step_size(order, partner, 0)
        cdef double step = size * draw_step(self.p.rng), other_step = 0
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
        log_ratio += log_step_density(step, back) - log_step_density(step, size)
        log_ratio += self.log_choice(order, partner)

        # 3. Test the cheap factors first (Christen and Fox 2005). Then redraw the sums:
        # the reverse of a path visits them in the opposite order.
        cdef bint backwards = uniform(self.p.rng) < 0.5
        cdef bint accepted = accept(self.p.rng, log_ratio)
        if accepted:
            accepted = accept(self.p.rng, self.redraw_sums(backwards))
            if learning_rate > 0:
                factor = exp(2 * learning_rate * (TARGET_ACCEPTANCE - accepted))
                factor *= self.information_factor[0]
                self.information_factor[0] = min(max(factor, 0.01), 1)
        if accepted:
            self.adopt(backwards)
        else:
            self.p.log_scales[order] = old_own
            if partner != NO_PARTNER:
                self.p.log_scales[partner] = old_other
        tally(
            self.p,
            COLLAPSED_SCALE if partner == NO_PARTNER else COLLAPSED_TRADE,
            accepted,
        )

    cdef double weight(self, Py_ssize_t order, Py_ssize_t beside) noexcept nogil:
        """Guess how many of an order's sums the data notice, if it can be chosen."""
        if beside != ANY_ORDER and not 0 < fabs(order - beside) <= FURTHEST_PARTNER:
            return 0
        return self.order_sizes[order] * min(self.p.order_spread(order), 0.25)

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

    cdef void list_groups(self, Py_ssize_t order, Py_ssize_t partner) noexcept nogil:
        """List the groups whose scales change, and give their rows slots."""
        cdef Py_ssize_t i, group, first, last
        cdef int32_t row
        cdef int sign
        self.n_moved = self.n_slots = 0
        self.slot_of_row[:] = -1
        for group in range(self.p.n_groups):
            first, last = self.first_orders[group], self.last_orders[group]
            sign = (first <= order <= last) - (first <= partner <= last)
            if sign == 0:
                continue
            self.groups[self.n_moved], self.signs[self.n_moved] = <int32_t>group, sign
            self.n_moved += 1
            if self.p.group_sizes[group] > MOST_ROWS:
                continue
            for i in range(self.p.row_start[group], self.p.row_start[group + 1]):
                row = self.p.rows[i]
                if self.slot_of_row[row] < 0:
                    self.slot_of_row[row] = <int32_t>self.n_slots
                    self.row_of_slot[self.n_slots] = row
                    self.n_slots += 1

    cdef double step_size(
        self, Py_ssize_t order, Py_ssize_t partner, double added_spread
    ) noexcept nogil:
        """Fill in the trial spreads, and return the typical step from there.

        A scale that dominates its groups' sums needs far shorter steps than another.
        """
        cdef Py_ssize_t j, group
        cdef double spread, reach, information = 0
        # The derivative of a listed group's spread with respect to the step.
        cdef double slope = self.p.order_spread(order)
        if partner != NO_PARTNER:
            slope = 1 / (1 / slope + 1 / self.p.order_spread(partner))
        for j in range(self.n_moved):
            group = self.groups[j]
            spread = self.p.spreads[group] + self.signs[j] * added_spread
            self.trial_spreads[j] = spread
            reach = spread * self.p.root_sizes[group]
            information += slope * slope * reach / ((1 + reach) * spread * spread)
        information *= self.information_factor[0] * self.p.n_logits
        information += 1 / self.p.log_scale_sd**2
        return min(2 / sqrt(information), MAX_STEP_SIZE)

    cdef double redraw_sums(self, bint backwards) noexcept nogil:
        """Fill in the trial sums and logits; return the log of the ratios' product."""
        cdef Py_ssize_t c, k, i, j, n = self.n_slots, n_logits = self.p.n_logits
        cdef double* logits = &self.logits[0]
        cdef double* rivals = &self.rivals[0]
        cdef double* sums
        cdef double log_ratio = 0, ratio = 1
        # The lattice's unit is the same in both directions.
        for j in range(self.n_moved):
            self.units[j] = sqrt(self.p.spreads[self.groups[j]] * self.trial_spreads[j])
        for c in range(n_logits):
            k = n_logits - 1 - c if backwards else c
            for i in range(n):
                logits[c * n + i] = self.p.logits[k, self.row_of_slot[i]]
        if n_logits > 1:
            begin_sweep(logits, rivals, &self.earlier_rivals[0], n_logits, n)
        for c in range(n_logits):
            k = n_logits - 1 - c if backwards else c
            if n_logits > 1:
                complete_rivals(logits, rivals, &self.earlier_rivals[0], c, n)
                for i in range(c * n, c * n + n):
                    logits[i] -= rivals[i]
            sums = &self.trial_sums[k, 0]
            for j in range(self.n_moved):
                sums[j] = self.p.sums[k, self.groups[j]]
            fill_offsets(sums, &self.units[0], self.n_moved, &self.offsets[0])
            for i in range(self.n_moved):
                j = self.n_moved - 1 - i if backwards else i
                ratio *= self.redraw_sum(k, j, logits + c * n)
                if not 1e-100 < ratio < 1e100:
                    log_ratio += log(ratio)
                    ratio = 1
            if n_logits > 1:
                for i in range(c * n, c * n + n):
                    logits[i] += rivals[i]
        return log_ratio + log(ratio)

    cdef double redraw_sum(
        self, Py_ssize_t k, Py_ssize_t j, double* logits
    ) noexcept nogil:
        """Redraw one sum under its trial scale; return the ratio of the two totals."""
        cdef Py_ssize_t i, group = self.groups[j]
        cdef double old = self.trial_sums[k, j]
        cdef double before = self.p.spreads[group], after = self.trial_spreads[j]
        cdef const int32_t* rows = &self.p.rows[self.p.row_start[group]]
        cdef Py_ssize_t n = self.p.row_start[group + 1] - self.p.row_start[group]
        self.lattice.old_total = self.lattice.new_total = 0
        if self.p.group_sizes[group] <= MOST_ROWS and self.offsets[j] > 0:
            for i in range(n):
                self.group_rows[0, i] = logits[self.slot_of_row[rows[i]]] - old
                self.group_rows[1, i] = self.p.successes[k, rows[i]]
                self.group_rows[2, i] = self.p.copies[rows[i]]
            weigh_lattice(
                &self.lattice,
                self.offsets[j],
                self.units[j],
                after / self.units[j],
                &self.group_rows[0, 0],
                &self.group_rows[1, 0],
                &self.group_rows[2, 0],
                n,
            )
        if not min(self.lattice.old_total, self.lattice.new_total) > LEAST_TOTAL:
            # Cauchy(old; after) / Cauchy(old; before)
            return after * (before**2 + old**2) / (before * (after**2 + old**2))

        cdef double new = draw_from_lattice(&self.lattice, uniform(self.p.rng))
        self.trial_sums[k, j] = new
        for i in range(n):
            logits[self.slot_of_row[rows[i]]] += new - old
        return self.lattice.new_total / self.lattice.old_total

    cdef void adopt(self, bint backwards) noexcept nogil:
        cdef Py_ssize_t c, k, i, j, n = self.n_slots
        for j in range(self.n_moved):
            self.p.spreads[self.groups[j]] = self.trial_spreads[j]
        for c in range(self.p.n_logits):
            k = self.p.n_logits - 1 - c if backwards else c
            for i in range(n):
                self.p.logits[k, self.row_of_slot[i]] = self.logits[c * n + i]
            for j in range(self.n_moved):
                self.p.sums[k, self.groups[j]] = self.trial_sums[k, j]
