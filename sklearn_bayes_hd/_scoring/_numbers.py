"""The metrics of predicted numbers."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from .._typing import FloatArray, IntArray
from ._limits import Metrics, Prior


@dataclass(frozen=True)
class ObservedNumbers:
    """Predictions are a single column."""

    y: FloatArray

    @property
    def target(self) -> FloatArray:
        return self.y[:, None]

    def take(self, rows: IntArray) -> Self:
        return type(self)(self.y[rows])

    def weigh(self, weights: FloatArray, prior: Prior) -> FloatArray:
        return weights / weights.sum(axis=1, keepdims=True)

    def scorer(self, predictions: FloatArray) -> Callable[[FloatArray, Prior], Metrics]:
        errors = self.y - predictions[:, 0]
        x, y = (v - np.median(v) for v in (predictions[:, 0], self.y))
        terms = np.array([errors, errors**2, x, y, x * x, y * y, x * y])

        def score(weights: FloatArray, prior: Prior) -> Metrics:
            bias, squares, x, y, xx, yy, xy = terms @ weights.T
            return {
                "R squared": 1 - squares / np.where(yy > 0, yy - y * y, np.nan),
                "RMSE": np.sqrt(squares),
                "calibration slope": (xy - x * y) / (xx - x * x),
                "mean error": bias,
            }

        return score
