"""What warm-up learns: which features to propose, and how much work a step needs."""

import math

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from .._mcmc import Arrays
from .._typing import FloatArray
from ._columns import ROW_MULTIPLE
from ._jumps import BLOCK_SIZE
from ._model import Model

# Candidates are proposed by a mixture of powers of their inclusion probabilities. The
# flatter parts find what warm-up has missed.
_RATE_MIXTURE = {1.0: 0.4, 0.5: 0.4, 0.0: 0.2}
_SHORTLIST_BASE = 128
# The most rounds in a step, times the rows: an interrupt waits for the step to end.
_MAX_ROW_ROUNDS = 2**20


class Tuning:
    """Averages over warm-up. None of them changes the posterior that is sampled.

    The sampler holds on to `curvature` and `cumulative_rates`, so they change in place.
    """

    def __init__(self, model: Model, saved: Arrays | None) -> None:
        self._model = model
        n_rows = model.design.n_rows
        n_padded = n_rows + -n_rows % ROW_MULTIPLE
        if saved is None:
            saved = {
                "inclusion": np.full(model.n_candidates, 1 / (model.n_candidates + 1)),
                "curvature": np.full((model.n_logits, n_padded), 0.1),
                "size": 0.0,
            }
        self._inclusion = np.array(saved["inclusion"], dtype=np.float32)
        self._size = saved["size"]
        self.curvature = saved["curvature"].copy()
        self.cumulative_rates = np.zeros(model.n_candidates + 1)
        self._set_rates()

    def save(self) -> Arrays:
        return {
            "inclusion": self._inclusion,
            "curvature": self.curvature,
            "size": self._size,
        }

    def learn(
        self, n_earlier: int, inclusion: FloatArray, logits: FloatArray, size: float
    ) -> None:
        """Take in one more state. Later ones, nearer the target, count for more."""
        share = 2 / (n_earlier + 2)
        self._inclusion += share * (inclusion - self._inclusion)
        self._size += share * (size - self._size)
        proba = softmax(logits, axis=0)[-self._model.n_logits :]
        curvature = self.curvature[:, : logits.shape[1]]
        curvature += share * (proba * (1 - proba) - curvature)
        self._set_rates()

    def _set_rates(self) -> None:
        if self._model.n_candidates == 0:
            return
        inclusion = self._inclusion.astype(np.float64) + 1e-30
        rates = self.cumulative_rates[1:]
        rates[:] = 0
        for power, share in _RATE_MIXTURE.items():
            part = inclusion**power
            rates += part * (share / part.sum())
        np.cumsum(rates, out=rates)
        rates /= rates[-1]

    @property
    def n_sweeps(self) -> int:
        """Sweeps over the classes in a step. Few rows make them cheap, and needed."""
        work = self._model.design.n_rows * self._model.n_logits * self._n_blocks
        return int(np.clip(400 // work, 1, 3))

    @property
    def n_rounds(self) -> int:
        """Rounds in each class's turn: enough to free every member about once."""
        rows = self._model.design.n_rows * self._model.n_logits
        return min(self._n_blocks, max(1, _MAX_ROW_ROUNDS // rows))

    @property
    def _n_blocks(self) -> int:
        return math.ceil(max(self._size, self._model.n_fixed) / (0.75 * BLOCK_SIZE))

    def shortlist(self) -> NDArray[np.int32]:
        """Return the likeliest features, whose inclusion is worth tallying often."""
        length = _SHORTLIST_BASE + int(4 * self._size * self._model.n_logits)
        if length >= self._model.n_candidates:
            return np.arange(self._model.n_candidates, dtype=np.int32)
        likeliest = np.argpartition(-self._inclusion, length)[:length]
        return np.sort(likeliest).astype(np.int32)
