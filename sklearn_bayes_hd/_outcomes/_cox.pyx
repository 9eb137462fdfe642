"""Cox's partial likelihood, as a Poisson one given a draw of the baseline hazard.

An increment h_k at each event time, with the prior 1 / h_k, integrates out to the
partial likelihood. Given the increments the rows are independent, and the log of a
row's cumulative baseline hazard is its offset.

Where events are tied, h_k lasts until the last of them, and the others happen at any
time within it. That integrates out to the sum over their orders.
"""

cimport cython
from libc.math cimport INFINITY, exp, expm1, log, log1p
from libc.stdint cimport uint8_t
from numpy.random cimport bitgen_t

from .._numerics._lanes cimport padded
from .._numerics._random cimport gamma
from ._likelihood cimport Likelihood, Summands
from ._ties cimport Tie, draw_last_event

import numpy as np

# The most that a tied row's score counts as lying from the log of the survivors' sum.
cdef double WIDEST_RANGE = 300


cdef extern from * nogil:
    """
    #include "_numerics/_lanes.h"

    /* Sums of w (event (x + 1) - exp(x)). A tied event adds c log((exp(y) - 1) / y),
       where y = share exp(x), and c is w, less 1 for the last of its tie. Beyond the
       limit a term is flat or too low to be accepted, and its slopes stay finite. */
    BHD_INLINE double bhd_poisson_sums(
        const double *predictors, const float *events, const float *w, const float *d,
        double u, ptrdiff_t n, double *sums, float *__restrict slopes,
        float *__restrict bends, int is_line, int has_ties
    ) {
        double value[BHD_LANES] = {0}, slope[BHD_LANES] = {0}, bend[BHD_LANES] = {0};
        for (ptrdiff_t i = 0; i < n; i += BHD_LANES) BHD_EACH_LANE(k) {
            double change = is_line ? d[i + k] : 1;
            double x = is_line ? predictors[i + k] + u * change : predictors[i + k];
            x = x < 50 ? x : 50;
            double hazard = bhd_exp(x > -80 ? x : -80), weight = w[i + k];
            double event = events[i + k], mean = weight * hazard;
            double seen = weight * (!has_ties ? event : event != 0 ? 1.0 : 0.0);
            double own = seen * (x + 1) - mean, first = seen - mean, second = mean;
            if (has_ties) {
                double share = fabs(event) - 1, c = seen - (event < 0 ? 1.0 : 0.0);
                double y = share * hazard > 1e-30 ? share * hazard : 1e-30;
                double rest = bhd_exp(y < 700 ? -y : -700);
                double chance = y > 1e-5 ? (1 - rest) / y : 1 - y / 2;
                double q = rest / chance;
                mean = (weight - c * share) * hazard;
                own = seen * (x + 1) - mean + c * bhd_log(chance);
                first = seen - mean + c * (q - 1);
                second = mean + c * q * (q + y - 1);
            }
            value[k] += own;
            slope[k] += change * first;
            bend[k] += change * change * second;
            if (!is_line) slopes[i + k] = first, bends[i + k] = second;
        }
        sums[0] = bhd_add_lanes(slope), sums[1] = bhd_add_lanes(bend);
        return bhd_add_lanes(value);
    }

    BHD_DISPATCH static double bhd_poisson_line(
        const double *x, const float *events, const float *w, const float *d, double u,
        ptrdiff_t n, double *sums, int has_ties
    ) {
        return has_ties
            ? bhd_poisson_sums(x, events, w, d, u, n, sums, NULL, NULL, 1, 1)
            : bhd_poisson_sums(x, events, w, d, u, n, sums, NULL, NULL, 1, 0);
    }

    BHD_DISPATCH static double bhd_poisson_rows(
        const double *x, const float *events, const float *w, float *__restrict slopes,
        float *__restrict bends, ptrdiff_t n, double *sums, int has_ties
    ) {
        return has_ties
            ? bhd_poisson_sums(x, events, w, NULL, 0, n, sums, slopes, bends, 0, 1)
            : bhd_poisson_sums(x, events, w, NULL, 0, n, sums, slopes, bends, 0, 0);
    }
    """
    double poisson_line "bhd_poisson_line"(
        const double* predictors, const float* events, const float* weights,
        const float* changes, double u, Py_ssize_t n, double* sums, bint has_ties,
    ) noexcept
    double poisson_rows "bhd_poisson_rows"(
        const double* predictors, const float* events, const float* weights,
        float* slopes, float* curvatures, Py_ssize_t n, double* sums, bint has_ties,
    ) noexcept


