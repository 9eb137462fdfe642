"""One step: columns flip one at a time, the scales move, and then terms jump."""

cimport cython
from libc.math cimport exp, sqrt
from libc.stdint cimport int32_t

from ..._numerics._random cimport normal, uniform
from ._jumps cimport Jumps
from ._scales cimport ScaleMoves
from ._state cimport COEF, FLIP, NOISE, State

MOVES = ("flip", "birth", "death", "swap", "double_swap", "pair")


@cython.final
cdef class Sampler:
    """It writes to the arrays of `position` and of `tallies`."""

    cdef State state
    cdef ScaleMoves scale_moves
    cdef Jumps jumps
    cdef const double[::1] flip_rates, flip_hazards
    cdef Py_ssize_t n_sweeps, n_samples

    def __init__(self, model, position, tuning, tallies, bit_generator):
        self.state = State(model, position, tallies.moves, bit_generator)
        self.scale_moves = ScaleMoves(self.state, model)
        self.jumps = Jumps(
            self.state, model, tuning, tallies.inclusion, tallies.promise
        )
        self.flip_rates, self.flip_hazards = tuning.flips
        self.n_sweeps = tuning.n_sweeps
        self.state.refresh_precisions()
        self.state.refresh_residuals()
        self.n_samples = model.rows.n_samples

    def run(self, double[:, ::1] traces, int32_t[::1] features, double[::1] coef):
        """Take a step for each row of `traces`, or as many as surely fit the buffers.

        A row gets the log-likelihood, the number selected and the scales. The buffers
        get each draw's terms, led by the intercept as -1. Return the number of
        steps, and that of entries.
        """
        cdef Py_ssize_t which, n_steps = 0, n_entries = 0
        with nogil:
            while (
                n_steps < traces.shape[0]
                and n_entries + self.state.n_columns < features.shape[0]
            ):
                self._step()
                traces[n_steps, 0] = self.scale_moves.log_likelihood()
                traces[n_steps, 1] = self.state.n_selected
                for which in range(3):
                    traces[n_steps, 2 + which] = self.state.scales[which]
                n_entries += self._record(&features[n_entries], &coef[n_entries])
                n_steps += 1
        return n_steps, n_entries

    cdef int _step(self) except -1 nogil:
        cdef Py_ssize_t _
        if self.state.n_columns == 0:
            self.scale_moves.update()
            return 0
        self.state.draw_working_set(&self.flip_hazards[0])
        for _ in range(self.n_sweeps):
            self._sweep()
            self.scale_moves.update()
        return self.jumps.update()

    cdef void _sweep(self) noexcept nogil:
        """Draw each column's inclusion and coefficient, given all the others'."""
        cdef Py_ssize_t i, j, n_others
        cdef double square, slope, curvature, log_odds, odds
        cdef double prior_precision = 1 / self.state.scales[COEF] ** 2
        cdef bint was_included, is_included
        for i in range(self.state.n_working):
            j = self.state.working_set[i]
            square, slope = self.state.products(j)
            slope += square * self.state.coef[j]
            curvature = square + prior_precision
            was_included = is_included = self.state.is_included[j]
            if j < self.state.n_candidates:
                n_others = self.state.n_selected - was_included
                log_odds = (
                    self.state.size_log_odds[n_others]
                    + self.state.feature_log_odds[j]
                    + 0.5 * slope * slope / curvature
                )
                odds = exp(log_odds) * sqrt(prior_precision / curvature)
                # It is left out with probability 1 / (1 + odds / rate).
                is_included = (
                    (1 - uniform(self.state.rng)) * (self.flip_rates[j] + odds)
                    > self.flip_rates[j]
                )
                self.state.count(FLIP, is_included != was_included)
                self.state.set_included(j, is_included)
            if is_included:
                self.state.set_coef(
                    j, (slope + sqrt(curvature) * normal(self.state.rng)) / curvature
                )
            elif was_included:
                self.state.set_coef(j, 0)

    cdef Py_ssize_t _record(self, int32_t* features, double* coef) noexcept nogil:
        cdef Py_ssize_t i, size = self.state.n_selected + self.state.n_forced
        # Centred columns leave the intercept N(0, noise^2 / n), whatever the rest.
        features[0] = -1
        coef[0] = (
            self.state.scales[NOISE] / sqrt(self.n_samples) * normal(self.state.rng)
        )
        for i in range(size):
            features[1 + i] = self.state.terms[i]
            coef[1 + i] = self.state.coef[self.state.terms[i]]
        return 1 + size
