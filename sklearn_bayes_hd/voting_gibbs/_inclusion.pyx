"""Each feature's probability of inclusion, given the rest of the state.

Given Polya-Gamma variables the likelihood is normal in each weight, so the weight
integrates out. These probabilities average to the same value as the 0/1 indicators,
with less noise, and they also speak for features that the chain has never tried.
"""

cimport cython
from libc.math cimport exp, sqrt
from libc.stdint cimport int32_t
from numpy.random cimport bitgen_t

from .._mcmc._random cimport polya_gamma
from ._columns cimport Columns, Regression
from ._logit cimport Logit, Prior

import numpy as np


@cython.final
cdef class InclusionTally:
    def __init__(self, Columns columns, sums):
        self.columns, self.sums = columns, sums
        self.omega, self.residuals = np.zeros((2, columns.n_padded))
        self.weight_of = np.empty(len(sums))

    cdef void add(
        self, bitgen_t* rng, const Prior* prior, const Logit* logit,
        const int32_t* n_other_holders, const int32_t[::1] features,
    ) noexcept nogil:
        """Add to `sums` the probability that this logit, or another, holds each."""
        cdef Regression regression = Regression(
            &self.omega[0], &self.residuals[0], 0, 0
        )
        cdef Py_ssize_t i, j, size = logit.size - prior.n_fixed
        cdef double curvature, slope, precision, log_odds
        for i in range(self.columns.n_rows):
            self.omega[i] = polya_gamma(rng, logit.margins[i])
            self.residuals[i] = logit.signs[i] * (
                0.5 - self.omega[i] * logit.margins[i]
            )
            regression.total_weight += self.omega[i]
            regression.total_residual += self.residuals[i]
        for i in range(prior.n_fixed, logit.size):
            self.weight_of[logit.features[i]] = logit.weights[i]

        for i in range(features.shape[0]):
            j = features[i]
            if n_other_holders[j]:
                self.sums[j] += 1
                continue
            curvature, slope = self.columns.products(j, &regression)
            if logit.is_member[j]:
                slope += curvature * self.weight_of[j]
            precision = curvature + prior.coef_precision
            log_odds = (
                prior.size_log_odds[size - logit.is_member[j]]
                + prior.feature_log_odds[j] + 0.5 * slope * (slope / precision)
            )
            self.sums[j] += 1 / (
                1 + sqrt(precision / prior.coef_precision) * exp(-log_odds)
            )
