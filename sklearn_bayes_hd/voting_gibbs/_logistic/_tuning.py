"""What warm-up learns: which features to propose, and in which directions."""

import math

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from ..._mcmc import Arrays
from ..._typing import FloatArray
from .._design import padded_length
from ._model import Model

_SHORTLIST_BASE = 128


class Tuning:
    """Averages over warm-up. None of them changes the posterior that is sampled.

    The sampler holds on to `curvature` and `cumulative_rates`, so they change in place.
    """

    def __init__(self, model: Model, saved: Arrays | None) -> None:
        self._model = model
        if saved is None:
            n_padded = padded_length(model.design.n_rows)
            saved = {
                "inclusion": np.full(model.n_candidates, 1 / (model.n_candidates + 1)),
                "curvature": np.full((model.n_logits, n_padded), 0.1),
                "log_size": 0.0,
            }
        self._inclusion = np.array(saved["inclusion"], dtype=np.float32)
        self._log_size = saved["log_size"]
        self.curvature = saved["curvature"].copy()
        self.cumulative_rates = np.zeros(model.n_candidates + 1)
        self._set_rates()

    def save(self) -> Arrays:
        return {
            "inclusion": self._inclusion,
            "curvature": self.curvature,
            "log_size": self._log_size,
        }

    def learn(
        self, n_earlier: int, inclusion: FloatArray, logits: FloatArray, size: float
    ) -> None:
        """Take in one more state. Later ones, nearer the target, count for more."""
        share = 2 / (n_earlier + 2)
        self._inclusion += share * (inclusion - self._inclusion)
        self._log_size += share * (math.log1p(size) - self._log_size)
        proba = softmax(logits, axis=0)[-self._model.n_logits :]
        curvature = self.curvature[:, : logits.shape[1]]
        curvature += share * (proba * (1 - proba) - curvature)
        self._set_rates()

    @property
    def usual_size(self) -> float:
        """The geometric mean of one more than the size of a subset."""
        return math.exp(self._log_size)

    def _set_rates(self) -> None:
        """Mix the inclusion probabilities evenly with their flatter square roots."""
        if self._model.n_candidates == 0:
            return
        inclusion = self._inclusion.astype(np.float64) + 1e-30
        roots = np.sqrt(inclusion)
        rates = self.cumulative_rates[1:]
        np.multiply(inclusion, roots.sum() / inclusion.sum(), out=rates)
        rates += roots
        np.cumsum(rates, out=rates)
        rates /= rates[-1]

    def shortlist(self) -> NDArray[np.int32]:
        """Return the likeliest features, whose inclusion is worth tallying often."""
        length = _SHORTLIST_BASE + int(4 * self.usual_size * self._model.n_logits)
        if length >= self._model.n_candidates:
            return np.arange(self._model.n_candidates, dtype=np.int32)
        likeliest = np.argpartition(-self._inclusion, length)[:length]
        return np.sort(likeliest).astype(np.int32)
