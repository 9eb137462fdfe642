"""Each feature's probability of inclusion, given the rest of the state.

Given Polya-Gamma variables the likelihood is normal in each weight, so the weight
integrates out. These probabilities average to the same value as the 0/1 indicators,
with less noise, and they also speak for features that the chain has never tried.
"""

cimport cython
from libc.stdint cimport int32_t
from numpy.random cimport bitgen_t

from ..._mcmc._random cimport polya_gamma
from .._columns cimport Columns, Regression
from ._logit cimport Logit, Prior

import numpy as np


cdef extern from * nogil:
    """
    #include <math.h>
    #include "_numerics/_vector_math.h"

    /* Turn prior log odds into probabilities, given normal likelihoods of a weight. */
    BHD_DISPATCH static void to_probabilities(
        double *__restrict odds, const double *curvatures, const double *slopes,
        double ridge, ptrdiff_t n
    ) {
        for (ptrdiff_t i = 0; i < n; i++) {
            double precision = curvatures[i] + ridge;
            double log_odds = odds[i] + 0.5 * slopes[i] * (slopes[i] / precision);
            odds[i] = 1 / (1 + sqrt(precision / ridge) * bhd_exp(-log_odds));
        }
    }
    """
    void to_probabilities(
        double* odds, const double* curvatures, const double* slopes, double ridge,
        Py_ssize_t n,
    ) noexcept

cdef enum:
    BATCH = 64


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
        cdef Py_ssize_t i, j, batch, first, count, size = logit.size - prior.n_fixed
        cdef double curvatures[BATCH]
        cdef double slopes[BATCH]
        cdef double odds[BATCH]
        for i in range(self.columns.n_rows):
            self.omega[i] = polya_gamma(rng, logit.margins[i])
            self.residuals[i] = logit.signs[i] * (
                0.5 - self.omega[i] * logit.margins[i]
            )
            regression.total_weight += self.omega[i]
            regression.total_residual += self.residuals[i]
        for i in range(prior.n_fixed, logit.size):
            self.weight_of[logit.features[i]] = logit.weights[i]

        for batch in range((features.shape[0] + BATCH - 1) // BATCH):
            first = batch * BATCH
            count = min(<Py_ssize_t>BATCH, features.shape[0] - first)
            for i in range(count):
                j = features[first + i]
                curvatures[i], slopes[i] = self.columns.products(j, &regression)
                if logit.is_member[j]:
                    slopes[i] += curvatures[i] * self.weight_of[j]
                odds[i] = (
                    prior.size_log_odds[size - logit.is_member[j]]
                    + prior.feature_log_odds[j]
                )
            to_probabilities(odds, curvatures, slopes, prior.coef_precision, count)
            for i in range(count):
                j = features[first + i]
                self.sums[j] += 1 if n_other_holders[j] else odds[i]
