"""Whole steps of the chain: each linear predictor in turn, then moves of them all."""

cimport cython
from libc.math cimport exp, log, sqrt
from libc.stdint cimport int32_t, int64_t, uint8_t
from numpy.random cimport bitgen_t

from ..._numerics._random cimport accept, bitgen_of, normal, uniform, uniform_index
from ..._outcomes._likelihood cimport Likelihood
from .._columns cimport Columns
from ._block cimport Block
from ._cohort_intercepts cimport CohortIntercepts
from ._forced cimport ForcedPrior
from ._inclusion cimport InclusionTally
from ._jumps cimport RESCALE, SIGNAL_SCALE, Jumps, count
from ._predictor cimport Predictor, Prior, selected_precision

import numpy as np

from .._design import aligned_zeros

# One wild value in an unscaled column can rule the regression that shears its moves,
# and keep it out for good. This share of turns gives the rows no say, and so no shear.
cdef double UNSHEARED_SHARE = 0.25
cdef int SCALE_STEPS = 3


cdef const double* _first(const double[::1] array):
    return &array[0] if array.shape[0] else NULL


@cython.final
cdef class Sampler:
    """Updates the arrays of `state`, and reads those of `tuning`, in place."""

    cdef object bit_generator, model, tuning
    cdef bitgen_t* rng
    cdef Prior prior
    cdef ForcedPrior forced
    cdef CohortIntercepts cohorts
    cdef Columns columns
    cdef Jumps jumps
    cdef readonly InclusionTally tally
    cdef Likelihood likelihood
    # The outputs before `first` stay 0.
    cdef Py_ssize_t first, n_predictors
    cdef Py_ssize_t[::1] sizes
    cdef int32_t[:, ::1] features
    cdef double[:, ::1] coefficients
    cdef const float[:, ::1] curvature
    cdef float[::1] no_curvature
    cdef bint is_unscaled
    cdef uint8_t[::1] is_term
    cdef int32_t[::1] n_holders, held, drawn_features
    cdef double[::1] drawn_coefficients
    cdef Py_ssize_t n_drawn, n_union
    cdef double[::1] scale
    cdef bint learns_scale
    cdef double log_mode, spread_below, spread_above
    cdef int64_t[:, ::1] counts

    def __init__(self, model, state, tuning, bit_generator):
        self.model, self.tuning, self.bit_generator = model, tuning, bit_generator
        self.rng = bitgen_of(bit_generator)
        scales, self.forced = model.scales, ForcedPrior(model)
        self.prior = Prior(
            model.n_candidates, model.n_fixed,
            _first(model.subset_prior.size_log_odds),
            _first(model.subset_prior.feature_log_odds), _first(model.holder_log_odds),
            scales.intercept**-2, &self.forced.precisions[0], 0, scales.is_total,
        )
        self.learns_scale, self.log_mode = bool(scales.spreads), log(scales.signal)
        self.spread_below, self.spread_above = scales.spreads or (0, 0)
        self.likelihood = model.outcome.likelihood(model.weights)
        self.n_predictors = model.n_predictors
        self.first = model.outcome.n_outputs - self.n_predictors
        self.sizes, self.features, self.coefficients, self.scale = state[:4]
        self.counts = state.counts
        self.cohorts = CohortIntercepts(
            self.likelihood, model.outcome.intercept_cohorts, state.cohort_intercepts
        )
        self._set_scale(self.scale[0])
        self.curvature = tuning.curvature
        self.columns = Columns(model.design)
        block = Block(self.columns, self.likelihood)
        self.jumps = Jumps(block, model, tuning, self.counts)
        self.tally = InclusionTally(self.columns, self.likelihood, model.n_candidates)

        self.no_curvature = aligned_zeros(self.columns.n_padded)
        self.is_unscaled = np.any(model.design.gain != 1)
        self.is_term = np.zeros(model.n_candidates + 1, dtype=np.uint8)
        self.n_holders = np.zeros(model.n_candidates + 1, dtype=np.int32)
        self.held = np.empty((self.n_predictors - 1) * model.n_candidates + 1, np.int32)
        self.drawn_features = np.empty(0, np.int32)
        self.drawn_coefficients = np.empty(0)
        for k in range(self.n_predictors):
            self._mark(k, is_term=False, change=1)

    def current_scores(self):
        """Return the scores of the last step, by output and row."""
        return np.asarray(self.likelihood.scores)[:, : self.columns.n_rows]

    def settle(self, Py_ssize_t n_steps):
        """Take steps with no single birth, death or swap, and no trade of a total."""
        efforts = self.jumps.n_jumps, self.jumps.n_total_jumps
        self.jumps.n_jumps = self.jumps.n_total_jumps = 0
        self.run(0, n_steps, False)
        self.jumps.n_jumps, self.jumps.n_total_jumps = efforts

    def run(self, Py_ssize_t start, Py_ssize_t stop, bint tallies):
        """Return each step's log-likelihood and scale, and the subsets end to end.

        A step's number decides which slice of the features it tallies.
        """
        cdef Py_ssize_t step, k, n_steps = stop - start
        cdef double[:, ::1] traces = np.empty((n_steps, 2))
        cdef Py_ssize_t[:, ::1] sizes = np.empty((n_steps, self.n_predictors), np.intp)
        self.n_drawn = 0
        self.jumps.usual_size = self.jumps.tries.usual_size = self.tuning.usual_size
        with nogil:
            for step in range(n_steps):
                self._compute_scores()
                self.likelihood.draw_offsets(self.rng)
                if self.forced.is_learnt:
                    self._draw_forced_precisions()
                self.cohorts.draw_precision(self.rng)
                self._sweep(start + step if tallies else -1)
                traces[step, 0] = self._rescale()
                if self.learns_scale:
                    self._update_scale()
                traces[step, 1] = self.scale[0]
                if self.likelihood.is_blind_to_intercepts:
                    self._shift_intercepts()
                for k in range(self.n_predictors):
                    sizes[step, k] = self.sizes[k]
                    self._record(k)
        return np.asarray(traces), {
            "sizes": np.asarray(sizes),
            "features": np.array(self.drawn_features[: self.n_drawn]),
            "weights": np.array(self.drawn_coefficients[: self.n_drawn]),
        }

    cdef int _record(self, Py_ssize_t k) except -1 nogil:
        cdef Py_ssize_t i, n_needed = self.n_drawn + self.sizes[k]
        if n_needed > self.drawn_coefficients.shape[0]:
            with gil:
                self.drawn_features = np.resize(self.drawn_features, 2 * n_needed)
                self.drawn_coefficients = np.resize(
                    self.drawn_coefficients, 2 * n_needed
                )
        for i in range(self.sizes[k]):
            self.drawn_features[self.n_drawn + i] = self.features[k, i]
            self.drawn_coefficients[self.n_drawn + i] = self.coefficients[k, i]
        # Only their sum is known well, so a draw's intercept takes the cohorts' mean.
        self.drawn_coefficients[self.n_drawn] += self.cohorts.mean(k)
        self.n_drawn = n_needed
        return 0

    cdef void _compute_scores(self) noexcept nogil:
        cdef Py_ssize_t k
        for k in range(self.n_predictors):
            self.columns.combine(
                &self.features[k, 0], &self.coefficients[k, 0], self.sizes[k],
                &self.likelihood.scores[self.first + k, 0],
            )
            self.cohorts.add_to(k, &self.likelihood.scores[self.first + k, 0])

    cdef void _draw_forced_precisions(self) noexcept nogil:
        cdef Py_ssize_t k, i, j
        self.forced.squares[:] = 0
        for k in range(self.n_predictors):
            for i in range(1, self.prior.n_fixed):
                j = self.features[k, i] - self.prior.n_candidates
                self.forced.squares[j] += self.coefficients[k, i] ** 2
        self.forced.draw(self.rng)

    cdef void _sweep(self, Py_ssize_t turn) noexcept nogil:
        # Any one predictor's turn gives the inclusion in any of them, without bias.
        cdef Py_ssize_t k, tallied = 0
        if self.n_predictors > 1:
            tallied = uniform_index(self.rng, self.n_predictors)
        for k in range(self.n_predictors):
            self.likelihood.open(self.first + k)
            self.cohorts.draw(self.rng, k)
            self._update(k, turn if self.tally.is_by_class or k == tallied else -1)
            self.likelihood.close(self.first + k)

    cdef void _update(self, Py_ssize_t k, Py_ssize_t turn) noexcept nogil:
        """Run one predictor's jumps, and tally it unless `turn` is negative."""
        cdef Predictor predictor = Predictor(
            k, self.sizes[k], &self.features[k, 0], &self.coefficients[k, 0],
            &self.is_term[0], self.sizes[k] - self.prior.n_fixed, &self.n_holders[0],
            &self.held[0], self._list_held(k), &self.curvature[k, 0],
        )
        if self.prior.holder_log_odds != NULL:
            predictor.n_counted = self.n_union
        if self.is_unscaled and uniform(self.rng) < UNSHEARED_SHARE:
            predictor.curvature = &self.no_curvature[0]
        self._mark(k, is_term=True, change=-1)
        self.jumps.run(self.rng, &self.prior, &predictor)
        if turn >= 0 and self.prior.n_candidates:
            self.tally.add(self.rng, &self.prior, &predictor, turn)
        self.sizes[k] = predictor.size
        self._mark(k, is_term=False, change=1)

    cdef Py_ssize_t _list_held(self, Py_ssize_t k) noexcept nogil:
        """List the features that the other predictors have selected, and count them."""
        cdef Py_ssize_t other, i, n_held = 0
        for other in range(self.n_predictors):
            if other != k:
                for i in range(self.prior.n_fixed, self.sizes[other]):
                    self.held[n_held] = self.features[other, i]
                    n_held += 1
        return n_held

    cdef void _mark(self, Py_ssize_t k, bint is_term, int change) noexcept nogil:
        """Move predictor k's features between `is_term` and the count of holders."""
        cdef Py_ssize_t i, j
        for i in range(self.prior.n_fixed, self.sizes[k]):
            j = self.features[k, i]
            self.is_term[j] = is_term
            self.n_union -= self.n_holders[j] > 0
            self.n_holders[j] += change
            self.n_union += self.n_holders[j] > 0

    cdef (double, double, Py_ssize_t) _squares(self) noexcept nogil:
        """Return sum(precision w^2) over fixed and selected terms, and their count.

        The count is that of the selected ones.
        """
        cdef Py_ssize_t k, i, j, size, n_selected = 0
        cdef double fixed = 0, selected = 0, precision
        for k in range(self.n_predictors):
            size = self.sizes[k] - self.prior.n_fixed
            n_selected += size
            fixed += self.prior.intercept_precision * self.coefficients[k, 0] ** 2
            for i in range(1, self.prior.n_fixed):
                j = self.features[k, i] - self.prior.n_candidates
                fixed += self.forced.precisions[j] * self.coefficients[k, i] ** 2
            precision = selected_precision(&self.prior, size)
            for i in range(self.prior.n_fixed, self.sizes[k]):
                selected += precision * self.coefficients[k, i] ** 2
        return fixed, selected, n_selected

    cdef void _set_scale(self, double scale) noexcept nogil:
        self.scale[0], self.prior.signal_precision = scale, 1 / (scale * scale)

    cdef double _hyperprior_precision(self) noexcept nogil:
        return 1 / (self.spread_below * self.spread_above)

    cdef double _log_hyperprior_ratio(self, double log_factor) noexcept nogil:
        """Return the change in the log density of log s, if s is multiplied."""
        cdef double old = log(self.scale[0]) - self.log_mode, new = old + log_factor
        old /= self.spread_below if old < 0 else self.spread_above
        new /= self.spread_below if new < 0 else self.spread_above
        return 0.5 * (old * old - new * new)

    cdef void _update_scale(self) noexcept nogil:
        """Take random-walk steps in log s, given the coefficients."""
        cdef Py_ssize_t n_selected
        cdef double _fixed, squares
        _fixed, squares, n_selected = self._squares()
        cdef double width = 2.4 / sqrt(2 * n_selected + self._hyperprior_precision())
        cdef double log_factor, log_ratio, new_squares
        for _ in range(SCALE_STEPS):
            log_factor = width * normal(self.rng)
            new_squares = squares * exp(-2 * log_factor)
            # The prior of R selected coefficients is s^-R exp(-squares / 2).
            log_ratio = 0.5 * (squares - new_squares) - n_selected * log_factor
            log_ratio += self._log_hyperprior_ratio(log_factor)
            if count(&self.counts[0, 0], SIGNAL_SCALE, accept(self.rng, log_ratio)):
                self._set_scale(self.scale[0] * exp(log_factor))
                squares = new_squares

    cdef double _rescale(self) noexcept nogil:
        """Try a common factor on all coefficients, and on s if that is learnt.

        It is the loosest direction of separable data. Return the log-likelihood.
        """
        cdef Py_ssize_t k, i, dimension = self.n_predictors * self.prior.n_fixed
        cdef Py_ssize_t n_selected
        cdef double width, squares, selected_squares
        squares, selected_squares, n_selected = self._squares()
        squares += self.cohorts.precision * self.cohorts.squares()
        dimension += self.n_predictors * self.cohorts.sizes.shape[0]
        if self.learns_scale:
            # The selected coefficients' change in prior cancels their Jacobian.
            width = 1 / sqrt(dimension + self._hyperprior_precision())
        else:
            squares, dimension = squares + selected_squares, dimension + n_selected
            width = 1 / sqrt(dimension)
        cdef double log_factor = width * normal(self.rng), factor = exp(log_factor)
        cdef double old = self.likelihood.total(1), new = self.likelihood.total(factor)
        # ratio = likelihood ratio * exp(squares (1 - factor^2) / 2) * factor^dimension
        cdef double log_ratio = (
            new - old + 0.5 * squares * (1 - factor * factor) + dimension * log_factor
        )
        if self.learns_scale:
            log_ratio += self._log_hyperprior_ratio(log_factor)
        if not count(&self.counts[0, 0], RESCALE, accept(self.rng, log_ratio)):
            return old
        if self.learns_scale:
            self._set_scale(self.scale[0] * factor)
        self.cohorts.rescale(factor)
        for k in range(self.n_predictors):
            for i in range(self.sizes[k]):
                self.coefficients[k, i] *= factor
            for i in range(self.columns.n_rows):
                self.likelihood.scores[self.first + k, i] *= factor
        return new

    cdef void _shift_intercepts(self) noexcept nogil:
        """Redraw the mean of the intercepts, which the likelihood cannot see."""
        cdef Py_ssize_t k
        # The mean of K intercepts is N(0, intercept_scale^2 / K).
        cdef double shift = normal(self.rng) / sqrt(
            self.n_predictors * self.prior.intercept_precision
        )
        for k in range(self.n_predictors):
            shift -= self.coefficients[k, 0] / self.n_predictors
        for k in range(self.n_predictors):
            self.coefficients[k, 0] += shift
