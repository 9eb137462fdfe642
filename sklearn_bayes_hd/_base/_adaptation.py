"""How a model's scores become those of one cohort, or of an unknown one."""

from typing import Any, NamedTuple, Self

import numpy as np
from scipy.special import ndtri

from .._rows import Centring, values_at
from .._typing import FloatArray, IntArray, Matrix


class Adaptation(NamedTuple):
    """Columns are centred, and the model's scores s of them are then adjusted:

        adjusted = slope * s + weights @ (covariates - their means) + shift
        scores = flattening * adjusted + log_prior_ratio

    A slope below 1 discounts the features, and `weights` give the covariates back their
    whole effect. `variance` is that of a true score about the adjusted one, and
    `flattening` averages probabilities over it. For times, `log_hazards` is the
    baseline.
    """

    centring: dict[str, Any] | None
    slope: float
    covariates: IntArray
    covariate_means: FloatArray
    weights: FloatArray
    shift: FloatArray
    variance: float = 0.0
    flattening: float = 1.0
    log_prior_ratio: Any = 0.0
    log_hazards: Any = None

    @classmethod
    def by_centring(cls, centring: Centring | None, shift: FloatArray) -> Self:
        """Return a known cohort's adaptation, which does not shrink the effects."""
        nothing, weights = np.empty(0, dtype=np.intp), np.empty((len(shift), 0))
        table = None if centring is None else centring._asdict()
        return cls(table, 1.0, nothing, np.empty(0), weights, shift)

    def columns(self, X: Matrix) -> Matrix:
        """Return checked rows as the model is to see them."""
        if self.centring is None:
            return X
        return Centring(**self.centring).apply(X, np.zeros(X.shape[0], dtype=np.intp))

    def covariate_scores(self, X: Matrix) -> FloatArray:
        return self.weights @ self._deviations(X).T

    def adjusted(self, X: Matrix, scores: FloatArray) -> FloatArray:
        """Return the centre of the true scores, by output and row."""
        return self.slope * scores + self.covariate_scores(X) + self.shift[:, None]

    def scores(self, X: Matrix, scores: FloatArray) -> FloatArray:
        """Return the scores of the mean prediction, by output and row."""
        ratio = np.reshape(self.log_prior_ratio, (-1, 1))
        return self.flattening * self.adjusted(X, scores) + ratio

    def terms(self, row: FloatArray, by_feature: FloatArray) -> FloatArray:
        """Return what each value adds to `scores`, given the model's own terms."""
        terms = self.slope * by_feature
        terms[:, self.covariates] += self.weights * self._deviations(row)
        return self.flattening * terms

    def formula(self, coef: FloatArray, intercept: FloatArray) -> tuple[Any, Any]:
        """Return `scores` as a linear formula of X, by output, given the model's."""
        if self.centring is not None:
            factors, offsets = Centring(**self.centring).by_column()
            coef, intercept = coef * factors, intercept - coef @ offsets
        coef = self.slope * coef
        coef[:, self.covariates] += self.weights
        intercept = self.slope * intercept + self.shift
        intercept -= self.weights @ self.covariate_means
        return (
            self.flattening * coef,
            self.flattening * intercept + self.log_prior_ratio,
        )

    @np.errstate(invalid="ignore")
    def limits(
        self, limits: FloatArray, before: FloatArray, after: FloatArray, tail: float
    ) -> FloatArray:
        """Move limits from one centre to another, and widen them by the variance.

        Lower and upper limits lie along a last axis, on the scale of the scores.
        """
        halves = np.nan_to_num(limits - before[..., None], posinf=np.inf, neginf=np.inf)
        halves = np.hypot(halves, ndtri(tail) * np.sqrt(self.variance))
        return after[..., None] + halves * [-1, 1]

    def _deviations(self, X: Matrix) -> FloatArray:
        return np.nan_to_num(values_at(X, self.covariates) - self.covariate_means)


def means_by_cohort(values: FloatArray, cohorts: IntArray) -> FloatArray:
    """Average values by output and row, into values by output and cohort."""
    return np.array([np.bincount(cohorts, v) for v in values]) / np.bincount(cohorts)


def regression_dilution(
    scores: FloatArray, batch_effects: FloatArray, cohorts: IntArray
) -> tuple[float, float]:
    """Regress a score on itself plus the batch effect of an unknown cohort.

    Return the slope and the residual variance. Both arrays go by contrast and row.
    """
    shifts = means_by_cohort(batch_effects, cohorts)
    n_cohorts, signal = shifts.shape[1], scores.var(axis=1).mean()
    # Few cohorts understate how far the next one may lie, as in Student's t.
    noise = shifts.var(axis=1).mean() * (n_cohorts + 1) / max(n_cohorts - 2, 0.5)
    noise += np.var(batch_effects - shifts[:, cohorts])
    slope = signal / (signal + noise) if noise else 1.0
    return float(slope), float(slope * noise)
