"""One step: flips of shifts and features, moves of scales, jumps and an exchange."""

cimport cython
from libc.math cimport INFINITY, exp, sqrt
from libc.stdint cimport int32_t

from ..._numerics._random cimport exponential, normal, uniform
from ._exchange cimport Exchange
from ._flat_draws cimport FlatDraws
from ._jumps cimport Jumps
from ._scales cimport ScaleMoves
from ._state cimport FLIP, State

MOVES = ("flip", "birth", "death", "swap", "double_swap", "pair", "exchange")
# The Cauchy prior of an outlier's shift has this scale, in the units of the outcomes.
SHIFT_SCALE = 3.0


@cython.final
cdef class Sampler:
    """It writes to the arrays of `position` and of `tallies`."""

    cdef State state
    cdef ScaleMoves scale_moves
    cdef Jumps jumps
    cdef Exchange exchange
    cdef FlatDraws flat
    cdef const double[::1] flip_rates, flip_hazards
    cdef double[::1] inclusion, promise
    cdef Py_ssize_t n_sweeps
    cdef double shift_scale

    def __init__(self, model, position, tuning, tallies, bit_generator):
        self.state = State(model, position, tallies.moves, bit_generator)
        self.scale_moves = ScaleMoves(self.state, model)
        self.jumps = Jumps(
            self.state, model, tuning, tallies.inclusion, tallies.promise
        )
        self.exchange = Exchange(self.state, self.scale_moves, model, tuning)
        self.flat = FlatDraws(self.state, model)
        self.flip_rates, self.flip_hazards = tuning.flips
        self.inclusion, self.promise = tallies.inclusion, tallies.promise
        self.n_sweeps, self.shift_scale = tuning.n_sweeps, SHIFT_SCALE
        self.state.refresh_precisions()
        self.state.refresh_targets()

    def run(self, double[:, ::1] traces, int32_t[::1] features, double[::1] coef):
        """Take a step for each row of `traces`, or as many as surely fit the buffers.

        A row gets the log-likelihood, the number selected and three scales. The
        buffers get each draw's terms, led by the intercept as -1, and then the shift of
        suspect i as -2 - i. Return the numbers of steps and of entries.
        """
        cdef Py_ssize_t which, n_steps = 0, n_entries = 0
        cdef Py_ssize_t most_entries = self.state.n_columns + self.flat.values.shape[0]
        with nogil:
            while (
                n_steps < traces.shape[0]
                and n_entries + most_entries <= features.shape[0]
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
        if self.state.n_columns > self.state.n_features:
            self._sweep_shifts()
        self.state.draw_working_set(&self.flip_hazards[0])
        for _ in range(self.n_sweeps):
            self._sweep_features()
            self.scale_moves.update()
        self.jumps.update()
        return self.exchange.update()

    cdef void _sweep_features(self) noexcept nogil:
        cdef Py_ssize_t i, j, n_others
        cdef bint was_included
        for i in range(self.state.n_working):
            j = self.state.working_set[i]
            if j >= self.state.n_candidates:
                self._flip(j, INFINITY, 1)
                continue
            was_included = self.state.is_included[j]
            n_others = self.state.n_selected - was_included
            self._flip(j, self.state.size_log_odds[n_others], self.flip_rates[j])
            self.state.count(FLIP, self.state.is_included[j] != was_included)

    cdef void _sweep_shifts(self) noexcept nogil:
        """A Cauchy shift is normal, with a precision of chi^2 / scale^2."""
        cdef Py_ssize_t j, n_others
        cdef double precision, chance
        for j in range(self.state.n_features, self.state.n_columns):
            if self.state.is_included[j]:
                precision = 2 * exponential(self.state.rng)
                precision /= self.shift_scale ** 2 + self.state.coef[j] ** 2
            else:
                precision = (normal(self.state.rng) / self.shift_scale) ** 2
            self.state.shift_precisions[j - self.state.n_features] = precision
            n_others = self.state.n_shifted - self.state.is_included[j]
            chance = self._flip(j, self.state.shifted_log_odds[n_others], 1)
            self.inclusion[j] += chance
            self.promise[j] += chance
        self.state.refresh_targets()

    cdef double _flip(
        self, Py_ssize_t j, double size_log_odds, double rate
    ) noexcept nogil:
        """Draw a column's inclusion and coefficient, given all the others'.

        Return the chance with which it was included.
        """
        cdef double square, slope, prior_precision = self.state.prior_precision(j)
        square, slope = self.state.products(j)
        slope += square * self.state.coef[j]
        cdef double curvature = square + prior_precision
        cdef double odds = sqrt(prior_precision / curvature) * exp(
            size_log_odds
            + self.state.column_log_odds[j]
            + 0.5 * slope * slope / curvature
        )
        cdef double chance_out = rate / (rate + odds)
        # Written so that NaN, which the chain reports, cannot drop a forced column.
        if not uniform(self.state.rng) < chance_out:
            self.state.set_included(j, True)
            self.state.set_coef(
                j, (slope + sqrt(curvature) * normal(self.state.rng)) / curvature
            )
        elif self.state.is_included[j]:
            self.state.set_included(j, False)
            self.state.set_coef(j, 0)
        return 1 - chance_out

    cdef Py_ssize_t _record(self, int32_t* features, double* coef) noexcept nogil:
        cdef Py_ssize_t i, j, size = 1
        self.flat.draw()
        features[0], coef[0] = -1, self.flat.values[0]
        for i in range(self.state.n_selected + self.state.n_forced):
            j = self.state.terms[i]
            features[size], coef[size] = j, self.state.coef[j]
            size += 1
        for i in range(1, self.flat.values.shape[0]):
            features[size] = self.state.n_features + i - 1
            coef[size] = self.flat.values[i]
            size += 1
        for j in range(self.state.n_features, self.state.n_columns):
            if self.state.is_included[j]:
                features[size] = self.state.n_features - 2 - j
                coef[size] = self.state.coef[j]
                size += 1
        return size
