"""What the reversible-jump sampler asks of a likelihood."""

from libc.math cimport NAN
from numpy.random cimport bitgen_t

from .._numerics._lanes cimport padded

import numpy as np


cdef class Likelihood:
    """A sum over rows, of a weight times a `summand` that is concave and at most 0.

    A subclass must define `summand`, or else the two loops that call it. The sampler
    writes the model's `scores`, by output and row. Where there are several outputs,
    only their differences may matter.
    """

    def __init__(self, responses, weights, Py_ssize_t n_outputs=1):
        self.n_rows, self.n_padded = len(responses), padded(len(responses))
        padding = (0, self.n_padded - self.n_rows)
        self.scores = np.zeros((n_outputs, self.n_padded))
        self.offsets = np.zeros(self.n_padded)
        self.predictors = np.full(self.n_padded, self.padding_predictor)
        self.responses = np.pad(
            np.float32(responses), padding, constant_values=self.padding_response
        )
        self.summands = Summands(
            self.n_rows, &self.predictors[0], &self.responses[0], NULL
        )
        if weights is not None:
            self.weights = np.pad(np.float32(weights), padding)
            self.summands.weights = &self.weights[0]

    cdef double summand(
        self, double predictor, double response, double* derivatives
    ) noexcept nogil:
        """Return a row's log-likelihood; write its slope, and minus its second."""
        return NAN

    cdef double along_line(
        self, const Summands* summands, const float* changes, double u,
        double* derivatives,
    ) noexcept nogil:
        """Return the sum at predictors + u changes; write its derivatives in u.

        `derivatives` may be NULL.
        """
        cdef double own[2]
        cdef double weight, value = 0, slope = 0, curvature = 0
        cdef Py_ssize_t i
        for i in range(summands.n):
            weight = summands.weights[i] if summands.weights else 1
            value += weight * self.summand(
                summands.predictors[i] + u * changes[i], summands.responses[i], own
            )
            slope += weight * own[0] * changes[i]
            curvature += weight * own[1] * changes[i] * changes[i]
        if derivatives:
            derivatives[0], derivatives[1] = slope, curvature
        return value

    cdef double by_row(
        self, float* slopes, float* curvatures, double* total_curvature
    ) noexcept nogil:
        """Return the sum over all rows, and write each one's weighted derivatives."""
        cdef double own[2]
        cdef double weight, value = 0
        cdef Py_ssize_t i
        total_curvature[0] = 0
        for i in range(self.n_rows):
            weight = self.summands.weights[i] if self.summands.weights else 1
            value += weight * self.summand(self.predictors[i], self.responses[i], own)
            slopes[i], curvatures[i] = weight * own[0], weight * own[1]
            total_curvature[0] += curvatures[i]
        return value

    cdef bint normal_form(
        self, bitgen_t* rng, float* slopes, float* curvatures
    ) noexcept nogil:
        """Write the derivatives of a parabola for each row. Tell whether it is exact.

        It may be so given some latent variables, which this then draws.
        """
        cdef double total_curvature
        self.by_row(slopes, curvatures, &total_curvature)
        return False

    cdef void draw_offsets(self, bitgen_t* rng) noexcept nogil:
        """Draw whatever makes the rows independent. `total` integrates it out."""

    cdef void open(self, Py_ssize_t output) noexcept nogil:
        """Set `summands` for one output, given the others, each in its turn."""
        cdef Py_ssize_t i
        for i in range(self.n_rows):
            self.predictors[i] = self.scores[output, i] + self.offsets[i]

    cdef void close(self, Py_ssize_t output) noexcept nogil:
        """Carry what has become of the predictors over to the scores."""
        cdef Py_ssize_t i
        for i in range(self.n_rows):
            self.scores[output, i] = self.predictors[i] - self.offsets[i]

    cdef double total(self, double factor) noexcept nogil:
        """Return the log-likelihood with every score multiplied by `factor`."""
        cdef Py_ssize_t i
        for i in range(self.n_rows):
            self.predictors[i] = factor * self.scores[0, i] + self.offsets[i]
        return self.along_line(&self.summands, self.summands.responses, 0, NULL)
