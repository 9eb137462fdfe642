"""The softmax likelihood. Given the other classes, each one's is logistic."""

cimport cython
from numpy.random cimport bitgen_t

from .._numerics._lanes cimport padded
from .._numerics._softmax cimport begin_sweep, complete_rivals, log_add_exp
from .._numerics._vector_math cimport exp_in_place, log_in_place
from ._likelihood cimport Likelihood, Summands
from ._polya_gamma cimport polya_gamma

import numpy as np


cdef extern from "_outcomes/_logistic_loops.h" nogil:
    double logistic_line "bhd_logistic_line"(
        const double* predictors, const float* signs, const float* weights,
        const float* changes, double u, Py_ssize_t n, double* derivatives,
    ) noexcept
    double logistic_rows "bhd_logistic_rows"(
        const double* predictors, const float* signs, const float* weights,
        float* slopes, float* curvatures, Py_ssize_t n, double* total_curvature,
    ) noexcept


def losses_of_leads(double[:, ::1] leads):
    """Overwrite row 0 with log(1 + sum of exp(leads) down each column)."""
    cdef Py_ssize_t k, i, n = leads.shape[1]
    with nogil:
        exp_in_place(&leads[0, 0], leads.shape[0] * n)
        for k in range(1, leads.shape[0]):
            for i in range(n):
                leads[0, i] += leads[k, i]
        for i in range(n):
            leads[0, i] = min(1 + leads[0, i], 1e300)
        log_in_place(&leads[0, 0], n)


@cython.final
cdef class Logistic(Likelihood):
    """A response is 1 in the open class and -1 in another, whose logits offset it."""

    cdef const Py_ssize_t[::1] labels
    cdef double[:, ::1] rivals
    cdef double[::1] sums
    cdef bint has_rivals

    def __init__(self, labels, weights, Py_ssize_t n_classes, Py_ssize_t n_predictors):
        self.padding_predictor, self.padding_response = 1000, 1
        super().__init__(labels, weights, n_classes)
        self.labels, self.has_rivals = labels, n_predictors > 1
        self.is_blind_to_intercepts = self.has_rivals
        self.rivals, self.sums = np.zeros_like(self.scores), np.zeros(self.n_padded)

    cdef double along_line(
        self, const Summands* summands, const float* changes, double u,
        double* derivatives,
    ) noexcept nogil:
        return logistic_line(
            summands.predictors, summands.responses, summands.weights, changes, u,
            padded(summands.n), derivatives,
        )

    cdef double by_row(
        self, float* slopes, float* curvatures, double* total_curvature
    ) noexcept nogil:
        return logistic_rows(
            &self.predictors[0], &self.responses[0], self.summands.weights, slopes,
            curvatures, self.n_padded, total_curvature,
        )

    cdef bint normal_form(
        self, bitgen_t* rng, float* slopes, float* curvatures
    ) noexcept nogil:
        cdef Py_ssize_t i
        cdef double weight, omega
        for i in range(self.n_rows):
            # Given omega ~ PG(w, x), the log-likelihood is w sign x / 2 - omega x^2 / 2
            weight = self.summands.weights[i] if self.summands.weights else 1
            omega = polya_gamma(rng, weight, self.predictors[i])
            slopes[i] = 0.5 * weight * self.responses[i] - omega * self.predictors[i]
            curvatures[i] = omega
        return True

    cdef void open(self, Py_ssize_t output) noexcept nogil:
        cdef Py_ssize_t i, n = self.n_padded
        cdef double* logits = &self.scores[0, 0]
        cdef double* rivals = &self.rivals[0, 0]
        if self.has_rivals:
            if output == 0:
                begin_sweep(logits, rivals, &self.sums[0], self.scores.shape[0], n)
            complete_rivals(logits, rivals, &self.sums[0], output, n)
        for i in range(self.n_rows):
            self.responses[i] = 1 if self.labels[i] == output else -1
            self.offsets[i] = -self.rivals[output, i]
        Likelihood.open(self, output)

    cdef double total(self, double factor) noexcept nogil:
        cdef Py_ssize_t c, i
        cdef double own, total = 0
        for i in range(self.n_padded):
            self.sums[i] = factor * self.scores[0, i]
        for c in range(1, self.scores.shape[0]):
            log_add_exp(&self.sums[0], factor, &self.scores[c, 0], self.n_padded)
        for i in range(self.n_rows):
            own = factor * self.scores[self.labels[i], i] - self.sums[i]
            total += own * self.summands.weights[i] if self.summands.weights else own
        return total
