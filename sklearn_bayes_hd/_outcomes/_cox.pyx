"""Cox's partial likelihood, as a Poisson one given a draw of the baseline hazard.

An increment h_k at each event time, with the prior 1 / h_k, integrates out to the
partial likelihood with Breslow's ties. Given the increments the rows are independent,
and the log of a row's cumulative baseline hazard is its offset.
"""

cimport cython
from libc.math cimport INFINITY, exp, log, log1p
from numpy.random cimport bitgen_t

from .._numerics._lanes cimport padded
from .._numerics._random cimport gamma
from ._likelihood cimport Likelihood, Summands

import numpy as np


cdef extern from * nogil:
    """
    #include "_numerics/_lanes.h"

    /* Sums of w (event (x + 1) - exp(x)), whose greatest value is 0. Beyond the limit a
       term is too low to be accepted, and its derivatives stay finite as floats. */
    BHD_INLINE double bhd_poisson_sums(
        const double *predictors, const float *events, const float *w, const float *d,
        double u, ptrdiff_t n, double *sums, float *__restrict slopes,
        float *__restrict bends, int is_line
    ) {
        double value[BHD_LANES] = {0}, slope[BHD_LANES] = {0}, bend[BHD_LANES] = {0};
        for (ptrdiff_t i = 0; i < n; i += BHD_LANES) BHD_EACH_LANE(k) {
            double change = is_line ? d[i + k] : 1;
            double x = is_line ? predictors[i + k] + u * change : predictors[i + k];
            x = x < 50 ? x : 50;
            double mean = w[i + k] * bhd_exp(x > -80 ? x : -80);
            double seen = w[i + k] * events[i + k];
            value[k] += seen * (x + 1) - mean;
            slope[k] += change * (seen - mean);
            bend[k] += change * change * mean;
            if (!is_line) slopes[i + k] = seen - mean, bends[i + k] = mean;
        }
        sums[0] = bhd_add_lanes(slope), sums[1] = bhd_add_lanes(bend);
        return bhd_add_lanes(value);
    }

    BHD_DISPATCH static double bhd_poisson_line(
        const double *x, const float *events, const float *w, const float *d, double u,
        ptrdiff_t n, double *sums
    ) { return bhd_poisson_sums(x, events, w, d, u, n, sums, NULL, NULL, 1); }

    BHD_DISPATCH static double bhd_poisson_rows(
        const double *x, const float *events, const float *w, float *__restrict slopes,
        float *__restrict bends, ptrdiff_t n, double *sums
    ) { return bhd_poisson_sums(x, events, w, NULL, 0, n, sums, slopes, bends, 0); }
    """
    double poisson_line "bhd_poisson_line"(
        const double* predictors, const float* events, const float* weights,
        const float* changes, double u, Py_ssize_t n, double* sums,
    ) noexcept
    double poisson_rows "bhd_poisson_rows"(
        const double* predictors, const float* events, const float* weights,
        float* slopes, float* curvatures, Py_ssize_t n, double* sums,
    ) noexcept


@cython.final
cdef class Cox(Likelihood):
    """A response is 1 for an event. `RiskSets` explains `passed`."""

    cdef const Py_ssize_t[::1] passed, latest_first
    cdef const double[::1] n_events
    cdef double[::1] log_sums, log_hazards

    def __init__(self, risk_sets):
        # A row that leaves before the first event says nothing, and has no offset.
        counted = risk_sets.weights * (risk_sets.passed > 0)
        super().__init__(risk_sets.event, counted)
        self.is_blind_to_intercepts = True
        # These sum the weights as they are stored, so that a constant cancels exactly.
        seen = np.asarray(self.weights)[:self.n_rows] * risk_sets.event
        self.passed = risk_sets.passed
        self.n_events = np.bincount(risk_sets.passed, seen)[1:]
        self.latest_first = risk_sets.latest_first
        self.log_sums, self.log_hazards = np.zeros((2, len(risk_sets.times) + 1))

    cdef double along_line(
        self, const Summands* summands, const float* changes, double u,
        double* derivatives,
    ) noexcept nogil:
        cdef double unused[2]
        return poisson_line(
            summands.predictors, summands.responses, summands.weights, changes, u,
            padded(summands.n), derivatives if derivatives else &unused[0],
        )

    cdef double by_row(
        self, float* slopes, float* curvatures, double* total_curvature
    ) noexcept nogil:
        cdef double sums[2]
        cdef double value = poisson_rows(
            &self.predictors[0], &self.responses[0], self.summands.weights, slopes,
            curvatures, self.n_padded, sums,
        )
        total_curvature[0] = sums[1]
        return value

    cdef void draw_offsets(self, bitgen_t* rng) noexcept nogil:
        cdef Py_ssize_t i, k
        cdef double increment, total = -INFINITY
        self.total(1)
        for k in range(self.n_events.shape[0]):
            # h_k ~ Gamma(its events) / sum(weight exp(score)) over the rows at risk
            increment = log(max(gamma(rng, self.n_events[k]), 1e-300))
            increment -= self.log_sums[k + 1]
            total = max(total, increment) + log1p(exp(-abs(total - increment)))
            self.log_hazards[k + 1] = total
        for i in range(self.n_rows):
            self.offsets[i] = self.log_hazards[self.passed[i]]

    cdef double total(self, double factor) noexcept nogil:
        """Return the partial log-likelihood, and set `log_sums` by `passed`."""
        cdef Py_ssize_t i, k, place = 0
        cdef double score, top = -INFINITY, at_risk = 0, result = 0
        for k in range(self.n_events.shape[0], 0, -1):
            while place < self.n_rows and self.passed[self.latest_first[place]] == k:
                i, place = self.latest_first[place], place + 1
                score = factor * self.scores[0, i]
                if score > top:
                    at_risk, top = at_risk * exp(top - score), score
                at_risk += self.weights[i] * exp(score - top)
                result += self.weights[i] * self.responses[i] * score
            self.log_sums[k] = top + log(at_risk)
            result -= self.n_events[k - 1] * self.log_sums[k]
        return result
