"""A class label on each row."""

from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import helmert
from scipy.special import softmax
from sklearn.base import BaseEstimator

from .._input import read_labels
from .._numerics import log_sum_exp
from .._typing import FloatArray, IntArray
from ._logistic import Logistic, losses_of_leads
from ._outcome import Outcome

_LEAST_LOG_PROBA = -1e100
# `link` clips probabilities here, since smaller ones are mostly overconfident.
_LEAST_PROBA = 1e-7


@dataclass(frozen=True, eq=False)
class Classes(Outcome):
    """`y` holds indices into `labels`. Scores are the logits of a softmax."""

    labels: NDArray[Any]

    @staticmethod
    def read(y: Any, estimator: BaseEstimator) -> NDArray[Any]:
        return read_labels(y, estimator)

    @classmethod
    def of(cls, y: NDArray[Any]) -> Self:
        labels, indices = np.unique(y, return_inverse=True)
        return cls(indices, labels)

    @staticmethod
    def log_partition(scores: FloatArray) -> FloatArray:
        return log_sum_exp(scores, axis=0)

    @staticmethod
    def means(scores: FloatArray) -> FloatArray:
        odds = np.exp(scores - scores.max(axis=0))
        return odds / odds.sum(axis=0)

    @staticmethod
    def variances(scores: FloatArray) -> FloatArray:
        proba = Classes.means(scores)
        return proba * (1 - proba)

    @staticmethod
    def link(means: FloatArray) -> FloatArray:
        return np.log(means.clip(_LEAST_PROBA))

    def likelihood(self, weights: FloatArray | None) -> Logistic:
        return Logistic(self.y, weights, self.n_outputs, self.n_predictors)

    @property
    def as_given(self) -> NDArray[Any]:
        return self.labels[self.y]

    @cached_property
    def targets(self) -> FloatArray:
        return 1.0 * (self.y == np.arange(self.n_outputs)[:, None])

    @property
    def n_outputs(self) -> int:
        return len(self.labels)

    @property
    def n_predictors(self) -> int:
        return 1 if self.n_outputs == 2 else self.n_outputs

    @property
    def strata(self) -> IntArray:
        return self.y

    def learnable(self) -> tuple[IntArray, Self]:
        seen, y = np.unique(self.y, return_inverse=True)
        outcome = replace(self, y=y, labels=self.labels[seen])
        return seen[: len(seen) * (len(seen) > 1)], outcome

    def log_likelihoods(
        self, scores: FloatArray, mix: FloatArray | None = None
    ) -> FloatArray:
        # -log p(y) = log(1 + sum over the other classes k of exp(logit_k - logit_y))
        rivals = (self.y + np.arange(1, len(scores))[:, None]) % len(scores)
        rows = np.arange(len(self.y))
        leads = scores[rivals, rows] - scores[self.y, rows]
        leads = np.ascontiguousarray(leads if mix is None else leads @ mix)
        losses_of_leads(leads.reshape(len(leads), -1))
        return -leads[0]

    @classmethod
    def divergence(
        cls, scores: FloatArray, targets: FloatArray
    ) -> tuple[float, FloatArray]:
        # As in any family, but with one exponential for the normalizer and the means.
        top = scores.max(axis=0)
        odds = np.exp(scores - top)
        sums = odds.sum(axis=0)
        total = (np.log(sums) + top).sum() - np.vdot(targets, scores)
        return float(total), odds / sums - targets

    @classmethod
    def average(cls, scores: FloatArray) -> FloatArray:
        # In logs, which still rank rows whose probabilities round to 0.
        total = log_sum_exp(cls.normalized(scores), axis=-1)
        return total - np.log(scores.shape[-1])

    @classmethod
    def average_slopes(cls, scores: FloatArray) -> FloatArray:
        # d log mean(p_k) / d logit_l of a draw = its share of sum(p_k) ([k = l] - p_l)
        log_proba = cls.normalized(scores)
        shares = softmax(log_proba, axis=1)[:, None]
        return shares * (np.eye(len(scores))[..., None] - np.exp(log_proba))

    @staticmethod
    def averaging(variance: float) -> tuple[float, float]:
        # Log odds x have twice the variance of a contrast.
        # E expit(x) ~ expit(E x / sqrt(1 + pi Var x / 8))
        return 2 * variance, (1 + np.pi * variance / 4) ** -0.5

    @staticmethod
    @cache
    def contrasts(n_contrasts: int) -> FloatArray:
        return helmert(n_contrasts + 1)

    @staticmethod
    def normalized(scores: FloatArray) -> FloatArray:
        shifted = scores - scores.max(axis=0)
        shifted -= np.log(np.exp(shifted).sum(axis=0))
        return shifted.clip(_LEAST_LOG_PROBA, out=shifted)


class StatedShares(Classes):
    """Rows whose classes are unknown, from a population with the shares in `labels`."""

    @classmethod
    def for_rows(cls, shares: Any, n_rows: int) -> Self:
        return cls(np.zeros(n_rows, dtype=np.intp), shares)

    @cached_property
    def targets(self) -> FloatArray:
        return np.tile(self.labels[:, None], len(self.y))

    def intercept_estimates(
        self, scores: FloatArray, cohorts: IntArray, start: FloatArray, unit: float
    ) -> tuple[FloatArray, FloatArray]:
        """Match the mean probabilities to the shares, within sampling error."""
        estimates, slope = super().intercept_estimates(scores, cohorts, start, unit)
        proba = self.means(scores + self.own_contrasts.T @ start)
        # Calibrated probabilities vary by share (1 - share) - E p (1 - p).
        expected = self.labels * (1 - self.labels) - np.mean(
            proba * (1 - proba), axis=1
        )
        variance = max(expected.sum(), proba.var(axis=1).sum(), 1e-6) / len(start)
        return estimates, slope**2 / (len(cohorts) * variance)
