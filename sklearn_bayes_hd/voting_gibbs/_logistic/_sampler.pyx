"""Whole steps of the chain: each class's logit in turn, then moves of them all."""

cimport cython
from libc.math cimport exp, log, sqrt
from libc.stdint cimport int32_t, int64_t, uint8_t
from numpy.random cimport bitgen_t

from ..._mcmc._random cimport accept, bitgen_of, normal, uniform, uniform_index
from ..._numerics._softmax cimport begin_sweep, complete_rivals, log_add_exp
from .._columns cimport Columns
from ._inclusion cimport InclusionTally
from ._jumps cimport RESCALE, SIGNAL_SCALE, Jumps, count
from ._logit cimport Logit, Prior, selected_precision
from ._row_loops cimport PADDING_MARGIN

import numpy as np

from .._design import aligned_singles

# One wild value in an unscaled column can rule the regression that shears its moves,
# and keep it out for good. This share of turns gives the rows no say, and so no shear.
cdef double UNSHEARED_SHARE = 0.25
cdef int SCALE_STEPS = 3


cdef const double* _first(const double[::1] array):
    return &array[0] if array.shape[0] else NULL


@cython.final
cdef class Sampler:
    """Updates the arrays of `state`, and reads those of `tuning`, in place.

    Two classes are a softmax whose first logit stays 0.
    """

    cdef object bit_generator, model, tuning
    cdef bitgen_t* rng
    cdef Prior prior
    cdef Columns columns
    cdef Jumps jumps
    cdef readonly InclusionTally tally
    cdef Py_ssize_t n_classes, n_logits
    cdef const Py_ssize_t[::1] labels
    cdef Py_ssize_t[::1] sizes
    cdef int32_t[:, ::1] features
    cdef double[:, ::1] coefficients, logits, rivals
    cdef const float[:, ::1] curvature
    cdef double[::1] margins, normalizers
    cdef float[::1] signs, no_curvature
    cdef bint is_unscaled
    cdef uint8_t[::1] is_member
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
        scales = model.scales
        self.prior = Prior(
            model.n_candidates, model.n_fixed,
            _first(model.subset_prior.size_log_odds),
            _first(model.subset_prior.feature_log_odds), _first(model.holder_log_odds),
            scales.intercept**-2, scales.forced**-2, 0, scales.is_total,
        )
        self.learns_scale, self.log_mode = bool(scales.spreads), log(scales.signal)
        self.spread_below, self.spread_above = scales.spreads or (0, 0)
        self.labels = model.labels
        self.n_classes, self.n_logits = model.n_classes, model.n_logits
        self.sizes, self.features, self.coefficients, self.scale, self.counts = state
        self._set_scale(self.scale[0])
        self.curvature = tuning.curvature
        self.columns = Columns(model.design)
        self.jumps = Jumps(self.columns, model, tuning, self.counts)
        self.tally = InclusionTally(self.columns, model.n_candidates)

        n_padded = self.columns.n_padded
        self.logits, self.rivals = np.zeros((2, self.n_classes, n_padded))
        self.normalizers = np.zeros(n_padded)
        self.signs, self.no_curvature = aligned_singles(2, n_padded)
        self.is_unscaled = np.any(model.design.gain != 1)
        self.margins = np.full(n_padded, PADDING_MARGIN, dtype=float)
        self.is_member = np.zeros(model.n_candidates + 1, dtype=np.uint8)
        self.n_holders = np.zeros(model.n_candidates + 1, dtype=np.int32)
        self.held = np.empty((self.n_logits - 1) * model.n_candidates + 1, np.int32)
        self.drawn_features = np.empty(0, np.int32)
        self.drawn_coefficients = np.empty(0)
        for k in range(self.n_logits):
            self._mark(k, is_member=False, change=1)

    def current_logits(self):
        """Return the logits of the last step, of shape (n_classes, n_rows)."""
        return np.asarray(self.logits)[:, : self.columns.n_rows]

    def run(self, Py_ssize_t start, Py_ssize_t stop, bint tallies):
        """Return each step's log-likelihood and scale, and the subsets end to end.

        A step's number decides which slice of the features it tallies.
        """
        cdef Py_ssize_t step, k, n_steps = stop - start
        cdef double[:, ::1] traces = np.empty((n_steps, 2))
        cdef Py_ssize_t[:, ::1] sizes = np.empty((n_steps, self.n_logits), np.intp)
        self.n_drawn = 0
        self.jumps.usual_size = self.jumps.pool.usual_size = self.tuning.usual_size
        with nogil:
            for step in range(n_steps):
                self._compute_logits()
                self._sweep(start + step if tallies else -1)
                traces[step, 0] = self._rescale()
                if self.learns_scale:
                    self._update_scale()
                traces[step, 1] = self.scale[0]
                if self.n_logits > 1:
                    self._shift_intercepts()
                for k in range(self.n_logits):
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
        self.n_drawn = n_needed
        return 0

    cdef void _compute_logits(self) noexcept nogil:
        cdef Py_ssize_t k
        for k in range(self.n_logits):
            self.columns.combine(
                &self.features[k, 0], &self.coefficients[k, 0], self.sizes[k],
                &self.logits[self.n_classes - self.n_logits + k, 0],
            )

    cdef void _sweep(self, Py_ssize_t turn) noexcept nogil:
        """Update each class, against the log-sum-exp of its rivals' logits."""
        cdef Py_ssize_t c, n = self.columns.n_padded
        cdef double* earlier = &self.normalizers[0]
        if self.n_logits == 1:
            self._update(0, turn)
            return
        # Any one class's turn gives the inclusion in any class, without bias.
        cdef Py_ssize_t tallied = uniform_index(self.rng, self.n_classes)
        begin_sweep(&self.logits[0, 0], &self.rivals[0, 0], earlier, self.n_classes, n)
        for c in range(self.n_classes):
            complete_rivals(&self.logits[0, 0], &self.rivals[0, 0], earlier, c, n)
            self._update(c, turn if self.tally.is_by_class or c == tallied else -1)

    cdef void _update(self, Py_ssize_t k, Py_ssize_t turn) noexcept nogil:
        """Run one logit's jumps, and tally it unless `turn` is negative."""
        cdef Py_ssize_t i, c = self.n_classes - self.n_logits + k
        cdef Logit logit = Logit(
            k, self.sizes[k], &self.features[k, 0], &self.coefficients[k, 0],
            &self.is_member[0], self.sizes[k] - self.prior.n_fixed, &self.n_holders[0],
            &self.held[0], self._list_held(k), &self.signs[0], &self.margins[0],
            &self.curvature[k, 0],
        )
        if self.prior.holder_log_odds != NULL:
            logit.n_counted = self.n_union
        if self.is_unscaled and uniform(self.rng) < UNSHEARED_SHARE:
            logit.curvature = &self.no_curvature[0]
        for i in range(self.columns.n_rows):
            self.signs[i] = 1 if self.labels[i] == c else -1
            self.margins[i] = self.signs[i] * (self.logits[c, i] - self.rivals[c, i])
        self._mark(k, is_member=True, change=-1)
        self.jumps.run(self.rng, &self.prior, &logit)
        if turn >= 0 and self.prior.n_candidates:
            self.tally.add(self.rng, &self.prior, &logit, turn)
        self.sizes[k] = logit.size
        self._mark(k, is_member=False, change=1)
        for i in range(self.columns.n_rows):
            self.logits[c, i] = self.signs[i] * self.margins[i] + self.rivals[c, i]

    cdef Py_ssize_t _list_held(self, Py_ssize_t k) noexcept nogil:
        """List the features that the other logits have selected, and count them."""
        cdef Py_ssize_t other, i, n_held = 0
        for other in range(self.n_logits):
            if other != k:
                for i in range(self.prior.n_fixed, self.sizes[other]):
                    self.held[n_held] = self.features[other, i]
                    n_held += 1
        return n_held

    cdef void _mark(self, Py_ssize_t k, bint is_member, int change) noexcept nogil:
        """Move logit k's features between `is_member` and the count of holders."""
        cdef Py_ssize_t i, j
        for i in range(self.prior.n_fixed, self.sizes[k]):
            j = self.features[k, i]
            self.is_member[j] = is_member
            self.n_union -= self.n_holders[j] > 0
            self.n_holders[j] += change
            self.n_union += self.n_holders[j] > 0

    cdef double _log_likelihood(self, double factor) noexcept nogil:
        """Return the log-likelihood with every logit multiplied by `factor`."""
        cdef Py_ssize_t c, i
        cdef double total = 0
        for i in range(self.columns.n_padded):
            self.normalizers[i] = factor * self.logits[0, i]
        for c in range(1, self.n_classes):
            log_add_exp(
                &self.normalizers[0], factor, &self.logits[c, 0], self.columns.n_padded
            )
        for i in range(self.columns.n_rows):
            total += factor * self.logits[self.labels[i], i] - self.normalizers[i]
        return total

    cdef (double, double, Py_ssize_t) _squares(self) noexcept nogil:
        """Return sum(precision w^2) over fixed and selected members, and their count.

        The count is that of the selected ones.
        """
        cdef Py_ssize_t k, i, size, n_selected = 0
        cdef double fixed = 0, selected = 0, precision
        for k in range(self.n_logits):
            size = self.sizes[k] - self.prior.n_fixed
            n_selected += size
            fixed += self.prior.intercept_precision * self.coefficients[k, 0] ** 2
            for i in range(1, self.prior.n_fixed):
                fixed += self.prior.forced_precision * self.coefficients[k, i] ** 2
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
        cdef Py_ssize_t k, i, dimension = self.n_logits * self.prior.n_fixed
        cdef Py_ssize_t n_selected
        cdef double width, squares, selected_squares
        squares, selected_squares, n_selected = self._squares()
        if self.learns_scale:
            # The selected coefficients' change in prior cancels their Jacobian.
            width = 1 / sqrt(dimension + self._hyperprior_precision())
        else:
            squares, dimension = squares + selected_squares, dimension + n_selected
            width = 1 / sqrt(dimension)
        cdef double log_factor = width * normal(self.rng), factor = exp(log_factor)
        cdef double old = self._log_likelihood(1), new = self._log_likelihood(factor)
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
        for k in range(self.n_logits):
            for i in range(self.sizes[k]):
                self.coefficients[k, i] *= factor
        for k in range(self.n_classes):
            for i in range(self.columns.n_rows):
                self.logits[k, i] *= factor
        return new

    cdef void _shift_intercepts(self) noexcept nogil:
        """Redraw the mean of the intercepts, which a softmax cannot see."""
        cdef Py_ssize_t k
        # The mean of K intercepts is N(0, intercept_scale^2 / K).
        cdef double shift = normal(self.rng) / sqrt(
            self.n_logits * self.prior.intercept_precision
        )
        for k in range(self.n_logits):
            shift -= self.coefficients[k, 0] / self.n_logits
        for k in range(self.n_logits):
            self.coefficients[k, 0] += shift
