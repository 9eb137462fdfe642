"""Slice sampling of the scales, given the coefficients (Neal 2003)."""

cimport cython
from libc.math cimport M_PI, exp, expm1, log, log1p, sqrt

from ..._numerics._random cimport exponential, uniform, uniform_index
from ._loops cimport deviance
from ._state cimport COEF, DENSE, FORCED, N_SCALES, NOISE, State

# A move follows one scale's logarithm, or one of these.
cdef enum:
    # dense / noise changes, and a row's total variance does not.
    TRADE = 4
    # coef_scale changes, and the selected coefficients with it.
    STRETCH = 5

cdef double SLICE_WIDTH = 1.0
cdef Py_ssize_t MOST_WIDTHS = 16, MOST_SHRINKS = 100


@cython.final
cdef class ScaleMoves:
    def __init__(self, State state, model):
        self.state = state
        for which, prior in enumerate(model.scale_priors):
            self.is_learned[which] = prior.value is None
            self.power[which] = prior.power
            self.low[which], self.high[which] = prior.low, prior.high
        rows = model.rows
        self.n_noise_only = rows.n_samples - 1 - len(rows.eigenvalues)
        self.fixed_squares = rows.residual_squares
        self.mean_eigenvalue = rows.eigenvalues.sum() / max(rows.n_samples - 1, 1)

    cdef void update(self) noexcept nogil:
        self.state.refresh_residuals()
        if self.is_learned[COEF]:
            self._slice_prior(COEF, 0, self.state.n_selected)
            self._stretch()
        if self.is_learned[FORCED]:
            self._slice_prior(FORCED, self.state.n_selected, self.state.n_forced)
        self._sum_residuals()
        if self.is_learned[NOISE]:
            self._slice(NOISE)
        if self.is_learned[DENSE]:
            self._slice(DENSE)
        if self.is_learned[NOISE] and self.is_learned[DENSE]:
            self._slice(TRADE)
        self.state.refresh_precisions()
        self.state.weigh_residuals()

    cdef double log_likelihood(self) noexcept nogil:
        """Return it with the intercept and the dense part integrated out."""
        self._sum_residuals()
        cdef double n = self.n_noise_only + self.state.eigenvalues.shape[0]
        return self._log_likelihood(&self.state.scales[0]) - 0.5 * n * log(2 * M_PI)

    cdef double log_posterior(self) noexcept nogil:
        """Return the log-likelihood, plus the log priors of the effects' two scales."""
        cdef const double* scales = &self.state.scales[0]
        return (
            self.log_likelihood()
            + self._log_prior(scales, COEF)
            + self._log_prior(scales, DENSE)
        )

    cdef void _sum_residuals(self) noexcept nogil:
        cdef Py_ssize_t i
        cdef double squares = self.fixed_squares
        for i in range(self.state.eigenvalues.shape[0], self.state.columns.n_rows):
            squares += self.state.residuals[i] ** 2
        self.noise_only_squares = squares

    cdef void _slice_prior(
        self, int which, Py_ssize_t start, Py_ssize_t count
    ) noexcept nogil:
        """Move the scale of so many terms' coefficients."""
        cdef Py_ssize_t i
        self.coef_squares, self.n_coefs = 0, count
        for i in range(start, start + count):
            self.coef_squares += self.state.coef[self.state.terms[i]] ** 2
        self._slice(which)

    cdef void _stretch(self) noexcept nogil:
        """Many small coefficients pin their scale, and must move with it."""
        cdef Py_ssize_t i, j
        cdef double fit, squares = 0, cross = 0
        cdef double* of_forced = &self.state.column[0]
        self.state.column[:] = 0
        for j in range(self.state.n_candidates, self.state.n_features):
            self.state.columns.add(j, self.state.coef[j], of_forced)
        for i in range(self.state.columns.n_rows):
            fit = self.state.targets[i] - self.state.residuals[i] - of_forced[i]
            squares += self.state.precisions[i] * fit * fit
            cross += self.state.weighted_residuals[i] * fit
        self.fit_squares, self.fit_cross = squares, cross
        cdef double factor = exp(self._slice(STRETCH))
        for i in range(self.state.n_selected):
            self.state.coef[self.state.terms[i]] *= factor
        self.state.refresh_residuals()

    cdef double _slice(self, int direction) noexcept nogil:
        """Step out and shrink; set the scales, and return the distance moved."""
        cdef double level = self._log_density(direction, 0)
        level -= exponential(self.state.rng)
        cdef double left = -SLICE_WIDTH * uniform(self.state.rng)
        cdef double distance, right = left + SLICE_WIDTH
        cdef Py_ssize_t _, which, n_left = uniform_index(self.state.rng, MOST_WIDTHS)
        for _ in range(n_left):
            if not self._log_density(direction, left) > level:
                break
            left -= SLICE_WIDTH
        for _ in range(MOST_WIDTHS - 1 - n_left):
            if not self._log_density(direction, right) > level:
                break
            right += SLICE_WIDTH
        for _ in range(MOST_SHRINKS):
            distance = left + (right - left) * uniform(self.state.rng)
            if self._log_density(direction, distance) > level:
                for which in range(N_SCALES):
                    self.state.scales[which] = self.proposed[which]
                return distance
            if distance < 0:
                left = distance
            else:
                right = distance
        return 0

    cdef double _log_density(self, int direction, double distance) noexcept nogil:
        """Fill `proposed`. No direction has a Jacobian in the scales' logarithms."""
        cdef double* scales = self.proposed
        cdef double noise, dense, growth
        cdef Py_ssize_t which
        for which in range(N_SCALES):
            scales[which] = self.state.scales[which]
        if direction == TRADE:
            noise = scales[NOISE] ** 2
            dense = scales[DENSE] ** 2 * self.mean_eigenvalue
            growth = sqrt((noise + dense) / (noise + dense * exp(2 * distance)))
            scales[NOISE] *= growth
            scales[DENSE] *= growth * exp(distance)
            return (
                self._log_likelihood(scales)
                + self._log_prior(scales, NOISE)
                + self._log_prior(scales, DENSE)
            )
        which = COEF if direction == STRETCH else direction
        scales[which] *= exp(distance)
        if direction == STRETCH:
            # The residuals become r - growth Z w.
            growth = expm1(distance)
            return self._log_prior(scales, COEF) + growth * (
                self.fit_cross - 0.5 * growth * self.fit_squares
            )
        if direction == COEF or direction == FORCED:
            return (
                self._log_prior(scales, which)
                - self.n_coefs * distance
                - 0.5 * self.coef_squares / scales[which] ** 2
            )
        return self._log_prior(scales, which) + self._log_likelihood(scales)

    cdef double _log_likelihood(self, const double* scales) noexcept nogil:
        """-1/2 sum(log variance + residual^2 / variance)"""
        cdef double noise = scales[NOISE] ** 2, dense = scales[DENSE] ** 2
        cdef Py_ssize_t n = self.state.eigenvalues.shape[0]
        cdef double total = self.n_noise_only * log(noise)
        total += self.noise_only_squares / noise
        if n:
            total += deviance(
                &self.state.residuals[0], &self.state.eigenvalues[0], noise, dense, n
            )
        return -0.5 * total

    cdef double _log_prior(self, const double* scales, int which) noexcept nogil:
        """See `ScalePrior`."""
        cdef double scale = scales[which], power = self.power[which]
        return (
            power * log(scale)
            - 0.5 * (1 + power) * log1p((scale / self.high[which]) ** 2)
            - 0.5 * (self.low[which] / scale) ** 2
        )
