"""Moves along the directions that the likelihood cannot see, or hardly.

The data pin each sum given the others, so updates of single sums only creep along
these ridges. One adds to a family's children what it takes from their parent; the
other adds the same amount to every class's sum for one group.
"""

from libc.math cimport sqrt
from libc.stdint cimport int32_t

import numpy as np

from ...._numerics._random cimport accept, exponential, normal, uniform, uniform_index
from ...._numerics._lanes cimport LANES
from ...._numerics._softmax cimport LOG_ZERO, join_sums
from ..._prior_draws cimport standard_cauchy
from ._logistic cimport softplus_sum
from ._posterior cimport (
    PARTIAL_RIDGE,
    RIDGE_JUMP,
    Posterior,
    add_to_rows,
    mean_row_curvature,
    root_curvature,
    tally,
    visit_chance,
)

# The data hold a smaller group so loosely that its classes mix well one at a time.
cdef double MIN_CLASS_RIDGE_ROWS = 5


# A partial ridge leaves out the children of at most 2, 4, ... or 32 rows.
cdef enum:
    N_CUTOFFS = 5
    MOST_LEFT_OUT = 1 << N_CUTOFFS


cdef class RidgeMoves:
    """Redraw the position on each ridge from the prior."""

    def __init__(self, Posterior p, model):
        self.p = p
        self.family_start = model.family_start
        self.family_members = model.family_members
        longest = max(p.n_logits, p.n_rows + 1)
        self.values, self.spreads = np.empty(longest), np.empty(longest)

    cdef void sweep(self) noexcept nogil:
        self.slide_families()
        self.slide_classes()

    cdef void slide_families(self) noexcept nogil:
        """Take a share of the families, so that they cost no more than the groups."""
        cdef Py_ssize_t k, i, first, family
        cdef Py_ssize_t n_families = self.family_start.shape[0] - 1
        cdef Py_ssize_t stride = 1 + self.family_members.shape[0] // self.p.n_groups
        cdef double most_rows
        for k in range(self.p.n_logits):
            first = uniform_index(self.p.rng, stride)
            for i in range((n_families - first + stride - 1) // stride):
                family = first + i * stride
                self.slide_family(k, family, 0)
                if self.p.cauchy:
                    most_rows = 2 << uniform_index(self.p.rng, N_CUTOFFS)
                    self.slide_family(k, family, most_rows)

    cdef void slide_family(
        self, Py_ssize_t k, Py_ssize_t family, double most_rows
    ) noexcept nogil:
        """Move an amount from a parent to its children, but those of few enough rows.

        Children that are left out take the parent's change on their rows, which the
        likelihood must accept. So a large sum can pass to a main child and back.
        """
        cdef const int32_t* members = &self.family_members[self.family_start[family]]
        cdef Py_ssize_t size = self.family_start[family + 1] - self.family_start[family]
        cdef double* sums = &self.p.sums[k, 0]
        cdef Py_ssize_t j, n = 0
        for j in range(size):
            if self.p.group_sizes[members[j]] > most_rows:
                self.values[n] = sums[members[j]]
                self.spreads[n] = self.p.spreads[members[j]]
                n += 1
        if n < 2 or (n == size and most_rows > 0):
            return
        self.values[0] = -self.values[0]
        cdef double curvature = root_curvature(self.p, k, members[0]) ** 2
        cdef double shift = self.draw_shift(n, curvature)
        if shift == 0:
            return

        cdef double log_ratio = 0
        if n < size:
            for j in range(1, size):
                if self.p.group_sizes[members[j]] <= most_rows:
                    log_ratio += self.log_likelihood_gain(k, members[j], -shift)
            if not tally(self.p, PARTIAL_RIDGE, accept(self.p.rng, log_ratio)):
                return
        sums[members[0]] -= shift
        for j in range(1, size):
            if self.p.group_sizes[members[j]] > most_rows:
                sums[members[j]] += shift
            else:
                add_to_rows(self.p, members[j], -shift, &self.p.logits[k, 0])

    cdef double log_likelihood_gain(
        self, Py_ssize_t k, Py_ssize_t group, double shift
    ) noexcept nogil:
        """Return the effect of shifting one class's logits in a small group's rows."""
        cdef Py_ssize_t i, c
        cdef double[MOST_LEFT_OUT + LANES] logits, copies, rivals
        cdef const int32_t* rows = &self.p.rows[self.p.row_start[group]]
        cdef Py_ssize_t n = self.p.row_start[group + 1] - self.p.row_start[group]
        for i in range(n):
            rivals[i] = 0 if self.p.n_logits == 1 else LOG_ZERO
        for c in range(self.p.n_logits):
            if c != k:
                for i in range(n):
                    logits[i] = self.p.logits[c, rows[i]]
                join_sums(rivals, logits, n)
        for i in range(n):
            logits[i] = self.p.logits[k, rows[i]] - rivals[i]
            copies[i] = self.p.copies[rows[i]]
        for i in range(n, n + LANES):
            logits[i] = copies[i] = 0
        # successes shift - sum(softplus(x + shift) - softplus(x))
        return (
            self.p.group_successes[k, group] * shift
            - softplus_sum(logits, copies, n, shift)
            + softplus_sum(logits, copies, n, 0)
        )

    cdef void slide_classes(self) noexcept nogil:
        """Leave the logits off by a constant in each row, which a softmax ignores."""
        cdef Py_ssize_t k, group, n = self.p.n_logits
        cdef double shift, row_curvature = mean_row_curvature(self.p)
        if n == 1:
            return
        for group in range(self.p.n_groups):
            if self.p.group_sizes[group] < MIN_CLASS_RIDGE_ROWS:
                continue
            for k in range(n):
                self.values[k] = self.p.sums[k, group]
                self.spreads[k] = self.p.spreads[group]
            shift = self.draw_shift(n, row_curvature * self.p.root_sizes[group] ** 2)
            for k in range(n):
                self.p.sums[k, group] += shift

    cdef double draw_shift(self, Py_ssize_t n, double curvature) noexcept nogil:
        """Mostly skip a ridge of small sums. Testing both ends keeps that exact."""
        cdef double shift, u = uniform(self.p.rng)
        if not self.visits(u, n, curvature, 0):
            return 0
        if self.p.cauchy and uniform(self.p.rng) < 0.5:
            shift = self.jump(n)
            tally(self.p, RIDGE_JUMP, shift != 0)
        else:
            shift = self.gibbs(n)
        return shift if self.visits(u, n, curvature, shift) else 0

    cdef bint visits(
        self, double u, Py_ssize_t n, double curvature, double shift
    ) noexcept nogil:
        cdef double total = 0
        cdef Py_ssize_t j
        for j in range(n):
            total += (self.values[j] + shift) ** 2
        return u < visit_chance(curvature * total / n)

    cdef double gibbs(self, Py_ssize_t n) noexcept nogil:
        """Take a Gibbs step. A Cauchy variable is Gaussian, given a drawn precision."""
        cdef double value, spread, precision, total = 0, pull = 0
        cdef Py_ssize_t j
        for j in range(n):
            value, spread = self.values[j], self.spreads[j]
            if self.p.cauchy:
                # precision | value ~ Gamma(1, rate (spread^2 + value^2) / 2)
                precision = 2 * exponential(self.p.rng) / (spread**2 + value**2)
            else:
                precision = 1 / spread
            total += precision
            pull -= precision * value
        # shift | precisions ~ N(pull / total, 1 / total)
        return (pull + sqrt(total) * normal(self.p.rng)) / total

    cdef double jump(self, Py_ssize_t n) noexcept nogil:
        """Propose to put a random member near zero, where each can have a mode."""
        cdef Py_ssize_t j = uniform_index(self.p.rng, n)
        cdef double near_zero = self.spreads[j] * standard_cauchy(self.p.rng)
        cdef double proposal = near_zero - self.values[j]
        cdef double spread, old, new, old_total = 0, new_total = 0, ratio = 1
        for j in range(n):
            spread = self.spreads[j]
            old = spread / (spread * spread + self.values[j] ** 2)
            new = spread / (spread * spread + (self.values[j] + proposal) ** 2)
            old_total += old
            new_total += new
            ratio *= new / old
            # Refusing at either extreme keeps the move reversible.
            if not 1e-100 < ratio < 1e100:
                return 0
        # The target is the product of the densities, and the proposal their mean.
        return proposal if uniform(self.p.rng) * new_total < ratio * old_total else 0
