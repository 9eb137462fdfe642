"""Each feature's probability of inclusion, given the rest of the state.

Under the likelihood's `normal_form` a coefficient integrates out. These probabilities
average to the same value as the 0/1 indicators, with less noise, and they also speak
for features that the chain has never tried. A form that is not exact serves only in
warm-up.
"""

cimport cython
from libc.stdint cimport int32_t
from numpy.random cimport bitgen_t

from .._columns cimport MAX_BATCH, Columns, Moments
from ._predictor cimport (
    Predictor,
    Prior,
    log_tightening,
    selected_precision,
    subset_log_odds,
)

import numpy as np


cdef extern from * nogil:
    """
    #include <math.h>
    #include "_numerics/_vector_math.h"

    /* Turn prior log odds into probabilities, given normal likelihoods:
       Bayes factor = sqrt(ridge / precision) exp(slope^2 / (2 precision)). */
    BHD_DISPATCH static void to_probabilities(
        double *__restrict odds, const double *curvatures, const double *slopes,
        const double *ridges, ptrdiff_t n
    ) {
        for (ptrdiff_t i = 0; i < n; i++) {
            double precision = curvatures[i] + ridges[i];
            double log_odds = odds[i] + 0.5 * slopes[i] * (slopes[i] / precision);
            odds[i] = 1 / (1 + sqrt(precision / ridges[i]) * bhd_exp(-log_odds));
        }
    }
    """
    void to_probabilities(
        double* odds, const double* curvatures, const double* slopes,
        const double* ridges, Py_ssize_t n,
    ) noexcept


@cython.final
cdef class InclusionTally:
    """Every turn tallies the shortlist and the features that are in a subset.

    The others take turns, in `stride` slices, and so count `stride` times.
    """

    def __init__(self, Columns columns, likelihood, Py_ssize_t n_candidates):
        self.columns, self.likelihood = columns, likelihood
        self.omega, self.residuals = np.zeros((2, columns.n_padded), np.float32)
        self.coefficient_of = np.empty(n_candidates)

    def aim(self, sums, shortlist, Py_ssize_t stride):
        """Set what to tally, and where.

        In warm-up `sums` has a row for each predictor. Later it is a vector, for
        inclusion in any.
        """
        self.is_by_class, self.sums = sums.ndim == 2, np.atleast_2d(sums)
        self.shortlist, self.stride = shortlist, stride
        is_listed = np.zeros(self.sums.shape[1], dtype=np.uint8)
        is_listed[shortlist] = True
        self.is_listed = is_listed

    cdef void add(
        self, bitgen_t* rng, const Prior* prior, const Predictor* predictor,
        Py_ssize_t turn,
    ) noexcept nogil:
        cdef Py_ssize_t i, part = turn % self.stride, p = prior.n_candidates
        cdef int32_t j
        self.prior, self.predictor = prior, predictor
        self._augment(rng)
        for i in range(self.shortlist.shape[0]):
            self._queue(self.shortlist[i], 1)
        for i in range(prior.n_fixed, predictor.size):
            j = predictor.features[i]
            if not (self.is_listed[j] or self._is_held(j)):
                self._queue(j, 1)
        for i in range(predictor.n_held):
            j = predictor.held[i]
            if self._is_held(j) and not self.is_listed[j]:
                self._queue(j, 1.0 / predictor.n_holders[j])
        for j in range(p * part // self.stride, p * (part + 1) // self.stride):
            if not (self.is_listed[j] or predictor.is_term[j] or self._is_held(j)):
                self._queue(j, self.stride)
        self._flush()

    cdef void _augment(self, bitgen_t* rng) noexcept nogil:
        """Take the likelihood's normal form, and note the terms' coefficients."""
        cdef const Predictor* predictor = self.predictor
        cdef Py_ssize_t i
        self.is_normal = self.is_by_class
        self.is_normal |= self.likelihood.normal_form(
            rng, &self.residuals[0], &self.omega[0]
        )
        self.total_omega = self.total_residual = 0
        for i in range(self.columns.n_rows):
            self.total_omega += self.omega[i]
            self.total_residual += self.residuals[i]
        self.squares = 0
        for i in range(self.prior.n_fixed, predictor.size):
            self.coefficient_of[predictor.features[i]] = predictor.coefficients[i]
            self.squares += predictor.coefficients[i] ** 2
        self.log_tightening = log_tightening(
            self.prior, predictor.size - self.prior.n_fixed, self.squares
        )

    cdef bint _is_held(self, int32_t j) noexcept nogil:
        """Tell whether another class settles the question that is being tallied."""
        return not self.is_by_class and self.predictor.n_holders[j] > 0

    cdef void _queue(self, int32_t j, double share) noexcept nogil:
        if self._is_held(j) or not self.is_normal:
            if self._is_held(j) or self.predictor.is_term[j]:
                self.sums[0, j] += share
            return
        self.features[self.n_waiting], self.shares[self.n_waiting] = j, share
        self.n_waiting += 1
        if self.n_waiting == MAX_BATCH:
            self._flush()

    cdef void _flush(self) noexcept nogil:
        cdef Moments moments[MAX_BATCH]
        cdef double odds[MAX_BATCH]
        cdef double curvatures[MAX_BATCH]
        cdef double slopes[MAX_BATCH]
        cdef double ridges[MAX_BATCH]
        cdef Py_ssize_t i, j, n_others
        cdef Py_ssize_t row = self.predictor.index if self.is_by_class else 0
        cdef double gain, shift, own
        self.columns.moments(
            self.features, self.n_waiting, &self.omega[0], &self.residuals[0], moments
        )
        for i in range(self.n_waiting):
            j, n_others = self.features[i], self.predictor.size - self.prior.n_fixed
            gain, shift = self.columns.gain[j], self.columns.shift[j]
            curvatures[i] = max(
                gain * (gain * moments[i].second + 2 * shift * moments[i].first)
                + shift * shift * self.total_omega,
                0.0,
            )
            slopes[i] = gain * moments[i].cross + shift * self.total_residual
            odds[i] = subset_log_odds(self.prior, self.predictor, j)
            if self.predictor.is_term[j]:
                n_others, own = n_others - 1, self.coefficient_of[j]
                slopes[i] += curvatures[i] * own
                odds[i] += log_tightening(self.prior, n_others, self.squares - own**2)
            else:
                odds[i] += self.log_tightening
            ridges[i] = selected_precision(self.prior, n_others + 1)
        to_probabilities(odds, curvatures, slopes, ridges, self.n_waiting)
        for i in range(self.n_waiting):
            self.sums[row, self.features[i]] += self.shares[i] * odds[i]
        self.n_waiting = 0
