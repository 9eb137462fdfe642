"""The exact posterior along one term's direction, and ways to draw from it."""

cimport cython
from libc.math cimport INFINITY, M_PI, NAN, cos, exp, isnan, log, sin, sqrt
from libc.stdint cimport int32_t
from libc.string cimport memcpy
from numpy.random cimport bitgen_t

from ..._numerics._random cimport exponential, normal, uniform
from ..._numerics._lanes cimport padded
from ..._outcomes._likelihood cimport Summands
from ._block cimport Block, Direction
from ._row_loops cimport add_scaled, project

import numpy as np

from .._design import aligned_zeros

# On separable data the posterior has the prior's tail, which a Laplace proposal lacks.
cdef double PRIOR_SHARE = 0.1
# Newton's method stops after a step that is this many variances long, or less.
cdef double SHORT_STEP = 2
cdef int MAX_NEWTON_STEPS = 30
# By then the slice's bracket has shrunk to rounding error.
cdef int MAX_SHRINKS = 200


@cython.final
cdef class Line:
    """Positions u count from the state at `anchor`, to which `move_to(0)` returns."""

    def __init__(self, Block block):
        self.block = block
        n = block.columns.n_padded
        self.predictors = np.empty(n)
        self.changes, self.responses, self.weights = aligned_zeros(3, n)

    cdef void anchor(self) noexcept nogil:
        """Lay the line through the present state, along `direction`."""
        cdef Direction* direction = &self.direction
        cdef Py_ssize_t t, slot = self.slot(), n = self.block.columns.n_padded
        cdef double pull, total_pull = 0
        # Along w + u d, the prior is normal in u: its precision is sum(precision d^2),
        # and its mean -sum(precision d w) over that.
        self.prior_precision = 0
        for t in range(direction.n_terms):
            self.coefficients[t] = self.block.coefficients[direction.slots[t]]
            pull = self.block.precision(direction.slots[t]) * direction.slopes[t]
            self.prior_precision += pull * direction.slopes[t]
            total_pull += pull * self.coefficients[t]
        self.prior_mean = -total_pull / self.prior_precision

        self.known_position, self.known_value = 0, NAN
        if self.block.is_rare[slot]:
            self.unit = self.block.gains[slot]
            self._gather(self.block.features[slot])
            return
        self.rows, self.summands = NULL, self.block.likelihood.summands
        memcpy(&self.predictors[0], self.summands.predictors, n * sizeof(double))
        self.summands.predictors = &self.predictors[0]
        self.known_value = self.block.log_likelihood
        self.unit = self.block.blend(
            &self.changes[0], direction.slots, direction.slopes, direction.n_terms,
            self.block.values[0],
        )

    cdef void _gather(self, int32_t feature) noexcept nogil:
        """Copy the summands of the few rows that a rare column changes."""
        cdef const Summands* every = &self.block.likelihood.summands
        cdef Py_ssize_t i, n = self.block.columns.load_rare(
            feature, &self.changes[0], &self.rows
        )
        self.summands = Summands(n, &self.predictors[0], &self.responses[0], NULL)
        for i in range(n):
            self.predictors[i] = every.predictors[self.rows[i]]
            self.responses[i] = every.responses[self.rows[i]]
        for i in range(n, padded(n)):
            self.predictors[i] = self.block.likelihood.padding_predictor
            self.responses[i] = self.block.likelihood.padding_response
            self.changes[i] = 0
        if every.weights:
            self.summands.weights = &self.weights[0]
            for i in range(padded(n)):
                self.weights[i] = every.weights[self.rows[i]] if i < n else 0

    cdef Py_ssize_t slot(self) noexcept nogil:
        """Return the slot of the term whose line this is."""
        return self.direction.slots[self.direction.n_terms - 1]

    cdef double absence(self) noexcept nogil:
        """Return the position at which that term's coefficient is 0."""
        return -self.coefficients[self.direction.n_terms - 1]

    cdef void move_to(self, double u) noexcept nogil:
        cdef Py_ssize_t i, t
        cdef double* moved = self.block.likelihood.summands.predictors
        for t in range(self.direction.n_terms):
            self.block.coefficients[self.direction.slots[t]] = (
                self.coefficients[t] + u * self.direction.slopes[t]
            )
        cdef bint is_known = self.rows == NULL and u == self.known_position
        self.block.log_likelihood = self.known_value if is_known else NAN
        u *= self.unit
        if self.rows == NULL:
            add_scaled(
                moved, &self.predictors[0], u, &self.changes[0], padded(self.summands.n)
            )
        else:
            for i in range(self.summands.n):
                moved[self.rows[i]] = self.predictors[i] + u * self.changes[i]

    cdef void resample(self, bitgen_t* rng) noexcept nogil:
        """Take an elliptical slice step (Murray, Adams and MacKay, 2010)."""
        cdef double level = self._log_likelihood(0) - exponential(rng)
        cdef double other = normal(rng) / sqrt(self.prior_precision)
        cdef double u, angle = 2 * M_PI * uniform(rng)
        cdef double low = angle - 2 * M_PI, high = angle
        for _ in range(MAX_SHRINKS):
            # The ellipse about the prior mean, through u = 0 and a draw from the prior
            u = self.prior_mean * (1 - cos(angle)) + other * sin(angle)
            if self._log_likelihood(u) > level:
                self.move_to(u)
                return
            if angle < 0:
                low = angle
            else:
                high = angle
            angle = low + (high - low) * uniform(rng)

    cdef void fit_proposal(self) noexcept nogil:
        """Fit a normal by Newton's method, from where the term is absent.

        An entry and its reverse start from the same state, so they get the same fit.
        """
        cdef double u = self.absence()
        cdef double value, step, low = -INFINITY, high = INFINITY
        cdef double derivatives[2]
        cdef int iteration
        for iteration in range(MAX_NEWTON_STEPS):
            value = self._expand(u, derivatives)
            self.tangent_slope = derivatives[0]
            self.tangent_height = value - u * derivatives[0]
            if iteration == 0:
                self.log_density_without = value + self._log_prior(u)
            self.mode_precision = derivatives[1] + self.prior_precision
            # step = (slope of the log posterior) / (its curvature)
            step = derivatives[0] - self.prior_precision * (u - self.prior_mean)
            step /= self.mode_precision
            if step > 0:
                low = u
            else:
                high = u
            u += step
            if step * step * self.mode_precision <= SHORT_STEP:
                break
            if not low < u < high:
                u = 0.5 * (low + high)
        self.mode = u

    cdef double _expand(self, double u, double* derivatives) noexcept nogil:
        """Return the log-likelihood, and write its slope and curvature.

        The block has been expanded about the state without the term.
        """
        cdef const float* changes = &self.changes[0]
        cdef double value = self.block.log_likelihood
        if u != self.absence() or self.rows != NULL:
            value = self.block.likelihood.along_line(
                &self.summands, changes, u * self.unit, derivatives
            )
        else:
            project(
                derivatives, changes, &self.block.residuals[0], &self.block.bends[0],
                padded(self.summands.n),
            )
        derivatives[0] *= self.unit
        derivatives[1] *= self.unit * self.unit
        return value

    cdef double propose(self, bitgen_t* rng) noexcept nogil:
        if uniform(rng) < PRIOR_SHARE:
            return self.prior_mean + normal(rng) / sqrt(self.prior_precision)
        return self.mode + normal(rng) / sqrt(self.mode_precision)

    cdef double log_importance(self, double u, double floor) noexcept nogil:
        """Weigh the term at u against its absence, over the proposal's density.

        Under the proposal, this weight averages to the term's Bayes factor. A
        result below `floor` may be too high.
        """
        cdef double ridge = self.block.selected_precision
        cdef double log_prior = self._log_prior(u)
        cdef double log_fit = -0.5 * self.mode_precision * (u - self.mode) ** 2
        cdef double wide = PRIOR_SHARE * sqrt(self.prior_precision / ridge)
        cdef double narrow = (1 - PRIOR_SHARE) * sqrt(self.mode_precision / ridge)
        cdef double log_proposal
        if log_fit > log_prior:
            log_proposal = log_fit + log(narrow + wide * exp(log_prior - log_fit))
        else:
            log_proposal = log_prior + log(wide + narrow * exp(log_fit - log_prior))
        # weight = likelihood(u) prior(u) / (likelihood * prior without it * proposal)
        cdef double rest = log_prior - self.log_density_without - log_proposal
        # The log-likelihood is concave, so a tangent settles most proposals.
        cdef double bound = self.tangent_height + self.tangent_slope * u + rest
        return bound if bound < floor else self._log_likelihood(u) + rest

    cdef double _log_likelihood(self, double u) noexcept nogil:
        if u != self.known_position or isnan(self.known_value):
            self.known_position, self.known_value = u, self.block.likelihood.along_line(
                &self.summands, &self.changes[0], u * self.unit, NULL
            )
        return self.known_value

    cdef double _log_prior(self, double u) noexcept nogil:
        return -0.5 * self.prior_precision * (u - self.prior_mean) ** 2
