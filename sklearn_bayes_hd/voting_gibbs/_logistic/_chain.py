"""One chain: its state, its warm-up and the draws that it keeps."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..._mcmc import Arrays, SavedChain, Schedule
from ..._typing import FloatArray, IntArray
from ._model import Model
from ._sampler import Sampler
from ._tuning import Tuning

TRACE_NAMES = ("log_likelihood", "model_size")
INTERCEPT = -1
# A pass over all of X costs many jumps, so only one step in this many makes one.
_STEPS_PER_PASS = 25
_STEPS_PER_ADAPTATION = 5


class Subsets(NamedTuple):
    """Logit k's members and weights are the first ``sizes[k]`` entries of row k."""

    sizes: IntArray
    features: NDArray[np.int32]
    weights: FloatArray


def _open_subsets(model: Model, state: Arrays | None) -> Subsets:
    shape = (model.n_logits, model.n_fixed + model.n_candidates)
    sizes = np.full(model.n_logits, model.n_fixed)
    # Memory that no subset grows into is never touched, and so never really taken.
    features, weights = np.zeros(shape, dtype=np.int32), np.zeros(shape)
    if state is None:
        always = range(model.n_candidates, shape[1] - 1)
        features[:, : model.n_fixed] = [INTERCEPT, *always]
    else:
        sizes[:] = state["sizes"]
        features[:, : sizes.max()] = state["features"]
        weights[:, : sizes.max()] = state["weights"]
    return Subsets(sizes, features, weights)


class JumpChain:
    """Its draws are the subsets end to end, each one led by its intercept."""

    def __init__(
        self,
        model: Model,
        schedule: Schedule,
        bit_generator: np.random.BitGenerator,
        saved: SavedChain | None,
    ) -> None:
        self._model, self._schedule = model, schedule
        state = None if saved is None else saved.state
        self._subsets = _open_subsets(model, state)
        self._tuning = Tuning(model, None if state is None else state["tuning"])
        self._inclusion_sums = np.zeros(model.n_candidates)
        self._draws: list[Arrays] = []
        if saved is not None:
            self._inclusion_sums += saved.state["inclusion_sums"]
            self._draws.append(saved.draws)
        self._everything = np.arange(model.n_candidates, dtype=np.int32)
        self._sampler = Sampler(
            model, self._subsets, self._tuning, self._inclusion_sums, bit_generator
        )

    @cached_property
    def _shortlist(self) -> NDArray[np.int32]:
        return self._tuning.shortlist()

    def advance(self, start: int, stop: int) -> FloatArray:
        traces = []
        while start < stop:
            end, tallied = self._plan(start)
            end = min(end, stop)
            log_likelihoods, draws = self._sampler.run(end - start, tallied)
            model_sizes = (draws["sizes"] - self._model.n_fixed).sum(axis=1)
            traces.append(np.column_stack([log_likelihoods, model_sizes]))
            if start >= self._schedule.n_warmup:
                self._draws.append(draws)
            elif tallied is self._everything:
                self._adapt(start // _STEPS_PER_ADAPTATION)
            start = end
        return np.concatenate(traces)

    def _plan(self, step: int) -> tuple[int, NDArray[np.int32]]:
        """Return where the run of steps like this one ends, and what they tally.

        Tuning that follows the state favours small subsets, so it stops halfway through
        warm-up and lets the chain settle.
        """
        n_warmup, nothing = self._schedule.n_warmup, self._everything[:0]
        if step >= n_warmup:
            until_pass = (n_warmup - step) % _STEPS_PER_PASS
            if until_pass:
                return step + until_pass, self._shortlist
        elif 2 * step >= n_warmup:
            return n_warmup, nothing
        elif until_pass := -step % _STEPS_PER_ADAPTATION:
            return min(step + until_pass, n_warmup), nothing
        return step + 1, self._everything

    def _adapt(self, n_earlier: int) -> None:
        self._tuning.learn(
            n_earlier,
            self._inclusion_sums / self._model.n_logits,
            self._sampler.current_logits(),
            float(self._subsets.sizes.mean() - self._model.n_fixed),
        )
        self._inclusion_sums[:] = 0

    def save(self) -> SavedChain:
        sizes, features, weights = self._subsets
        state = {
            "sizes": sizes,
            "features": features[:, : sizes.max()].copy(),
            "weights": weights[:, : sizes.max()].copy(),
            "tuning": self._tuning.save(),
            "inclusion_sums": self._inclusion_sums,
            "shortlist": self._shortlist,
        }
        draws = {
            name: np.concatenate([part[name] for part in self._draws])
            for name in ("sizes", "features", "weights")
        }
        return SavedChain(state, draws)


def mean_inclusion(state: Arrays, n_draws: int) -> FloatArray:
    """Return the candidates' inclusion probabilities, from a chain's saved state."""
    n_tallies = np.full(len(state["inclusion_sums"]), -(-n_draws // _STEPS_PER_PASS))
    n_tallies[state["shortlist"]] = n_draws
    return state["inclusion_sums"] / (n_tallies * len(state["sizes"]))
