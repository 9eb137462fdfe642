"""How scores relate to expected targets, which needs no y.

Scores have an axis of outputs, one of rows, and then any others.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable

import numpy as np

from .._typing import FloatArray

_NODES, _NODE_WEIGHTS = np.polynomial.legendre.leggauss(16)


def along_path(
    function: Callable[[FloatArray], FloatArray], start: FloatArray, end: FloatArray
) -> FloatArray:
    """Return a function's mean on the straight line from `start` to `end`."""
    values = (function(start + (end - start) * (node + 1) / 2) for node in _NODES)
    return sum(map(np.multiply, values, _NODE_WEIGHTS / 2), np.zeros(()))


class Link(ABC):
    """The canonical link of an exponential family. The defaults suit one output."""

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

    @classmethod
    def divergence(
        cls, scores: FloatArray, targets: FloatArray
    ) -> tuple[float, FloatArray]:
        """Return the Kullback-Leibler divergence from any targets, and its gradient.

        It lacks a term that depends on the targets alone.
        """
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
    def averaging(variance: float) -> tuple[float, float]:
        """Given the variance of a contrast, return that of a reported score.

        Also return the factor on the scores that averages the means over it.
        """
        return variance, 1.0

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


class IdentityLink(Link):
    """Scores are their own means, and the divergence is half the squared distance."""

    @staticmethod
    def log_partition(scores: FloatArray) -> FloatArray:
        return scores[0] ** 2 / 2

    @staticmethod
    def means(scores: FloatArray) -> FloatArray:
        return scores

    @staticmethod
    def variances(scores: FloatArray) -> FloatArray:
        return np.ones_like(scores)

    @staticmethod
    def link(means: FloatArray) -> FloatArray:
        return means
