"""What a chain learns: which features to propose, and in which directions."""

import math

import numpy as np
from numpy.typing import NDArray

from ..._mcmc import Arrays
from ..._typing import FloatArray, IntArray
from .._design import padded_length
from ._problem import Model

_SHORTLIST_BASE = 128
_ENTRIES_PER_CANDIDATE, _LEAST_ENTRIES, _MOST_ENTRIES = 4, 256, 2**15
_MOST_FRONT_RUNNERS = 1024
# Subnormal products would be slow.
_LEAST_CURVATURE = 1e-12
# What warm-up has learnt counts as this many draws.
_WARM_UP_WEIGHT = 20
_LEARNT_SHARE, _ROOT_SHARE, _RANK_SHARE = 0.35, 0.35, 0.3


def front_runners(products: NDArray[np.float32]) -> IntArray:
    """Rank the candidates whose products with each centred target are largest."""
    weakness, n_candidates = -np.abs(products), products.shape[1]
    if n_candidates <= _MOST_FRONT_RUNNERS:
        return np.argsort(weakness)
    best = np.argpartition(weakness, _MOST_FRONT_RUNNERS)[:, :_MOST_FRONT_RUNNERS]
    order = np.argsort(np.take_along_axis(weakness, best, axis=1))
    return np.take_along_axis(best, order, axis=1)


class Tuning:
    """Averages over past steps. None of them changes the posterior that is sampled.

    The sampler keeps `curvature`, `lookup` and `proposal_weights`, so they change in
    place.
    """

    def __init__(self, model: Model, saved: Arrays | None) -> None:
        self._model = model
        shape = (model.n_predictors, model.n_candidates)
        n_padded = padded_length(model.design.n_rows)
        is_new = saved is None
        if saved is None:
            curvature = np.full((model.n_predictors, n_padded), 0.1)
            if model.weights is not None:
                curvature[:, : len(model.weights)] *= model.weights
            saved = {
                "inclusion": np.full(shape, 1 / (model.n_candidates + 1)),
                "curvature": curvature,
                "log_size": 0.0,
            }
        self._inclusion = np.array(saved["inclusion"], dtype=np.float32)
        self._log_size = saved["log_size"]
        # One more than the typical size of a subset
        self.usual_size = math.exp(self._log_size)
        self.curvature = np.array(saved["curvature"], dtype=np.float32)
        total = _ENTRIES_PER_CANDIDATE * model.n_candidates
        total = min(max(total, _LEAST_ENTRIES), _MOST_ENTRIES)
        self.lookup = np.zeros((model.n_predictors, total), dtype=np.int32)
        self.proposal_weights = np.zeros(shape, dtype=np.int32)
        if is_new:  # A reopened chain is past its warm-up, and revises them at once.
            self._set_proposal(self._inclusion)

    def save(self) -> Arrays:
        return {
            "inclusion": self._inclusion,
            "curvature": self.curvature,
            "log_size": self._log_size,
        }

    def learn(
        self, n_earlier: int, inclusion: FloatArray, scores: FloatArray, size: float
    ) -> None:
        """Take in one more state. Later ones, nearer the target, count for more."""
        share = 2 / (n_earlier + 2)
        self._inclusion += share * (inclusion - self._inclusion)
        self._log_size += share * (math.log1p(size) - self._log_size)
        self.usual_size = math.exp(self._log_size)
        outcome, weights = self._model.outcome, self._model.weights
        variances = outcome.curvatures(scores)[-self._model.n_predictors :]
        variances = variances if weights is None else variances * weights
        curvature = self.curvature[:, : scores.shape[1]]
        curvature += share * (variances + _LEAST_CURVATURE - curvature)
        self._set_proposal(self._inclusion)

    def revise(self, visits: IntArray, n_draws: int) -> NDArray[np.int32]:
        """Weigh the proposal by the visits of some draws too, and return a shortlist.

        That holds the likeliest features, whose inclusion is worth tallying often.
        """
        inclusion = _WARM_UP_WEIGHT * self._inclusion + visits
        self._set_proposal(inclusion / (_WARM_UP_WEIGHT + n_draws))
        log_size = math.log1p(visits.sum() / len(visits) / max(n_draws, 1))
        share = n_draws / (_WARM_UP_WEIGHT + n_draws)
        self.usual_size = math.exp(share * log_size + (1 - share) * self._log_size)
        length = _SHORTLIST_BASE + int(self.usual_size * self._model.n_predictors)
        if length >= self._model.n_candidates:
            return np.arange(self._model.n_candidates, dtype=np.int32)
        likeliest = np.argpartition(-inclusion.sum(axis=0), length)[:length]
        return np.sort(likeliest).astype(np.int32)

    def _set_proposal(self, inclusion: NDArray[np.floating]) -> None:
        """Weigh by inclusion, by its flatter square root, and by correlation's rank."""
        if self._model.n_candidates == 0:
            return
        by_rank = 1 / (5 + np.arange(self._model.front_runners.shape[1]))
        for k, front_runners in enumerate(self._model.front_runners):
            learnt = inclusion[k].astype(np.float64) + 1e-30
            roots = np.sqrt(learnt)
            shares = learnt * (_LEARNT_SHARE / learnt.sum())
            shares += roots * (_ROOT_SHARE / roots.sum())
            shares[front_runners] += _RANK_SHARE * by_rank / by_rank.sum()
            bounds = np.cumsum(shares)
            bounds = np.rint(bounds * (self.lookup.shape[1] / bounds[-1]))
            self.proposal_weights[k] = np.diff(bounds, prepend=0)
            holders = np.flatnonzero(self.proposal_weights[k])
            self.lookup[k] = np.repeat(holders, self.proposal_weights[k, holders])
