"""The contract between a kind of y and the methods that model it."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator

from .._input import read_outcomes
from .._memory import batches
from .._typing import FloatArray, IntArray
from ._links import Link

# Newton's method overshoots where a cohort's rows are nearly all alike.
_LONGEST_STEP = 2.0


@dataclass(frozen=True, eq=False)
class Outcome(Link):
    """The y of some rows, and its likelihood.

    A model gives each row *scores*, under which its log-likelihood is, but for a
    constant, ``targets . scores - log_partition(scores)``. The defaults suit one number
    a row.
    """

    y: NDArray[Any]
    # Each row's cohort, numbered from 0. A part of the rows may lack some of them.
    cohorts: IntArray | None = field(default=None, kw_only=True)
    n_cohorts: int = field(default=0, kw_only=True)

    @staticmethod
    def read(y: Any, estimator: BaseEstimator) -> NDArray[Any]:
        """Check what a user gave, and return it as a vector."""
        return read_outcomes(y, estimator)

    @classmethod
    def of(cls, y: NDArray[Any]) -> Self:
        """Return the outcome of a vector from `read`."""
        return cls(y)

    def likelihood(self, weights: FloatArray | None) -> Any:
        """Return a new `Likelihood`: the kernel for a reversible-jump chain."""
        raise NotImplementedError(f"{type(self).__name__} has no kernel.")

    @property
    def as_given(self) -> NDArray[Any]:
        """y in the form that any package's `fit` reads."""
        return self.y

    @property
    def as_numbers(self) -> NDArray[Any]:
        """y as one number a row, for a checksum."""
        return self.y

    @property
    def targets(self) -> FloatArray:
        """The sufficient statistics, by output and row."""
        return self.y[None]

    @property
    def n_outputs(self) -> int:
        return 1

    @property
    def n_predictors(self) -> int:
        """The number of last outputs that a sparse model fits. The others stay 0."""
        return self.n_outputs

    @property
    def own_contrasts(self) -> FloatArray:
        return self.contrasts(max(self.n_outputs - 1, 1))

    @property
    def score_unit(self) -> float:
        """A typical difference in scores, which scales the priors of the cohorts."""
        return 1.0

    @property
    def intercept_cohorts(self) -> IntArray:
        """Which intercept of a cohort each row needs in a sampler, or -1 for none."""
        if self.cohorts is None:
            return np.full(len(self.y), -1)
        return np.unique(self.cohorts, return_inverse=True)[1]

    @property
    def strata(self) -> IntArray:
        """Each row's stratum, numbered from 0. Folds share out each stratum evenly."""
        return np.zeros(len(self.y), dtype=np.intp)

    def take(self, rows: IntArray | slice) -> Self:
        """Return the outcome of some rows."""
        cohorts = None if self.cohorts is None else self.cohorts[rows]
        return replace(self, y=self.y[rows], cohorts=cohorts)

    def learnable(self) -> tuple[IntArray, Self]:
        """Return the outputs that these rows say anything of, and their outcome."""
        return np.arange(self.n_outputs), self

    def null_scores(self) -> FloatArray:
        """Return the best scores that are the same for all rows."""
        return self.link(self.targets.mean(axis=1))

    def log_likelihoods(
        self, scores: FloatArray, mix: FloatArray | None = None
    ) -> FloatArray:
        """Return each row's log-likelihood under scores by output, row and draw.

        With `mix`, the draws are ``scores @ mix``.
        """
        scores = scores if mix is None else scores @ mix
        fits = np.einsum("ki,kid->id", self.targets, scores)
        return fits - self.log_partition(scores)

    def total_log_likelihood(
        self, scores: FloatArray, mix: FloatArray, counts: FloatArray
    ) -> FloatArray:
        """Return the log-likelihood of each draw of ``scores @ mix``.

        It is summed over the rows, with `counts` as their weights.
        """
        total = np.zeros(mix.shape[1])
        for rows in batches(
            len(counts), len(total) * self.n_predictors, is_cached=True
        ):
            total += counts[rows] @ self.take(rows).log_likelihoods(
                scores[:, rows], mix
            )
        return total

    def loss(self, scores: FloatArray) -> tuple[float, FloatArray]:
        """Return minus the log-likelihood of these rows, and its gradient."""
        return self.divergence(scores, self.targets)

    def curvatures(self, scores: FloatArray) -> FloatArray:
        """Return the second derivative of `loss` in each score, or a bound on it."""
        return self.variances(scores)

    def intercept_estimates(
        self, scores: FloatArray, cohorts: IntArray, start: FloatArray, unit: float
    ) -> tuple[FloatArray, FloatArray]:
        """Return each cohort's own intercept and its information, by Newton's method.

        Intercepts go by contrast and cohort. One step is taken from `start`.
        """
        contrasts, n_cohorts = self.own_contrasts, start.shape[1]
        scores = scores + (contrasts.T @ start)[:, cohorts]
        slopes = [
            np.bincount(cohorts, s, n_cohorts) for s in contrasts @ self.loss(scores)[1]
        ]
        curvatures = [
            np.bincount(cohorts, c, n_cohorts) for c in self.curvatures(scores)
        ]
        # One number serves all contrasts. It is that of the class most in doubt, since
        # with the classes' mean the steps would overshoot, and never converge.
        information = np.max(curvatures, axis=0) * len(curvatures) / len(contrasts)
        least = np.abs(slopes).max(axis=0) / _LONGEST_STEP
        information = np.maximum(information, least).clip(1e-9)
        return start - slopes / information, information
