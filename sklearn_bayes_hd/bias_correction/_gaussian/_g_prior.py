"""The naive Bayes model of continuous features, as a function of g.

Features are scaled so that their between- and within-class sums of squares add to 1.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import special

from ..._base import check_stored
from ..._typing import FloatArray, IntArray
from .._shared._grid import Grid, adaptive_grid, depth_for_prediction
from .._shared._screening import Discards

#: The least within-class share: a column equal to the class would have none.
MIN_WITHIN = 1e-9
_LOG_G_SD = 3.0
_LOG_G_BOUND = 15.0
# A score of at most zero has no probability, but the posterior has a limit there.
_MIN_THRESHOLD = 1e-24


class Features(NamedTuple):
    """The kept features in training. Effects are in scaled units."""

    counts: IntArray  # the observed values, by class and feature
    means: FloatArray
    inverse_scales: FloatArray
    effects: FloatArray  # by class and feature
    between: FloatArray

    def check_stored(self, n_kept: int) -> None:
        """Raise unless each loaded array has an entry for every kept feature."""
        fits = all(values.shape[-1] == n_kept for values in self)
        check_stored(
            fits and self.counts.shape == self.effects.shape, "a feature is cut"
        )


def residual_share(between: FloatArray, g: FloatArray | float) -> FloatArray:
    """Return the share of a feature's sum of squares that counts as noise, given g."""
    return np.maximum(1 - between, MIN_WITHIN) + between / (1 + g)


class GaussianModel:
    """The posterior of log g.

    Parameters
    ----------
    class_count : ndarray of shape (n_classes,)
        The class sizes.
    features : Features
        The kept features.
    discards : Discards
        What is known of the other features.
    """

    def __init__(
        self, class_count: IntArray, features: Features, discards: Discards
    ) -> None:
        self._n_samples, self._n_classes = int(class_count.sum()), class_count.size
        self._between, self._discards = features.between, discards
        self._freedoms = features.counts.sum(axis=0) - 1.0
        self._n_contrasts = np.count_nonzero(features.counts) - features.between.size

    def log_density(self, log_gs: FloatArray) -> FloatArray:
        """Return the unnormalised log posterior density of log g."""
        gs = np.exp(log_gs)
        residuals = [
            self._freedoms @ np.log(residual_share(self._between, g)) for g in gs
        ]
        # Each feature gives (1 + g)^(-(n_classes - 1) / 2) residual^(-(n - 1) / 2).
        return self.log_factor(gs) - 0.5 * (
            (log_gs / _LOG_G_SD) ** 2 + self._n_contrasts * np.log1p(gs) + residuals
        )

    def log_factor(self, gs: FloatArray) -> FloatArray:
        """Return the log probability that the discards would score as low as known."""
        a, b = (self._n_classes - 1) / 2, (self._n_samples - self._n_classes) / 2
        # With one case in every class all scores are 1, and so say nothing.
        if not self._discards.total or b == 0:
            return np.zeros_like(gs)
        between = max(float(self._discards.threshold), _MIN_THRESHOLD)
        within = max(1 - between, MIN_WITHIN)
        # This is the CDF of F(2a, 2b) at the threshold's statistic over 1 + g.
        x = between / (between + within * (1 + gs))
        return float(self._discards.total) * _log_beta_cdf(a, b, x)

    def shrinkage(self) -> float:
        """Return the posterior mean of g / (1 + g), which shrinks an effect."""
        return float(np.exp(self.grid.log_masses) @ special.expit(self.grid.nodes))

    def typical_value(self) -> float:
        """Return the g that shrinks effects as much as the posterior does."""
        return 1 / (1 / self.shrinkage() - 1)

    @cached_property
    def grid(self) -> Grid:
        """The posterior of log g."""
        depth = depth_for_prediction(self._between.size, self._n_samples)
        return adaptive_grid(
            self.log_density, -_LOG_G_BOUND, _LOG_G_BOUND, center=0, depth=depth
        )


def _log_beta_cdf(a: float, b: float, x: FloatArray) -> FloatArray:
    """Keep full precision both near 1 and, with many classes, below float range."""
    cdf = special.betainc(a, b, x)
    high, low = cdf > 0.5, cdf < 1e-280
    result = np.log(np.where(low, 1, cdf))
    result[high] = np.log1p(-special.betaincc(a, b, x[high]))
    x = x[low]
    result[low] = (
        a * np.log(x)
        + b * np.log1p(-x)
        - np.log(a)
        - special.betaln(a, b)
        + np.log(special.hyp2f1(a + b, 1, a + 1, x))
    )
    return result
