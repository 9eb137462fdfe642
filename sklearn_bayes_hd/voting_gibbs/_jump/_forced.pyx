"""The prior precision of each forced column, which its predictors share."""

cimport cython
from libc.math cimport INFINITY, log
from numpy.random cimport bitgen_t

from ..._numerics._random cimport exponential, gamma

import numpy as np


@cython.final
cdef class ForcedPrior:
    """A normal prior, times Student's if its scale is learnt: see `Scales`.

    A t variate with scale c and v degrees of freedom is normal, with a precision from
    Gamma(v / 2, v c^2 / 2).
    """

    def __init__(self, model):
        self.squares = np.zeros(model.n_fixed - 1)
        self.least_precisions = np.ones(model.n_fixed - 1) * model.scales.forced**-2
        # A spare entry gives the array an address when no column is forced.
        self.precisions = np.append(self.least_precisions, [0.0])
        self.degrees = np.ones(model.n_fixed - 1) * model.scales.degrees
        self.n_predictors = model.n_predictors
        self.scales = model.scales.student_scales
        self.is_learnt = self.scales is not None and model.n_fixed > 1

    cdef void draw(self, bitgen_t* rng) noexcept nogil:
        """Draw the scales and then the precisions, given `squares` alone."""
        cdef Py_ssize_t j, row = self._draw_scales(rng)
        cdef double shape, rate
        for j in range(self.squares.shape[0]):
            shape, rate = self._gamma_of(row, j)
            self.precisions[j] = gamma(rng, shape) / rate
            self.precisions[j] += self.least_precisions[j]

    cdef Py_ssize_t _draw_scales(self, bitgen_t* rng) noexcept nogil:
        cdef Py_ssize_t row, j, chosen = 0
        cdef double shape, rate, key, best = -INFINITY
        for row in range(self.scales.shape[0]):
            # The largest log density plus a Gumbel variate is a draw.
            key = -log(exponential(rng))
            for j in range(self.squares.shape[0]):
                shape, rate = self._gamma_of(row, j)
                # A column's coefficients have the density c^v / rate^shape.
                key += self.degrees[j] * log(self.scales[row, j]) - shape * log(rate)
            if key > best:
                best, chosen = key, row
        return chosen

    cdef (double, double) _gamma_of(self, Py_ssize_t row, Py_ssize_t j) noexcept nogil:
        """Return the shape and rate of a precision, given its column's coefficients."""
        cdef double rate = self.degrees[j] * self.scales[row, j] ** 2 + self.squares[j]
        return (self.degrees[j] + self.n_predictors) / 2, rate / 2
