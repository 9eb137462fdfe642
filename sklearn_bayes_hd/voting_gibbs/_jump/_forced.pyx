"""The prior precision of each forced column, which its predictors share."""

cimport cython
from libc.math cimport INFINITY, log
from numpy.random cimport bitgen_t

from ..._numerics._random cimport exponential, gamma

import numpy as np


@cython.final
cdef class ForcedPrior:
    """A normal prior, times a Cauchy one if its scale is learnt: see `Scales`.

    A Cauchy variate of scale c is normal, with a precision from Gamma(1 / 2, c^2 / 2).
    """

    def __init__(self, model):
        self.squares = np.zeros(model.n_fixed - 1)
        self.least_precisions = np.ones(model.n_fixed - 1) * model.scales.forced**-2
        # A spare entry gives the array an address when no column is forced.
        self.precisions = np.append(self.least_precisions, [0.0])
        self.shape = (1 + model.n_predictors) / 2
        self.scales = model.scales.cauchy
        self.is_learnt = model.scales.cauchy is not None and model.n_fixed > 1

    cdef void draw(self, bitgen_t* rng) noexcept nogil:
        """Draw the Cauchy scales and then the precisions, given `squares` alone."""
        cdef Py_ssize_t j, row = self._draw_scales(rng)
        cdef double rate
        for j in range(self.squares.shape[0]):
            rate = (self.scales[row, j] ** 2 + self.squares[j]) / 2
            self.precisions[j] = gamma(rng, self.shape) / rate
            self.precisions[j] += self.least_precisions[j]

    cdef Py_ssize_t _draw_scales(self, bitgen_t* rng) noexcept nogil:
        cdef Py_ssize_t row, j, chosen = 0
        cdef double scale, key, best = -INFINITY
        for row in range(self.scales.shape[0]):
            # The largest log density plus a Gumbel variate is a draw.
            key = -log(exponential(rng))
            for j in range(self.squares.shape[0]):
                # K coefficients have the density c / (c^2 + squares)^((1 + K) / 2).
                scale = self.scales[row, j]
                key += log(scale) - self.shape * log(scale * scale + self.squares[j])
            if key > best:
                best, chosen = key, row
        return chosen
