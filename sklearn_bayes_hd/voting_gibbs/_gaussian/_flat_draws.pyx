"""Drawing the coefficients that the other moves integrate out under a flat prior."""

cimport cython
from libc.math cimport sqrt

import numpy as np

from ..._numerics._random cimport normal
from ._loops cimport subtract
from ._state cimport DENSE, NOISE, State


@cython.final
cdef class FlatDraws:
    """See `Flat` and `DensePull`."""

    def __init__(self, State state, model):
        self.state = state
        self.estimate, self.slopes, self.noise_root = model.flat
        self.seen, self.unseen = model.dense_pull
        self.values = np.empty(self.estimate.shape[0])

    cdef void draw(self) noexcept nogil:
        """Set `values`, given the state. Its residuals must be fresh."""
        cdef Py_ssize_t i, j, n = self.values.shape[0]
        cdef double* values = &self.values[0]
        cdef double part
        cdef double noise = self.state.scales[NOISE], dense = self.state.scales[DENSE]
        self.values[:] = self.estimate
        for i in range(self.state.n_selected + self.state.n_forced):
            j = self.state.terms[i]
            subtract(values, self.state.coef[j], &self.slopes[j, 0], n)
        for j in range(self.state.n_features, self.state.n_columns):
            if self.state.is_included[j]:
                subtract(values, self.state.coef[j], &self.slopes[j, 0], n)
        for i in range(n):
            subtract(values, noise * normal(self.state.rng), &self.noise_root[i, 0], n)
        for i in range(self.unseen.shape[0]):
            subtract(values, dense * normal(self.state.rng), &self.unseen[i, 0], n)
        for i in range(self.seen.shape[0]):
            # u ~ N(dense sqrt(eigenvalue) precision residual, noise^2 precision)
            part = dense * sqrt(self.state.eigenvalues[i])
            part *= self.state.weighted_residuals[i]
            part += noise * sqrt(self.state.precisions[i]) * normal(self.state.rng)
            subtract(values, dense * part, &self.seen[i, 0], n)
