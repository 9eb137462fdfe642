"""The subset and the dense part exchange their variances, and the subset is redrawn.

Among collinear columns, such as spectra, a hundred random terms imitate the dense part.
The posterior then has two modes, and the other moves take thousands of steps to cross.
"""

cimport cython
from libc.math cimport exp, log, log1p, sqrt
from libc.stdint cimport int32_t

import numpy as np

from ..._numerics._random cimport accept, uniform
from ._scales cimport ScaleMoves
from ._state cimport COEF, DENSE, EXCHANGE, State
from ._tableau cimport Tableau

# A proposal costs the square of its size.
cdef Py_ssize_t MOST_TERMS = 300


@cython.final
cdef class Exchange:
    def __init__(self, State state, ScaleMoves scale_moves, model, tuning):
        self.state, self.scale_moves = state, scale_moves
        unit = model.scale_priors[COEF].high
        self.least_variance = (tuning.least_exchanged * unit) ** 2
        capacity = min(state.n_features, MOST_TERMS)
        self.most_selected = capacity - state.n_forced
        self.tableau = Tableau(state, capacity, capacity)
        self.old, self.new = np.empty((2, capacity + 1), dtype=np.int32)
        self.old_coef = np.empty(capacity + 1)

    cdef int update(self) except -1 nogil:
        """Propose (k, s, t) -> (k', t / sqrt(k'), s sqrt(k)), its own inverse.

        It keeps the variance k s^2 + t^2, so that may decide whether it is tried.
        """
        cdef Py_ssize_t i, k = self.state.n_selected, n_forced = self.state.n_forced
        cdef double coef = self.state.scales[COEF], dense = self.state.scales[DENSE]
        cdef double subset = coef * sqrt(max(k, 1))
        if (
            not (self.scale_moves.is_learned[COEF] & self.scale_moves.is_learned[DENSE])
            or subset ** 2 + dense ** 2 < self.least_variance
            or k > self.most_selected
        ):
            return 0
        for i in range(k + n_forced):
            self.old[i] = self.state.terms[i]
            self.old_coef[i] = self.state.coef[self.old[i]]
            self.state.coef[self.old[i]] = 0
        self.state.refresh_residuals()
        cdef double log_ratio = -self._log_weight(&self.old[0], k)
        cdef Py_ssize_t new_k = self._draw_subset()
        self._set_scales(dense / sqrt(max(new_k, 1)), subset)
        log_ratio += self._log_weight(&self.new[0], new_k)
        if self.state.count(EXCHANGE, accept(self.state.rng, log_ratio)):
            for i in range(k):
                self.state.set_included(self.old[i], False)
            for i in range(new_k + n_forced):
                self.state.set_included(self.new[i], True)
                self.state.working_set[i] = self.new[i]
            self.state.n_working = new_k + n_forced
            self.tableau.draw_coefficients()
        else:
            self._set_scales(coef, dense)
            for i in range(k + n_forced):
                self.state.coef[self.old[i]] = self.old_coef[i]
        self.state.refresh_residuals()
        return 0

    cdef Py_ssize_t _draw_subset(self) noexcept nogil:
        """Fill `new` with k random candidates, for a log-uniform k + 1; return k."""
        cdef double level = uniform(self.state.rng) * log(self.most_selected + 2)
        cdef Py_ssize_t k = min(<Py_ssize_t>exp(level) - 1, self.most_selected)
        cdef Py_ssize_t j, count = 0, n_candidates = self.state.n_candidates
        for j in range(self.state.n_features):
            if j >= n_candidates or (
                uniform(self.state.rng) * (n_candidates - j) < k - count
            ):
                self.new[count] = <int32_t>j
                count += 1
        return k

    cdef double _log_weight(self, const int32_t* terms, Py_ssize_t k) except? 0 nogil:
        """Return log(posterior / proposal), with the coefficients integrated out."""
        cdef Py_ssize_t i, n_terms = k + self.state.n_forced
        cdef double total = self.scale_moves.log_posterior()
        self.tableau.open(terms, n_terms)
        for i in range(n_terms):
            total += self.tableau.log_factor(i)
            self.tableau.add(i)
        # The proposal is log((k + 2) / (k + 1)) / C(p, k), up to a constant.
        for i in range(k):
            total += self.state.size_log_odds[i] + self.state.column_log_odds[terms[i]]
            total += log((self.state.n_candidates - i) / (i + 1.0))
        return total - log(log1p(1.0 / (k + 1)))

    cdef void _set_scales(self, double coef, double dense) noexcept nogil:
        self.state.scales[COEF], self.state.scales[DENSE] = coef, dense
        self.state.refresh_precisions()
        self.state.weigh_residuals()
