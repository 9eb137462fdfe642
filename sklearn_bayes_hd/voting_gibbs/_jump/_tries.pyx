"""Choosing a feature to propose, among several that are drawn and roughly scored.

This is the multiple-try method of Liu, Liang and Wong (2000), with independent tries.
A score costs one pass over a column, a small part of what an exact proposal costs.
It may be as wrong as it likes, but must depend only on the state without the feature.
"""

cimport cython
from libc.math cimport INFINITY, log
from libc.stdint cimport int32_t
from numpy.random cimport bitgen_t

from ..._numerics._random cimport uniform
from .._columns cimport Moments
from ._block cimport Block
from ._predictor cimport Predictor, subset_log_odds

import numpy as np

from .._design import aligned_zeros


cdef extern from * nogil:
    """
    #include "_numerics/_lanes.h"

    /* The floor keeps every score positive, and stands in for NaN. */
    BHD_DISPATCH static void to_scores(
        double *__restrict logs, double top, const double *factors,
        const double *penalties, ptrdiff_t n
    ) {
        for (ptrdiff_t i = 0; i < n; i++) {
            double below = logs[i] - top > -500 ? logs[i] - top : -500;
            logs[i] = bhd_exp(below) * factors[i] / sqrt(penalties[i]);
        }
    }
    """
    # logs = exp(logs - top) factors / sqrt(penalties)
    void to_scores(
        double* logs, double top, const double* factors, const double* penalties,
        Py_ssize_t n,
    ) noexcept

cdef Py_ssize_t CANDIDATES_PER_TRY = 4
# This share of the tries is uniform, and finds what the proposal has missed.
cdef double UNIFORM_SHARE = 0.2
# Where classes share features, this share of the tries is of the other classes' own.
cdef double HELD_SHARE = 0.2
# One wild value can make a useful column's precision so high that it is never chosen.
cdef double MOST_PENALTY = 400
# A likelihood flattens as it rises, so a parabola understates the gain.
cdef double GAIN_FACTOR = 1.25
# A feature with a whole term's proposal weight would get this much attention.
cdef double ATTENTION_PER_TERM = 40, MOST_ATTENTION = 11


