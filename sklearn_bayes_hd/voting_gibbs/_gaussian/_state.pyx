"""What every move reads and writes: the subset, coefficients, scales and residuals."""

cimport cython
from libc.stdint cimport int32_t, uint8_t
from libc.string cimport memset

import numpy as np

from ..._numerics._random cimport bitgen_of, exponential
from ._loops cimport subtract
from ._rotated cimport RotatedColumns


@cython.final
cdef class State:
    """The moves write to the arrays of `position` and to `moves`."""

    def __init__(self, model, position, moves, bit_generator):
        self.bit_generator, self.rng = bit_generator, bitgen_of(bit_generator)
        self.columns = RotatedColumns(model.rows)
        self.outcomes, self.eigenvalues = model.rows.outcomes, model.rows.eigenvalues
        self.n_candidates, self.n_features = model.n_candidates, model.n_features
        self.n_columns = model.n_columns
        self.n_forced = self.n_features - self.n_candidates
        self.size_log_odds, of_candidates = model.subset_prior
        self.shifted_log_odds, of_shifts = model.shift_prior
        self.column_log_odds = np.hstack(
            [of_candidates, np.zeros(self.n_forced), of_shifts]
        )
        self.shift_precisions = np.ones(len(of_shifts))
        self.mask = position.is_included.view(np.uint8)
        self.is_included = &self.mask[0] if self.n_columns else NULL
        self.n_selected = position.is_included[:self.n_candidates].sum()
        self.n_shifted = position.is_included[self.n_features:].sum()
        self.coef, self.scales, self.moves = position.coef, position.scales, moves
        self.working_set = np.arange(self.n_features + 1, dtype=np.int32)
        self.n_working = self.n_features
        self.terms = np.empty(self.n_features + 1, dtype=np.int32)
        by_row = np.zeros((5, max(self.columns.n_padded, 1)))
        self.targets, self.residuals, self.weighted_residuals = by_row[:3]
        self.precisions, self.column = by_row[3:]
        self.has_gram = model.gram is not None
        if self.has_gram:
            self.gram, self.cross = model.gram
            self.target_cross, self.gradient = np.empty((2, self.n_columns))
        self.regression.weights = &self.precisions[0]
        self.regression.residuals = &self.weighted_residuals[0]
        # These would multiply a design's `shift`, which is 0 here.
        self.regression.total_weight = self.regression.total_residual = 0

    cdef void refresh_targets(self) noexcept nogil:
        """Take the shifts off the outcomes, and then refresh the residuals."""
        cdef Py_ssize_t i, j
        for i in range(self.columns.n_rows):
            self.residuals[i] = self.outcomes[i]
        if self.has_gram:
            self.gradient[:] = self.cross
        for j in range(self.n_features, self.n_columns):
            if self.coef[j] != 0:
                self._subtract_column(j, self.coef[j])
        self.targets[:] = self.residuals
        if self.has_gram:
            self.target_cross[:] = self.gradient
        self.refresh_residuals()

    cdef void refresh_residuals(self) noexcept nogil:
        """Compute y - Z w anew, so that a reopened chain has the same rounding."""
        cdef Py_ssize_t i, size = 0
        cdef int32_t* terms = &self.terms[0]
        for i in range(self.n_working):
            terms[size] = self.working_set[i]
            size += self.is_included[terms[size]]
        self.residuals[:] = self.targets
        if self.has_gram:
            self.gradient[:] = self.target_cross
        for i in range(size):
            if self.coef[terms[i]] != 0:
                self._subtract_column(terms[i], self.coef[terms[i]])
        self.weigh_residuals()

    cdef void _subtract_column(self, Py_ssize_t j, double factor) noexcept nogil:
        self.columns.add(j, -factor, &self.residuals[0])
        if self.has_gram:
            subtract(&self.gradient[0], factor, &self.gram[j, 0], self.n_columns)

    cdef void refresh_precisions(self) noexcept nogil:
        """Set each row's precision to 1 / (noise^2 + dense^2 eigenvalue)."""
        cdef double noise = self.scales[NOISE] ** 2, dense = self.scales[DENSE] ** 2
        cdef Py_ssize_t i, n_rotated = self.eigenvalues.shape[0]
        for i in range(n_rotated):
            self.precisions[i] = 1 / (noise + dense * self.eigenvalues[i])
        for i in range(n_rotated, self.columns.n_rows):
            self.precisions[i] = 1 / noise

    cdef void weigh_residuals(self) noexcept nogil:
        cdef Py_ssize_t i
        cdef double* weighted = &self.weighted_residuals[0]
        cdef const double* precisions = &self.precisions[0]
        cdef const double* residuals = &self.residuals[0]
        for i in range(self.columns.n_rows):
            weighted[i] = precisions[i] * residuals[i]

    cdef (double, double) products(self, Py_ssize_t j) noexcept nogil:
        """Return z' D z and z' D residuals, for column j as z and D the precisions."""
        if not self.has_gram:
            return self.columns.products(j, &self.regression)
        cdef double precision = self.precisions[0]
        return precision * self.gram[j, j], precision * self.gradient[j]

    cdef void inner_products(
        self, Py_ssize_t j, const int32_t* others, Py_ssize_t count, double* out
    ) noexcept nogil:
        """Write z' D z_j, for each of the other columns as z."""
        cdef Py_ssize_t i
        cdef double* column = &self.column[0]
        if self.has_gram:
            for i in range(count):
                out[i] = self.precisions[0] * self.gram[j, others[i]]
            return
        memset(column, 0, self.column.shape[0] * sizeof(double))
        self.columns.add(j, 1, column)
        for i in range(self.column.shape[0]):
            column[i] *= self.precisions[i]
        self.columns.dots(others, count, column, out)

    cdef double prior_precision(self, Py_ssize_t j) noexcept nogil:
        if j < self.n_features:
            return 1 / self.scales[COEF if j < self.n_candidates else FORCED] ** 2
        return self.shift_precisions[j - self.n_features]

    cdef void set_coef(self, Py_ssize_t j, double value) noexcept nogil:
        self._subtract_column(j, value - self.coef[j])
        self.coef[j] = value
        self.weigh_residuals()

    cdef void set_included(self, Py_ssize_t j, bint is_included) noexcept nogil:
        if j < self.n_features:
            self.n_selected += is_included - self.is_included[j]
        else:
            self.n_shifted += is_included - self.is_included[j]
        self.is_included[j] = is_included

    cdef bint count(self, int move, bint is_accepted) noexcept nogil:
        self.moves[move, 0] += is_accepted
        self.moves[move, 1] += 1
        return is_accepted

    cdef void draw_working_set(self, const double* hazards) noexcept nogil:
        """List the included features, and each other at its rate.

        A rate is 1 - exp(-hazard). Given the list, the posterior is restricted to it,
        and each column's prior odds are divided by its rate.
        """
        cdef Py_ssize_t j, count = 0
        cdef const uint8_t* is_included = self.is_included
        # Waiting times spare a random number for each column that is passed over.
        cdef double wait = exponential(self.rng)
        for j in range(self.n_features):
            wait -= hazards[j]
            if wait < 0 or is_included[j]:
                self.working_set[count] = <int32_t>j
                count += 1
                wait = exponential(self.rng)
        self.n_working = count
