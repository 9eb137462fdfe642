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
_TICKETS_PER_CANDIDATE, _LEAST_TICKETS = 4, 256


class Tuning:
    """Averages over warm-up. None of them changes the posterior that is sampled.

    The sampler holds on to `curvature`, `tickets` and `n_tickets`, so they change in
    place. A feature is tried in proportion to its tickets. A quarter of them are dealt
    evenly, and find what warm-up has missed.
    """

    def __init__(self, model: Model, saved: Arrays | None) -> None:
        self._model = model
        shape = (model.n_logits, model.n_candidates)
        n_padded = padded_length(model.design.n_rows)
        if saved is None:
            saved = {
                "inclusion": np.full(shape, 1 / (model.n_candidates + 1)),
                "curvature": np.full((model.n_logits, n_padded), 0.1),
                "log_size": 0.0,
            }
        if saved["curvature"].shape != (model.n_logits, n_padded):
            raise ValueError("The stored chains are damaged: they do not fit the rows.")
        self._inclusion = np.array(saved["inclusion"], dtype=np.float32)
        self._log_size = saved["log_size"]
        self.curvature = saved["curvature"].copy()
        total = max(_TICKETS_PER_CANDIDATE * model.n_candidates, _LEAST_TICKETS)
        self.tickets = np.zeros((model.n_logits, total), dtype=np.int32)
        self.n_tickets = np.zeros(shape, dtype=np.int32)
        self._deal_tickets()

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
        self._deal_tickets()

    @property
    def usual_size(self) -> float:
        """The geometric mean of one more than the size of a subset."""
        return math.exp(self._log_size)

    def _deal_tickets(self) -> None:
        """Mix the inclusion probabilities evenly with their flatter square roots."""
        n_candidates = self._model.n_candidates
        if n_candidates == 0:
            return
        everyone = np.arange(n_candidates, dtype=np.int32)
        n_each = self.tickets.shape[1] // (_TICKETS_PER_CANDIDATE * n_candidates)
        n_spare = self.tickets.shape[1] - n_each * n_candidates
        for k, learnt in enumerate(self._inclusion):
            inclusion = learnt.astype(np.float64) + 1e-30
            roots = np.sqrt(inclusion)
            bounds = np.cumsum(roots + inclusion * (roots.sum() / inclusion.sum()))
            bounds = np.rint(bounds * (n_spare / bounds[-1]))
            self.n_tickets[k] = n_each + np.diff(bounds, prepend=0)
            self.tickets[k] = np.repeat(everyone, self.n_tickets[k])

    def shortlist(self) -> NDArray[np.int32]:
        """Return the likeliest features, whose inclusion is worth tallying often."""
        length = _SHORTLIST_BASE + int(4 * self.usual_size * self._model.n_logits)
        if length >= self._model.n_candidates:
            return np.arange(self._model.n_candidates, dtype=np.int32)
        likeliest = np.argpartition(-self._inclusion.sum(axis=0), length)[:length]
        return np.sort(likeliest).astype(np.int32)
