"""Choosing a feature to propose, among several that are drawn and roughly scored.

This is the multiple-try method of Liu, Liang and Wong (2000), with independent tries.
A score costs one pass over a column, a small part of what an exact proposal costs.
It may be as wrong as it likes, but must depend only on the state without the feature.
"""

cimport cython
from libc.math cimport INFINITY, log
from libc.stdint cimport int32_t
from numpy.random cimport bitgen_t

from ..._mcmc._random cimport uniform, uniform_index
from ..._numerics._vector_math cimport exp_in_place, log_in_place
from ._block cimport Block
from ._logit cimport Logit, subset_log_odds
from ._row_loops cimport to_single

import numpy as np

cdef Py_ssize_t CANDIDATES_PER_TRY = 4
# Where classes share features, this share of the tries is of the other classes' own.
cdef double HELD_SHARE = 0.2
# One wild value can make a useful column's precision so high that it is never chosen.
cdef double MOST_PENALTY = 400
cdef double LEAST_LOG_SCORE = -600


@cython.final
cdef class Pool:
    """A try is the holder of a random one of the class's `tickets`."""

    def __init__(self, Block block, tuning):
        self.block = block
        self.tickets, self.n_tickets = tuning.tickets, tuning.n_tickets
        self.size = min(2 + self.n_tickets.shape[1] // CANDIDATES_PER_TRY, MAX_TRIES)
        self.gradient = np.zeros(block.columns.n_padded)
        self.residuals, self.bends = np.zeros((2, block.columns.n_padded), np.float32)

    cdef void fill(self, bitgen_t* rng, int32_t member) noexcept nogil:
        """Draw and score the tries. A `member` that was just taken out is entry 0."""
        cdef const Logit* logit = self.block.logit
        cdef Py_ssize_t i
        cdef int32_t j
        self._draw(rng)
        if member != NOBODY:
            self.features[0] = member
        for i in range(self.size):
            j = self.features[i]
            self.block.columns.prefetch(j)
            self.log_odds[i] = subset_log_odds(self.block.prior, logit, j)
            self.rates[i] = (
                (1 - self.held_share) * self.n_tickets[logit.index, j]
                / self.tickets.shape[1]
            )
            if self.held_share:
                self.rates[i] += self.held_share * logit.n_holders[j] / logit.n_held
        self._score()

    cdef void _draw(self, bitgen_t* rng) noexcept nogil:
        cdef const Logit* logit = self.block.logit
        cdef const int32_t* tickets = &self.tickets[logit.index, 0]
        cdef Py_ssize_t i
        cdef bint shares = self.block.prior.holder_log_odds != NULL and logit.n_held > 0
        self.held_share = HELD_SHARE if shares else 0
        for i in range(self.size):
            if shares and uniform(rng) < HELD_SHARE:
                self.features[i] = logit.held[uniform_index(rng, logit.n_held)]
            else:
                self.features[i] = tickets[uniform_index(rng, self.tickets.shape[1])]

    cdef void _score(self) noexcept nogil:
        """Set each try's prior odds times a rough Bayes factor, over its rate."""
        cdef const Logit* logit = self.block.logit
        cdef Py_ssize_t i, n = self.block.columns.n_padded
        cdef double precision, slope, gain, top = -INFINITY
        cdef double ridge = self.block.selected_precision
        cdef double totals[2]
        self.block.sheared_gradient(&self.gradient[0])
        to_single(
            &self.residuals[0], &self.bends[0], totals, &self.gradient[0],
            &self.block.bends[0], logit.signs, n,
        )
        for i in range(self.size):
            if logit.is_member[self.features[i]]:
                self.log_scores[i], self.scores[i] = -INFINITY, 1
                continue
            precision, slope = self.block.columns.rough_products(
                self.features[i], &self.bends[0], &self.residuals[0], totals
            )
            precision += ridge
            # Bayes factor ~ sqrt(ridge / precision) exp(slope^2 / (2 precision)), but
            # no feature can gain more than the whole log-likelihood.
            gain = min(0.5 * slope * (slope / precision), -self.block.log_likelihood)
            self.log_scores[i] = self.log_odds[i] + gain
            self.scores[i] = min(precision / ridge, MOST_PENALTY) * self.rates[i] ** 2
        log_in_place(self.scores, self.size)
        for i in range(self.size):
            self.log_scores[i] -= 0.5 * self.scores[i]
            top = max(top, self.log_scores[i])
        for i in range(self.size):
            self.scores[i] = self.log_scores[i] - top
            if not self.scores[i] > LEAST_LOG_SCORE:
                self.scores[i] = LEAST_LOG_SCORE
            self.log_scores[i] = self.scores[i]
        exp_in_place(self.scores, self.size)

    cdef double total_without(self, int32_t feature) noexcept nogil:
        """Return the sum of the other features' scores, or of all for NOBODY."""
        cdef Py_ssize_t i
        cdef double total = 0
        for i in range(self.size):
            total += 0 if self.features[i] == feature else self.scores[i]
        return total

    cdef Py_ssize_t choose(self, bitgen_t* rng, int32_t other_than) noexcept nogil:
        """Draw an entry in proportion to its score. A member gives NOBODY."""
        cdef double height = uniform(rng) * self.total_without(other_than)
        cdef Py_ssize_t i
        for i in range(self.size):
            height -= 0 if self.features[i] == other_than else self.scores[i]
            if height < 0:
                return NOBODY if self.block.logit.is_member[self.features[i]] else i
        return NOBODY

    cdef double log_correction(self, Py_ssize_t entry) noexcept nogil:
        """Return log(prior odds / (rate * score))."""
        return self.log_odds[entry] - log(self.rates[entry]) - self.log_scores[entry]