@cython.final
cdef class Cox(Likelihood):
    """A response is 1 for an event. `RiskSets` explains `passed` and the ties.

    A tied event's response is 1 plus h_k's share of its cumulative hazard, with a minus
    sign if it is the last of its tie.
    """

    cdef const Py_ssize_t[::1] passed, latest_first, tied_rows, tie_bounds
    # By event time: its tie or else -1, its events' weight, and if it opens a stratum
    cdef const Py_ssize_t[::1] tie_at
    cdef const double[::1] n_events, tied_weights
    cdef const uint8_t[::1] is_first
    cdef bint has_ties
    # By `passed`. The sums are of weight exp(score) at risk, without any tied events.
    cdef double[::1] log_sums, log_hazards
    # By tie: log h_k, and that plus its entry of `log_sums`
    cdef double[::1] log_increments, log_totals
    cdef double[::1] ratios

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
        self.is_first = risk_sets.is_first.view(np.uint8)
        is_tied = risk_sets.is_tied
        self.has_ties = is_tied.any()
        self.tie_at = np.where(is_tied, np.cumsum(is_tied, dtype=np.intp) - 1, -1)
        self.tied_rows, self.tie_bounds = risk_sets.tied_rows, risk_sets.tie_bounds
        self.tied_weights = seen[risk_sets.tied_rows].astype(float)
        self.ratios = np.empty(len(risk_sets.tied_rows))
        self.log_increments, self.log_totals = np.zeros((2, is_tied.sum()))

    cdef double along_line(
        self, const Summands* summands, const float* changes, double u,
        double* derivatives,
    ) noexcept nogil:
        cdef double unused[2]
        return poisson_line(
            summands.predictors, summands.responses, summands.weights, changes, u,
            padded(summands.n), derivatives if derivatives else &unused[0],
            self.has_ties,
        )

    cdef double by_row(
        self, float* slopes, float* curvatures, double* total_curvature
    ) noexcept nogil:
        cdef double sums[2]
        cdef double value = poisson_rows(
            &self.predictors[0], &self.responses[0], self.summands.weights, slopes,
            curvatures, self.n_padded, sums, self.has_ties,
        )
        total_curvature[0] = sums[1]
        return value

    cdef void draw_offsets(self, bitgen_t* rng) noexcept nogil:
        cdef Py_ssize_t i, j, k, last = 0
        cdef double increment, total = -INFINITY
        cdef Tie tie
        self._sum_risks(1)
        for k in range(self.n_events.shape[0]):
            j = self.tie_at[k]
            if self.is_first[k]:
                total = -INFINITY
            if j < 0:
                # h_k ~ Gamma(its events) / sum(weight exp(score)) over the rows at risk
                increment = log(max(gamma(rng, self.n_events[k]), 1e-300))
            else:
                tie = self._tie(k, 1)
                increment = log(draw_last_event(rng, &tie, &last))
            increment -= self.log_sums[k + 1]
            total = max(total, increment) + log1p(exp(-abs(total - increment)))
            self.log_hazards[k + 1] = total
            if j >= 0:
                self.log_increments[j] = increment
                for i in range(self.tie_bounds[j], self.tie_bounds[j + 1]):
                    self.responses[self.tied_rows[i]] = 1 + exp(increment - total)
                self.responses[self.tied_rows[self.tie_bounds[j] + last]] *= -1
        for i in range(self.n_rows):
            self.offsets[i] = self.log_hazards[self.passed[i]]

    cdef double total(self, double factor) noexcept nogil:
        """Return the partial log-likelihood, given each tie's survivors' hazard."""
        cdef Py_ssize_t j, k
        if not self.has_ties:
            return self._sum_risks(factor)
        cdef double result = self._sum_risks(1)
        for k in range(self.n_events.shape[0]):
            if (j := self.tie_at[k]) >= 0:
                self.log_totals[j] = self.log_increments[j] + self.log_sums[k + 1]
        if factor != 1:
            result = self._sum_risks(factor)
        for k in range(self.n_events.shape[0]):
            if self.tie_at[k] >= 0:
                result += self._log_density_of_tie(k, factor)
        return result

    cdef double _log_density_of_tie(self, Py_ssize_t k, double factor) noexcept nogil:
        cdef Tie tie = self._tie(k, factor)
        cdef Py_ssize_t i, start = self.tie_bounds[self.tie_at[k]]
        cdef double y, t = exp(self.log_totals[self.tie_at[k]])
        cdef double result = -t
        cdef bint is_last
        for i in range(tie.n):
            y = max(tie.ratios[i] * t, 1e-300)
            is_last = self.responses[self.tied_rows[start + i]] < 0
            # The last has the density y exp(-y), and the others the chance 1 - exp(-y).
            result += (tie.weights[i] - is_last) * log(-expm1(-y))
            if is_last:
                result += log(y) - y
        return result

    cdef Tie _tie(self, Py_ssize_t k, double factor) noexcept nogil:
        cdef Py_ssize_t i, j = self.tie_at[k]
        cdef Py_ssize_t start = self.tie_bounds[j], stop = self.tie_bounds[j + 1]
        cdef double gap
        for i in range(start, stop):
            gap = factor * self.scores[0, self.tied_rows[i]] - self.log_sums[k + 1]
            self.ratios[i] = exp(max(gap, -WIDEST_RANGE))
        return Tie(stop - start, &self.ratios[start], &self.tied_weights[start])

    cdef double _sum_risks(self, double factor) noexcept nogil:
        """Set `log_sums`, and return the log-likelihood of the untied events."""
        cdef Py_ssize_t i, k, place = 0
        cdef double score, top = -INFINITY, at_risk = 0, result = 0, log_survivors = 0
        cdef bint is_tied, has_met_event
        for k in range(self.n_events.shape[0], 0, -1):
            is_tied, has_met_event = self.tie_at[k - 1] >= 0, False
            while place < self.n_rows and self.passed[self.latest_first[place]] == k:
                i, place = self.latest_first[place], place + 1
                if is_tied and not has_met_event and self.responses[i] != 0:
                    log_survivors, has_met_event = top + log(at_risk), True
                score = factor * self.scores[0, i]
                if score > top:
                    at_risk, top = at_risk * exp(top - score), score
                at_risk += self.weights[i] * exp(score - top)
                if not is_tied:
                    result += self.weights[i] * self.responses[i] * score
            if is_tied:  # There may be no survivors.
                self.log_sums[k] = max(log_survivors, top - WIDEST_RANGE)
            else:
                self.log_sums[k] = top + log(at_risk)
                result -= self.n_events[k - 1] * self.log_sums[k]
            if self.is_first[k - 1]:
                top, at_risk = -INFINITY, 0
        return result
