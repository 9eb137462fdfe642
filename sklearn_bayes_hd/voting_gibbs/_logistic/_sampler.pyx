"""Whole steps of the chain: each class's logit in turn, then moves of them all."""

cimport cython
from libc.math cimport exp, sqrt
from libc.stdint cimport int32_t, uint8_t
from numpy.random cimport bitgen_t

from ..._mcmc._random cimport accept, bitgen_of, normal, uniform
from ..._numerics._softmax cimport begin_sweep, complete_rivals, log_add_exp
from .._columns cimport Columns
from ._inclusion cimport InclusionTally
from ._jumps cimport Jumps
from ._logit cimport Logit, Prior
from ._row_loops cimport PADDING_MARGIN

import numpy as np

# So few rows leave a vague posterior that needs a second sweep, and make it cheap.
cdef Py_ssize_t FEW_LOGIT_VALUES = 400
# One wild value in an unscaled column can rule the regression that shears its moves,
# and keep it out for good. This share of turns gives the rows no say, and so no shear.
cdef double UNSHEARED_SHARE = 0.25


@cython.final
cdef class Sampler:
    """Updates the arrays of `subsets`, and reads those of `tuning`, in place.

    Two classes are a softmax whose first logit stays 0.
    """

    cdef object bit_generator, model, tuning
    cdef bitgen_t* rng
    cdef Prior prior
    cdef Columns columns
    cdef Jumps jumps
    cdef InclusionTally tally
    cdef Py_ssize_t n_classes, n_logits
    cdef const Py_ssize_t[::1] labels
    cdef Py_ssize_t[::1] sizes
    cdef int32_t[:, ::1] features
    cdef double[:, ::1] weights, logits, rivals
    cdef const double[:, ::1] curvature
    cdef double[::1] signs, margins, normalizers, no_curvature
    cdef bint is_unscaled
    cdef uint8_t[::1] is_member
    cdef int32_t[::1] n_holders, drawn_features
    cdef double[::1] drawn_weights
    cdef Py_ssize_t n_drawn

    def __init__(self, model, subsets, tuning, inclusion_sums, bit_generator):
        cdef const double[::1] size_log_odds = model.subset_prior.size_log_odds
        cdef const double[::1] feature_log_odds = model.subset_prior.feature_log_odds
        self.model, self.tuning, self.bit_generator = model, tuning, bit_generator
        self.rng = bitgen_of(bit_generator)
        self.prior = Prior(
            model.n_candidates, model.n_fixed, NULL, NULL, model.coef_scale**-2,
            model.intercept_scale**-2,
        )
        if model.n_candidates:
            self.prior.size_log_odds = &size_log_odds[0]
            self.prior.feature_log_odds = &feature_log_odds[0]
        self.labels = model.labels
        self.n_classes, self.n_logits = model.n_classes, model.n_logits
        self.sizes, self.features, self.weights = subsets
        self.curvature = tuning.curvature
        self.columns = Columns(model.design)
        self.jumps = Jumps(self.columns, tuning.cumulative_rates, self.n_logits)
        self.tally = InclusionTally(self.columns, inclusion_sums)

        n_padded = self.columns.n_padded
        self.logits, self.rivals = np.zeros((2, self.n_classes, n_padded))
        self.signs, self.normalizers, self.no_curvature = np.zeros((3, n_padded))
        self.is_unscaled = np.any(model.design.gain != 1)
        self.margins = np.full(n_padded, PADDING_MARGIN, dtype=float)
        self.is_member = np.zeros(model.n_candidates + 1, dtype=np.uint8)
        self.n_holders = np.zeros(model.n_candidates + 1, dtype=np.int32)
        self.drawn_features, self.drawn_weights = np.empty(0, np.int32), np.empty(0)
        for k in range(self.n_logits):
            self._mark(k, is_member=False, change=1)

    def current_logits(self):
        """Return the logits of the last step, of shape (n_classes, n_rows)."""
        return np.asarray(self.logits)[:, : self.columns.n_rows]

    def run(self, Py_ssize_t n_steps, const int32_t[::1] tallied):
        """Return each step's log-likelihood, and the steps' subsets end to end.

        Each step adds to the inclusion sums of the `tallied` features, once per logit.
        """
        cdef Py_ssize_t step, k
        cdef bint is_small = self.columns.n_rows * self.n_logits <= FEW_LOGIT_VALUES
        cdef const int32_t[::1] none = tallied[:0]
        cdef double[::1] log_likelihoods = np.empty(n_steps)
        cdef Py_ssize_t[:, ::1] sizes = np.empty((n_steps, self.n_logits), np.intp)
        self.n_drawn = 0
        self.jumps.usual_size = self.tuning.usual_size
        with nogil:
            for step in range(n_steps):
                self._compute_logits()
                if is_small:
                    self._sweep(none)
                    self._rescale()
                self._sweep(tallied)
                log_likelihoods[step] = self._rescale()
                if self.n_logits > 1:
                    self._shift_intercepts()
                for k in range(self.n_logits):
                    sizes[step, k] = self.sizes[k]
                    self._record(k)
        return np.asarray(log_likelihoods), {
            "sizes": np.asarray(sizes),
            "features": np.array(self.drawn_features[: self.n_drawn]),
            "weights": np.array(self.drawn_weights[: self.n_drawn]),
        }

    cdef int _record(self, Py_ssize_t k) except -1 nogil:
        cdef Py_ssize_t i, n_needed = self.n_drawn + self.sizes[k]
        if n_needed > self.drawn_weights.shape[0]:
            with gil:
                self.drawn_features = np.resize(self.drawn_features, 2 * n_needed)
                self.drawn_weights = np.resize(self.drawn_weights, 2 * n_needed)
        for i in range(self.sizes[k]):
            self.drawn_features[self.n_drawn + i] = self.features[k, i]
            self.drawn_weights[self.n_drawn + i] = self.weights[k, i]
        self.n_drawn = n_needed
        return 0

    cdef void _compute_logits(self) noexcept nogil:
        cdef Py_ssize_t k
        for k in range(self.n_logits):
            self.columns.combine(
                &self.features[k, 0], &self.weights[k, 0], self.sizes[k],
                &self.logits[self.n_classes - self.n_logits + k, 0],
            )

    cdef void _sweep(self, const int32_t[::1] tallied) noexcept nogil:
        """Update each class, against the log-sum-exp of its rivals' logits."""
        cdef Py_ssize_t c, n = self.columns.n_padded
        cdef double* earlier = &self.normalizers[0]
        if self.n_logits == 1:
            self._update(0, tallied)
            return
        begin_sweep(&self.logits[0, 0], &self.rivals[0, 0], earlier, self.n_classes, n)
        for c in range(self.n_classes):
            complete_rivals(&self.logits[0, 0], &self.rivals[0, 0], earlier, c, n)
            self._update(c, tallied)

    cdef void _update(self, Py_ssize_t k, const int32_t[::1] tallied) noexcept nogil:
        cdef Py_ssize_t i, c = self.n_classes - self.n_logits + k
        cdef Logit logit = Logit(
            self.sizes[k], &self.features[k, 0], &self.weights[k, 0],
            &self.is_member[0], &self.signs[0], &self.margins[0], &self.curvature[k, 0],
        )
        if self.is_unscaled and uniform(self.rng) < UNSHEARED_SHARE:
            logit.curvature = &self.no_curvature[0]
        for i in range(self.columns.n_rows):
            self.signs[i] = 1 if self.labels[i] == c else -1
            self.margins[i] = self.signs[i] * (self.logits[c, i] - self.rivals[c, i])
        self._mark(k, is_member=True, change=-1)
        self.jumps.run(self.rng, &self.prior, &logit)
        if tallied.shape[0]:
            self.tally.add(self.rng, &self.prior, &logit, &self.n_holders[0], tallied)
        self.sizes[k] = logit.size
        self._mark(k, is_member=False, change=1)
        for i in range(self.columns.n_rows):
            self.logits[c, i] = self.signs[i] * self.margins[i] + self.rivals[c, i]

    cdef void _mark(self, Py_ssize_t k, bint is_member, int change) noexcept nogil:
        """Move logit k's features between `is_member` and the count of holders."""
        cdef Py_ssize_t i
        for i in range(self.prior.n_fixed, self.sizes[k]):
            self.is_member[self.features[k, i]] = is_member
            self.n_holders[self.features[k, i]] += change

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

    cdef double _rescale(self) noexcept nogil:
        """Try a common factor on all weights, the loosest direction of separable data.

        Return the log-likelihood afterwards.
        """
        cdef Py_ssize_t k, i, dimension = 0
        cdef double squares = 0
        for k in range(self.n_logits):
            dimension += self.sizes[k]
            squares += self.prior.intercept_precision * self.weights[k, 0] ** 2
            for i in range(1, self.sizes[k]):
                squares += self.prior.coef_precision * self.weights[k, i] ** 2
        cdef double log_factor = normal(self.rng) / sqrt(dimension)
        cdef double factor = exp(log_factor)
        cdef double old = self._log_likelihood(1), new = self._log_likelihood(factor)
        cdef double log_prior_ratio = 0.5 * squares * (1 - factor * factor)
        if not accept(self.rng, new - old + log_prior_ratio + dimension * log_factor):
            return old
        for k in range(self.n_logits):
            for i in range(self.sizes[k]):
                self.weights[k, i] *= factor
        for k in range(self.n_classes):
            for i in range(self.columns.n_rows):
                self.logits[k, i] *= factor
        return new

    cdef void _shift_intercepts(self) noexcept nogil:
        """Redraw the mean of the intercepts, which a softmax cannot see."""
        cdef Py_ssize_t k
        cdef double shift = normal(self.rng) / sqrt(
            self.n_logits * self.prior.intercept_precision
        )
        for k in range(self.n_logits):
            shift -= self.weights[k, 0] / self.n_logits
        for k in range(self.n_logits):
            self.weights[k, 0] += shift
