"""What every move reads and writes: the subset, coefficients, scales and residuals."""

cimport cython
from libc.stdint cimport int32_t

import numpy as np

from ..._mcmc._random cimport bitgen_of, uniform
from ._rotated cimport RotatedColumns


@cython.final
cdef class State:
    """The moves write to the arrays of `position` and to `moves`."""

    def __init__(self, model, position, moves, bit_generator):
        self.bit_generator, self.rng = bit_generator, bitgen_of(bit_generator)
        self.columns = RotatedColumns(model.rows)
        self.outcomes, self.eigenvalues = model.rows.outcomes, model.rows.eigenvalues
        self.size_log_odds, self.feature_log_odds = model.subset_prior
        self.n_candidates, self.n_columns = model.n_candidates, len(position.coef)
        self.n_forced = self.n_columns - self.n_candidates
        self.is_included = position.is_included.view(np.uint8)
        self.n_selected = position.is_included.sum() - self.n_forced
        self.coef, self.scales, self.moves = position.coef, position.scales, moves
        self.residuals, self.precisions, self.weighted_residuals = np.zeros(
            (3, max(self.columns.n_padded, 1))
        )
        self.regression.weights = &self.precisions[0]
        self.regression.residuals = &self.weighted_residuals[0]

    cdef void refresh_residuals(self) noexcept nogil:
        """Compute y - Z w anew, so that a reopened chain has the same rounding."""
        cdef Py_ssize_t i, j
        for i in range(self.columns.n_rows):
            self.residuals[i] = self.outcomes[i]
        for j in range(self.n_columns):
            if self.coef[j] != 0:
                self.columns.add(j, -self.coef[j], &self.residuals[0])
        self.weigh_residuals()

    cdef void refresh_precisions(self) noexcept nogil:
        """Set each row's precision to 1 / (noise^2 + dense^2 eigenvalue)."""
        cdef double noise = self.scales[NOISE] ** 2, dense = self.scales[DENSE] ** 2
        cdef double total = 0
        cdef Py_ssize_t i, n_rotated = self.eigenvalues.shape[0]
        for i in range(n_rotated):
            self.precisions[i] = 1 / (noise + dense * self.eigenvalues[i])
            total += self.precisions[i]
        for i in range(n_rotated, self.columns.n_rows):
            self.precisions[i] = 1 / noise
        self.regression.total_weight = total + (self.columns.n_rows - n_rotated) / noise

    cdef void weigh_residuals(self) noexcept nogil:
        cdef Py_ssize_t i
        cdef double* weighted = &self.weighted_residuals[0]
        cdef const double* precisions = &self.precisions[0]
        cdef const double* residuals = &self.residuals[0]
        for i in range(self.columns.n_rows):
            weighted[i] = precisions[i] * residuals[i]
        # Only sparse columns have a shift to multiply this, and their rows are centred.
        self.regression.total_residual = 0

    cdef void set_coef(self, Py_ssize_t j, double value) noexcept nogil:
        self.columns.add(j, self.coef[j] - value, &self.residuals[0])
        self.coef[j] = value
        self.weigh_residuals()

    cdef void set_included(self, Py_ssize_t j, bint is_included) noexcept nogil:
        self.n_selected += is_included - self.is_included[j]
        self.is_included[j] = is_included

    cdef bint count(self, int move, bint is_accepted) noexcept nogil:
        self.moves[move, 0] += is_accepted
        self.moves[move, 1] += 1
        return is_accepted

    cdef Py_ssize_t draw_working_set(
        self, const double* rates, int32_t* out
    ) noexcept nogil:
        """List the included columns, and each other at its rate; count them.

        Given the list, the posterior is restricted to it and each included column's
        prior odds are divided by its rate (Jankowiak 2023).
        """
        cdef Py_ssize_t j, count = 0
        for j in range(self.n_columns):
            out[count] = <int32_t>j
            count += self.is_included[j] | (uniform(self.rng) < rates[j])
        return count
