"""The naive Bayes model of binary features, as a function of alpha."""

import math
from functools import cached_property

import numpy as np

from ..._typing import FloatArray, IntArray, Matrix
from .._shared._grid import Grid, adaptive_grid, depth_for_prediction
from .._shared._screening import Discards
from ._lattice import AdjustmentFactor, ColumnLikelihood, Lattice
from ._scores import distinct_counts

# Beyond this log alpha no data can tell the classes apart: the likelihood is flat.
_FLAT = 35.0
# These keep every number well within the range of floats, whatever the prior.
_MODE_RANGE = (-100.0, 100.0)
_SHAPE_RANGE = (1e-12, 1e12)


def log_likelihood_given_alpha(
    X: Matrix, ones: IntArray, sizes: IntArray, alpha: float
) -> FloatArray:
    """Return the log-likelihood of binary rows in two groups, of shape (n_rows, 2).

    The groups have these `sizes` and, of shape (2, k), these counts of `ones`.
    """
    pairs, pair_of = distinct_counts(ones[0], ones[1], sizes[1])
    theta = ColumnLikelihood(Lattice(*sizes.tolist()), pairs)(alpha)[1][pair_of]
    # P(x = 1 | group) = (ones + alpha E[theta]) / (size + alpha)
    one, zero = ones + alpha * theta, (sizes[:, None] - ones) + alpha * (1 - theta)
    return X @ np.log(one / zero).T + np.log(zero / (one + zero)).sum(axis=1)


class BinaryModel:
    """The posterior of log alpha, and the features' probabilities given alpha.

    Parameters
    ----------
    class_count : ndarray of shape (2,)
        The class sizes.
    ones : ndarray of shape (2, n_pairs)
        The distinct pairs of counts of ones among the kept features.
    repeats : ndarray of shape (n_pairs,)
        The number of kept features with each pair.
    prior : ndarray of shape (2,)
        The shape and scale of alpha's inverse gamma prior.
    discards : Discards
        What is known of the other features.
    """

    def __init__(
        self,
        class_count: IntArray,
        ones: IntArray,
        repeats: IntArray,
        prior: FloatArray,
        discards: Discards,
    ) -> None:
        lattice = Lattice(*class_count.tolist())
        self._class_count = class_count
        self._ones, self._zeros = ones, class_count[:, None] - ones
        self._repeats = repeats.astype(np.float64)
        self._depth = depth_for_prediction(repeats.sum(), class_count.sum())
        self._center = math.log(class_count.sum())
        shape, scale = np.clip(prior[0], *_SHAPE_RANGE), prior[1]
        self._shape = float(shape)
        # A shape too large leaves the mode where it was; one too small, the scale.
        prior_mode = math.log(scale) - math.log(max(shape, prior[0]))
        self._prior_mode = float(np.clip(prior_mode, *_MODE_RANGE))
        self._flat = max(_FLAT, self._prior_mode + 15)
        self._likelihood = ColumnLikelihood(lattice, ones)
        self._factor = AdjustmentFactor(lattice, discards) if discards.total else None
        self._evaluations: dict[float, tuple[float, FloatArray]] = {}

    @cached_property
    def grid(self) -> Grid:
        """The posterior of log alpha. The last node takes the flat tail."""
        nodes, log_masses = adaptive_grid(
            self._log_density,
            lower=min(self._prior_mode + min(math.log(self._shape), 0), 0) - 20,
            upper=self._flat + 40 / self._shape,
            center=self._center,
            depth=self._depth,
        )
        last = np.searchsorted(nodes, self._flat)
        if last < nodes.size:
            nodes[last] = self._flat
            log_masses[last] = np.logaddexp.reduce(log_masses[last:])
        return Grid(nodes[: last + 1], log_masses[: last + 1])

    def shrinkage(self) -> float:
        """Return the posterior mean of the factor that shrinks a feature's effect."""
        grid, sizes = self.grid, self._class_count[:, None]
        by_class = np.exp(grid.log_masses) @ (sizes / (sizes + np.exp(grid.nodes))).T
        # The smaller class lies further from the pooled mean, so it weighs more.
        return float(np.average(by_class, weights=self._class_count[::-1]))

    def log_probabilities(
        self, log_alphas: FloatArray
    ) -> tuple[FloatArray, FloatArray]:
        """Return log P(x = 0) and log P(x = 1) in a new case, by pair, class, alpha."""
        thetas = [self._evaluate(log_alpha)[1] for log_alpha in log_alphas.tolist()]
        theta, alphas = np.transpose(thetas)[:, None], np.exp(log_alphas)
        zero = self._zeros.T[:, :, None] + alphas * (1 - theta)
        one = self._ones.T[:, :, None] + alphas * theta
        return np.log(zero / (zero + one)), np.log(one / (zero + one))

    def typical_value(self) -> float:
        """Return the alpha that shrinks effects as much as the posterior does."""
        alphas, masses = np.exp(self.grid.nodes), np.exp(self.grid.log_masses)
        shrinkage = 1 / (alphas + self._class_count.mean())
        return float(np.average(alphas, weights=masses * shrinkage))

    def _log_density(self, log_alphas: FloatArray) -> FloatArray:
        distance = log_alphas - self._prior_mode
        log_prior = -self._shape * (distance + np.expm1(-distance))
        return log_prior + [self._evaluate(x)[0] for x in log_alphas.tolist()]

    def _evaluate(self, log_alpha: float) -> tuple[float, FloatArray]:
        """Return the log-likelihood, and each pair's posterior mean of theta."""
        log_alpha = min(log_alpha, self._flat)
        if log_alpha not in self._evaluations:
            alpha = math.exp(log_alpha)
            log_proba, theta = self._likelihood(alpha)
            log_likelihood = float(log_proba @ self._repeats)
            if self._factor is not None:
                log_likelihood += self._factor.log(alpha)
            self._evaluations[log_alpha] = log_likelihood, theta
        return self._evaluations[log_alpha]
