"""One chain, and the draws that it keeps for prediction."""

import numpy as np

from ..._mcmc import SavedChain, Schedule, copy_arrays
from ..._typing import FloatArray
from ._annealing import Annealing
from ._moves import MOVES, Sampler
from ._problem import Model
from ._state import new_state
from ._storage import spread_out
from ._work import sweeps_per_step

_LARGEST_STORED = 1e30


class InteractionChain:
    """A chain that stores at most `capacity` of its draws."""

    def __init__(
        self,
        model: Model,
        capacity: int,
        schedule: Schedule,
        bit_generator: np.random.BitGenerator,
        saved: SavedChain | None,
    ) -> None:
        n_logits, n_groups = model.group_successes.shape
        n_scales = len(model.prior_log_scales)
        candidates = np.arange(schedule.n_draws, dtype=np.int64)
        if saved is None:
            self.state = new_state(model, np.random.Generator(bit_generator))
        else:
            self.state = copy_arrays(saved.state)
            to_come = candidates[saved.draws["n_made"] :]
            candidates = np.concatenate([saved.draws["numbers"], to_come])
        self.schedule = schedule
        self.earlier_moves = self.state.pop("moves", {})
        self.numbers = spread_out(candidates, capacity)
        self.slots = {number: slot for slot, number in enumerate(self.numbers.tolist())}
        # Draws come last, so that prediction reads each group's as one block.
        self.sums = np.empty((n_groups, n_logits, len(self.slots)), dtype=np.float32)
        self.log_scales = np.empty((n_scales, len(self.slots)))
        if saved is not None:
            kept = np.isin(saved.draws["numbers"], self.numbers)
            self.sums[..., : kept.sum()] = saved.draws["sums"][..., kept]
            self.log_scales[:, : kept.sum()] = saved.draws["log_scales"][:, kept]
        self.sampler = Sampler(model, self.state, bit_generator, sweeps_per_step(model))
        self.annealing = Annealing(
            self.sampler, self.state, schedule.n_warmup if model.cauchy else 0
        )

    def advance(self, start: int, stop: int) -> FloatArray:
        traces = np.empty((stop - start, len(self.log_scales)))
        for step in range(start, stop):
            draw = step - self.schedule.n_warmup
            if step < self.annealing.n_steps:
                traces[step - start, 0] = self.annealing.step(step)
            else:
                traces[step - start, 0] = self.sampler.step(adapt=draw < 0)
            traces[step - start, 1:] = self.state["log_scales"][1:]
            if draw in self.slots:
                self._store(self.slots[draw])
        return traces

    def _store(self, slot: int) -> None:
        sums = self.state["sums"].T
        self.sums[..., slot] = sums.clip(-_LARGEST_STORED, _LARGEST_STORED)
        self.log_scales[:, slot] = self.state["log_scales"]

    def save(self) -> SavedChain:
        moves = {
            move: tally + self.earlier_moves.get(move, 0)
            for move, tally in zip(MOVES, self.sampler.tallies, strict=True)
        }
        draws = {
            "sums": self.sums,
            "log_scales": self.log_scales,
            "numbers": self.numbers,
            "n_made": self.schedule.n_draws,
        }
        return SavedChain(self.state | {"moves": moves}, draws)