@cython.final
cdef class Tries:
    """Most tries come from `lookup`, which repeats each feature by its weight."""

    def __init__(self, Block block, tuning):
        self.block = block
        self.lookup, self.proposal_weights = tuning.lookup, tuning.proposal_weights
        self.everyone = np.arange(self.proposal_weights.shape[1], dtype=np.int32)
        self.size = min(2 + self.everyone.shape[0] // CANDIDATES_PER_TRY, MAX_TRIES)
        self.gradient = aligned_zeros(block.columns.n_padded)

    cdef double attention(self, int32_t feature) noexcept nogil:
        """Return the weight with which a death picks this feature, if it is free.

        The likeliest features are the ones that users read, and the slowest to leave.
        """
        cdef double share = self.proposal_weights[self.block.predictor.index, feature]
        share *= self.usual_size / self.lookup.shape[1]
        return min(1 + ATTENTION_PER_TERM * share, MOST_ATTENTION)

    cdef void fill(
        self, bitgen_t* rng, int32_t term, double kept_attention
    ) noexcept nogil:
        """Draw and score the tries. A `term` that was just taken out is entry 0."""
        cdef const Predictor* predictor = self.block.predictor
        cdef Py_ssize_t i
        cdef int32_t j
        self._draw(rng)
        if term != NOBODY:
            self.features[0] = term
        cdef double rate, own, least = UNIFORM_SHARE / self.proposal_weights.shape[1]
        cdef double per_holder = self.held_share / max(predictor.n_held, 1)
        cdef double per_weight = 1 - UNIFORM_SHARE - self.held_share
        per_weight /= self.lookup.shape[1]
        for i in range(self.size):
            j = self.features[i]
            self.log_odds[i] = subset_log_odds(self.block.prior, predictor, j)
            rate = least + per_weight * self.proposal_weights[predictor.index, j]
            rate += per_holder * predictor.n_holders[j]
            own = self.attention(j)
            self.reversals[i] = own / ((kept_attention + own) * rate)
        self._score()

    cdef void _draw(self, bitgen_t* rng) noexcept nogil:
        cdef const Predictor* predictor = self.block.predictor
        cdef bint shares = self.block.prior.holder_log_odds != NULL
        self.held_share = HELD_SHARE if shares and predictor.n_held > 0 else 0
        cdef Py_ssize_t length = self.lookup.shape[1], p = self.everyone.shape[0]
        cdef double weighted_share = 1 - UNIFORM_SHARE - self.held_share
        # A variate's stretch of [0, 1) chooses the list, and its place there the entry.
        cdef const int32_t** lists = [
            &self.lookup[predictor.index, 0], predictor.held, &self.everyone[0]
        ]
        cdef Py_ssize_t* lengths = [length, predictor.n_held, p]
        cdef double* starts = [0, weighted_share, weighted_share + self.held_share]
        cdef double* densities = [
            length / weighted_share, predictor.n_held / HELD_SHARE, p / UNIFORM_SHARE
        ]
        cdef Py_ssize_t i, which, place
        cdef double variate
        for i in range(self.size):
            variate = uniform(rng)
            which = (variate >= starts[1]) + (variate >= starts[2])
            place = <Py_ssize_t>((variate - starts[which]) * densities[which])
            self.features[i] = lists[which][min(place, lengths[which] - 1)]

    cdef void _score(self) noexcept nogil:
        """Set each try's prior odds times a rough Bayes factor, times its reversal."""
        cdef Moments moments[MAX_TRIES]
        cdef double penalties[MAX_TRIES]
        cdef Py_ssize_t i, j
        cdef double precision, slope, gain, top = -INFINITY
        cdef double ridge = self.block.selected_precision
        cdef double total = self.block.sheared_gradient(&self.gradient[0])
        self.block.columns.moments(
            self.features, self.size, &self.block.bends[0], &self.gradient[0], moments
        )
        for i in range(self.size):
            j = self.features[i]
            precision = moments[i].first * (1 / self.block.total_bend)
            precision = max(moments[i].second - moments[i].first * precision, 0.0)
            precision = ridge + self.block.columns.gain[j] ** 2 * precision
            slope = self.block.columns.gain[j] * moments[i].cross
            slope += self.block.columns.shift[j] * total
            # Bayes factor ~ sqrt(ridge / precision) exp(slope^2 / (2 precision)), but
            # no feature can gain more than the whole log-likelihood.
            gain = min(0.5 * slope * (slope / precision), -self.block.log_likelihood)
            penalties[i] = min(precision * (1 / ridge), MOST_PENALTY)
            self.scores[i] = self.log_odds[i] + GAIN_FACTOR * gain
            if self.block.predictor.is_term[j]:
                self.scores[i] = -INFINITY
            top = max(top, self.scores[i])
        to_scores(self.scores, top, self.reversals, penalties, self.size)

    cdef double total_without(self, int32_t feature) noexcept nogil:
        """Return the sum of the other features' scores, or of all for NOBODY."""
        cdef Py_ssize_t i
        cdef double total = 0
        for i in range(self.size):
            total += 0 if self.features[i] == feature else self.scores[i]
        return total

    cdef Py_ssize_t choose(self, bitgen_t* rng, int32_t other_than) noexcept nogil:
        """Draw an entry in proportion to its score. A term gives NOBODY."""
        cdef double height = uniform(rng) * self.total_without(other_than)
        cdef Py_ssize_t i
        for i in range(self.size):
            height -= 0 if self.features[i] == other_than else self.scores[i]
            if height < 0:
                return NOBODY if self.block.predictor.is_term[self.features[i]] else i
        return NOBODY

    cdef double log_correction(self, Py_ssize_t entry) noexcept nogil:
        """Return log(prior odds * reversal / score)."""
        return self.log_odds[entry] + log(self.reversals[entry] / self.scores[entry])
