"""The contract between a kind of y and the methods that model it."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.utils import gen_batches

from .._input import read_outcomes
from .._typing import FloatArray, IntArray

_BATCH_VALUES = 2**16
_NODES, _NODE_WEIGHTS = np.polynomial.legendre.leggauss(16)


def along_path(
    function: Callable[[FloatArray], FloatArray], start: FloatArray, end: FloatArray
) -> FloatArray:
    """Return a function's mean on the straight line from `start` to `end`."""
    values = (function(start + (end - start) * (node + 1) / 2) for node in _NODES)
    return sum(map(np.multiply, values, _NODE_WEIGHTS / 2), np.zeros(()))


@dataclass(frozen=True, eq=False)
class Outcome(ABC):
    """The y of some rows, from an exponential family.

    A model gives each row *scores*, under which its log-likelihood is, but for a
    constant, ``targets . scores - log_partition(scores)``. Scores have an axis of
    outputs, one of rows, and then any others. The defaults suit one number a row.
    """

    y: NDArray[Any]

    @staticmethod
    def read(y: Any, estimator: BaseEstimator) -> NDArray[Any]:
        """Check what a user gave, and return it as a vector."""
        return read_outcomes(y, estimator)

    @classmethod
    def of(cls, y: NDArray[Any]) -> Self:
        """Return the outcome of a vector from `read`."""
        return cls(y)

    @staticmethod
    @abstractmethod
    def log_partition(scores: FloatArray) -> FloatArray:
        """Return the log of the density's normalizer. The axis of outputs goes."""

    @staticmethod
    @abstractmethod
    def means(scores: FloatArray) -> FloatArray:
        """Return the expected targets: the first derivatives of `log_partition`."""

    @staticmethod
    @abstractmethod
    def variances(scores: FloatArray) -> FloatArray:
        """Return the targets' variances: the second derivatives."""

    @staticmethod
    @abstractmethod
    def link(means: FloatArray) -> FloatArray:
        """Return finite scores that have these means."""

    def likelihood(self, weights: FloatArray | None) -> Any:
        """Return a new `Likelihood`: the kernel for a reversible-jump chain."""
        raise NotImplementedError(f"{type(self).__name__} has no kernel.")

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
    def strata(self) -> IntArray:
        """For each row, a number from 0 whose rows folds should share out evenly."""
        return np.zeros(len(self.y), dtype=np.intp)

    @property
    def spread(self) -> float:
        """The error in a mean that is as bad as one of 1 in a coin's probability."""
        return 2 * float(self.y.std()) or 1.0

    def take(self, rows: IntArray | slice) -> Self:
        """Return the outcome of some rows."""
        return replace(self, y=self.y[rows])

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
        """Return that of each draw of ``scores @ mix``, with rows counted so often."""
        total = np.zeros(mix.shape[1])
        size = max(1, _BATCH_VALUES // (len(total) * self.n_predictors))
        for rows in gen_batches(len(counts), size):
            total += counts[rows] @ self.take(rows).log_likelihoods(
                scores[:, rows], mix
            )
        return total

    def misfit(self, scores: FloatArray) -> tuple[float, FloatArray]:
        """Return minus the log-likelihood of these rows, and its gradient."""
        return self.loss(scores, self.targets)

    def curvatures(self, scores: FloatArray) -> FloatArray:
        """Return the second derivative of `misfit` in each score, or a bound on it."""
        return self.variances(scores)

    @classmethod
    def loss(cls, scores: FloatArray, targets: FloatArray) -> tuple[float, FloatArray]:
        """Return minus the log-likelihood of any targets, and its gradient."""
        total = cls.log_partition(scores).sum() - np.vdot(targets, scores)
        return float(total), cls.means(scores) - targets

    @classmethod
    def average(cls, scores: FloatArray) -> FloatArray:
        """Return the scores of the mean prediction, over draws on the last axis."""
        return cls.link(cls.means(scores).mean(axis=-1))

    @classmethod
    def average_slopes(cls, scores: FloatArray) -> FloatArray:
        """Return the derivatives of `average` in one row's scores by output and draw.

        A first axis has the outputs of the average.
        """
        at_average = cls.variances(cls.average(scores))[:, None]
        return (cls.variances(scores) / at_average / scores.shape[1])[None]

    @staticmethod
    def contrasts(n_contrasts: int) -> FloatArray:
        """Return orthonormal rows that span the scores which the likelihood sees.

        There is one less than there are outputs, or one for a single output.
        """
        return np.eye(n_contrasts)

    @staticmethod
    def normalized(scores: FloatArray) -> FloatArray:
        """Return the one usual form of scores that have the same means."""
        return scores
