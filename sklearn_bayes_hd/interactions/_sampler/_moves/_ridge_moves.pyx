"""Moves along the directions that the likelihood cannot see, which need no rows.

The data pin each sum given the others, so updates of single sums only creep along
these ridges. One adds to a family's children what it takes from their parent; the
other adds the same amount to every class's sum for one group.
"""

from libc.math cimport sqrt
from libc.stdint cimport int32_t

import numpy as np

from ...._mcmc._random cimport exponential, normal, uniform, uniform_index
from ..._prior_draws cimport standard_cauchy
from ._posterior cimport (
    RIDGE_JUMP,
    Posterior,
    mean_row_curvature,
    root_curvature,
    tally,
    visit_chance,
)

# The data hold a smaller group so loosely that its classes mix well one at a time.
cdef double MIN_CLASS_RIDGE_ROWS = 5


cdef class RidgeMoves:
    """Redraw the position on each ridge from the prior."""

    def __init__(self, Posterior p, model):
        self.p = p
        self.family_start = model.family_start
        self.family_members = model.family_members
        longest = max(p.n_logits, p.n_rows + 1)
        self.values, self.spreads = np.empty(longest), np.empty(longest)

    cdef void slide_families(self) noexcept nogil:
        """Take a share of the families, so that they cost no more than the groups."""
        cdef Py_ssize_t k, i, first, family, j, n
        cdef Py_ssize_t n_families = self.family_start.shape[0] - 1
        cdef Py_ssize_t stride = 1 + self.family_members.shape[0] // self.p.n_groups
        cdef const int32_t* members
        cdef double* sums
        cdef double shift
        for k in range(self.p.n_logits):
            sums = &self.p.sums[k, 0]
            first = uniform_index(self.p.rng, stride)
            for i in range((n_families - first + stride - 1) // stride):
                family = first + i * stride
                members = &self.family_members[self.family_start[family]]
                n = self.family_start[family + 1] - self.family_start[family]
                for j in range(n):
                    self.values[j] = sums[members[j]]
                    self.spreads[j] = self.p.spreads[members[j]]
                self.values[0] = -self.values[0]
                shift = self.draw_shift(n, root_curvature(self.p, k, members[0]) ** 2)
                if shift == 0:
                    continue
                sums[members[0]] -= shift
                for j in range(1, n):
                    sums[members[j]] += shift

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
