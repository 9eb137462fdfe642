"""Moves along the directions that the likelihood cannot see, which need no rows.

The data pin each sum given the others, so updates of single sums only creep along
these ridges. One adds to a family's children what it takes from their parent; the
other adds the same amount to every class's sum for one group.
"""

from libc.math cimport sqrt
from libc.stdint cimport int32_t

import numpy as np

from .._mcmc._random cimport exponential, normal, uniform, uniform_index
from ._cauchy cimport standard_cauchy
from ._posterior cimport Posterior


cdef class RidgeMoves:
    """Redraw the position on each ridge from the prior."""

    def __init__(self, Posterior p):
        self.p = p
        longest = max(p.n_logits, p.n_rows + 1)
        self.values, self.spreads = np.empty(longest), np.empty(longest)

    cdef void slide_families(self) noexcept nogil:
        cdef Py_ssize_t k, family, j, n
        cdef const int32_t* members
        cdef double* sums
        cdef double shift
        for k in range(self.p.n_logits):
            sums = &self.p.sums[k, 0]
            for family in range(self.p.family_start.shape[0] - 1):
                members = &self.p.family_members[self.p.family_start[family]]
                n = self.p.family_start[family + 1] - self.p.family_start[family]
                for j in range(n):
                    self.values[j] = sums[members[j]]
                    self.spreads[j] = self.p.spreads[members[j]]
                self.values[0] = -self.values[0]
                shift = self.draw_shift(n)
                sums[members[0]] -= shift
                for j in range(1, n):
                    sums[members[j]] += shift

    cdef void slide_classes(self) noexcept nogil:
        """Leave the logits off by a constant in each row, which a softmax ignores."""
        cdef Py_ssize_t k, group, n = self.p.n_logits
        cdef double shift
        if n == 1:
            return
        for group in range(self.p.n_groups):
            for k in range(n):
                self.values[k] = self.p.sums[k, group]
                self.spreads[k] = self.p.spreads[group]
            shift = self.draw_shift(n)
            for k in range(n):
                self.p.sums[k, group] += shift

    cdef double draw_shift(self, Py_ssize_t n) noexcept nogil:
        """Take a Gibbs step. A Cauchy variable is Gaussian, given a drawn precision."""
        cdef double value, spread, precision, total = 0, pull = 0
        cdef Py_ssize_t j
        for j in range(n):
            value, spread = self.values[j], self.spreads[j]
            if self.p.cauchy:
                precision = 2 * exponential(self.p.rng) / (spread * spread + value * value)
            else:
                precision = 1 / spread
            total += precision
            pull -= precision * value
        cdef double shift = (pull + sqrt(total) * normal(self.p.rng)) / total
        return self.jump(n, shift) if self.p.cauchy else shift

    cdef double jump(self, Py_ssize_t n, double shift) noexcept nogil:
        """Propose to put a random member near zero, where each can have a mode."""
        cdef Py_ssize_t j = uniform_index(self.p.rng, n)
        cdef double proposal = self.spreads[j] * standard_cauchy(self.p.rng) - self.values[j]
        cdef double spread, old, new, old_total = 0, new_total = 0, ratio = 1
        for j in range(n):
            spread = self.spreads[j]
            old = spread / (spread * spread + (self.values[j] + shift) ** 2)
            new = spread / (spread * spread + (self.values[j] + proposal) ** 2)
            old_total += old
            new_total += new
            ratio *= new / old
            # Refusing at either extreme keeps the move reversible.
            if not 1e-100 < ratio < 1e100:
                return shift
        return proposal if uniform(self.p.rng) * new_total < ratio * old_total else shift
