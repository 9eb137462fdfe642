"""A random intercept for each cohort, whose standard deviation is learned."""

cimport cython
from libc.math cimport INFINITY, M_PI, cos, log, sin, sqrt
from numpy.random cimport bitgen_t

from ..._numerics._lanes cimport LANES
from ..._numerics._random cimport normal, uniform
from ..._outcomes._likelihood cimport Likelihood, Summands

import numpy as np

# The standard deviation is one of these, which are equally likely a priori.
SDS = np.geomspace(0.1, 4, 24)
cdef int MOST_SHRINKINGS = 50


@cython.final
cdef class CohortIntercepts:
    """Updates `values` in place. `cohorts` is -1 for a row that has no intercept."""

    def __init__(self, Likelihood likelihood, cohorts, values):
        self.likelihood, self.values, self.sds = likelihood, values, SDS
        sizes = np.bincount(cohorts + 1, minlength=values.shape[1] + 1)[1:]
        starts = np.cumsum(np.append([0], sizes + -sizes % LANES))
        length = starts.max() + 1  # A spare entry gives empty arrays an address.
        rows, ones = np.zeros(length, np.intp), np.zeros(length, np.float32)
        for cohort, (start, size) in enumerate(zip(starts, sizes)):
            rows[start : start + size] = np.flatnonzero(cohorts == cohort)
            ones[start : start + size] = 1
        self.rows, self.starts, self.sizes, self.ones = rows, starts, sizes, ones
        self.shares = sizes / len(cohorts)
        self.predictors = np.full(len(ones), likelihood.padding_predictor)
        self.responses = np.full(len(ones), likelihood.padding_response, np.float32)
        is_weighted = likelihood.summands.weights != NULL
        self.weights = ones * np.take(likelihood.weights, rows) if is_weighted else ones

    cdef void add_to(self, Py_ssize_t k, double* scores) noexcept nogil:
        cdef Py_ssize_t c, i
        for c in range(self.sizes.shape[0]):
            for i in range(self.starts[c], self.starts[c] + self.sizes[c]):
                scores[self.rows[i]] += self.values[k, c]

    cdef double mean(self, Py_ssize_t k) noexcept nogil:
        """Return the mean intercept of the rows."""
        cdef Py_ssize_t c
        cdef double total = 0
        for c in range(self.sizes.shape[0]):
            total += self.shares[c] * self.values[k, c]
        return total

    cdef double squares(self) noexcept nogil:
        cdef Py_ssize_t k, c
        cdef double total = 0
        for k in range(self.values.shape[0]):
            for c in range(self.values.shape[1]):
                total += self.values[k, c] ** 2
        return total

    cdef void rescale(self, double factor) noexcept nogil:
        cdef Py_ssize_t k, c
        for k in range(self.values.shape[0]):
            for c in range(self.values.shape[1]):
                self.values[k, c] *= factor

    cdef void draw_precision(self, bitgen_t* rng) noexcept nogil:
        cdef Py_ssize_t i, n_values = self.values.shape[0] * self.values.shape[1]
        cdef double sd, score, best = -INFINITY, squares = self.squares()
        for i in range(self.sds.shape[0] if n_values else 0):
            sd = self.sds[i]
            # The largest log density plus a Gumbel variate is a draw.
            score = -n_values * log(sd) - squares / (2 * sd * sd)
            score -= log(-log(uniform(rng)))
            if score > best:
                best, self.precision = score, 1 / (sd * sd)

    cdef void draw(self, bitgen_t* rng, Py_ssize_t k) noexcept nogil:
        """Take an elliptical slice step in each intercept of the open predictor."""
        cdef Py_ssize_t c, i, start
        cdef Summands own
        cdef double value, other, level, angle, low, high, change
        for c in range(self.sizes.shape[0]):
            start, value = self.starts[c], self.values[k, c]
            for i in range(start, start + self.sizes[c]):
                self.predictors[i] = self.likelihood.predictors[self.rows[i]]
                self.responses[i] = self.likelihood.responses[self.rows[i]]
            own = Summands(
                self.sizes[c], &self.predictors[start], &self.responses[start],
                &self.weights[start],
            )
            level = self.likelihood.along_line(&own, &self.ones[start], 0, NULL)
            level += log(uniform(rng))
            other, angle = normal(rng) / sqrt(self.precision), 2 * M_PI * uniform(rng)
            low, high = angle - 2 * M_PI, angle
            for _ in range(MOST_SHRINKINGS):
                change = value * (cos(angle) - 1) + other * sin(angle)
                if level <= self.likelihood.along_line(
                    &own, &self.ones[start], change, NULL
                ):
                    self.values[k, c] += change
                    for i in range(start, start + self.sizes[c]):
                        self.likelihood.predictors[self.rows[i]] += change
                    break
                low, high = (angle, high) if angle < 0 else (low, angle)
                angle = low + (high - low) * uniform(rng)
