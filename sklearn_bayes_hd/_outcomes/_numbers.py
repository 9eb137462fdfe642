"""A measurement on each row."""

import numpy as np
from scipy import ndimage

from .._typing import FloatArray, IntArray
from ._links import IdentityLink
from ._outcome import Outcome

# Deviations are clipped at this multiple of the 90th percentile of their sizes.
_WINSORIZING = 4.0


class Numbers(IdentityLink, Outcome):
    """Numbers that are normal about their scores, with a variance of 1."""

    @property
    def score_unit(self) -> float:
        """The standard deviation, winsorized so that a typing error has little say."""
        deviations = _winsorized(self.y - np.median(self.y))
        largest = np.abs(deviations).max()  # Squares could overflow.
        return float(largest * np.std(deviations / largest)) if largest else 1.0

    def intercept_estimates(
        self, scores: FloatArray, cohorts: IntArray, start: FloatArray, unit: float
    ) -> tuple[FloatArray, FloatArray]:
        """Return the mean residuals. Their variance within cohorts is estimated."""
        residuals = self.y - scores[0]
        sizes = np.bincount(cohorts, None, start.shape[1])
        medians = np.zeros(len(sizes))
        medians[sizes > 0] = ndimage.median(residuals, cohorts, np.flatnonzero(sizes))
        deviations = _winsorized(residuals - medians[cohorts])
        means = np.bincount(cohorts, deviations, len(sizes)) / sizes.clip(1)
        # A prior row with a deviation of one unit keeps the variance positive, even if
        # each cohort has a single row.
        squares = np.sum((deviations - means[cohorts]) ** 2) + unit**2
        variance = squares / (len(cohorts) - np.count_nonzero(sizes) + 1)
        return (medians + means)[None], sizes.clip(1e-9) / variance


def _winsorized(deviations: FloatArray) -> FloatArray:
    limit = (
        _WINSORIZING * np.quantile(np.abs(deviations), 0.9, method="lower") or np.inf
    )
    return deviations.clip(-limit, limit)
