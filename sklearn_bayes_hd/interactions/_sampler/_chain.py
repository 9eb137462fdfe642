"""One chain: its starting point, and the draws that it keeps for prediction."""

import numpy as np

from ..._mcmc import Arrays, SavedChain, Schedule, copy_arrays
from ..._typing import FloatArray
from ._annealing import Annealing
from ._model import Model
from ._step import Sampler

DRAW_BUDGET_BYTES = 256 * 10**6
_LARGEST_STORED = 1e30

_MOST_SWEEPS = 4
_ROWS_PER_SWEEP = 50
_LEAPS_PER_SWEEP = 6
# Keeps a step near a tenth of a second, and so a fit open to interrupts.
_SUMS_PER_STEP = 500_000
_ROW_ENTRIES_PER_SUM = 100


def new_state(model: Model, rng: np.random.Generator) -> Arrays:
    """Start from dispersed scales, and from sums that favour no class."""
    n_scales = len(model.prior_log_scales)
    n_moves = len(model.scale_plan.start) - 1
    offsets = min(model.log_scale_sd, 1.0) * rng.uniform(-1, 1, n_scales)
    offsets[0] = 0
    return {
        "sums": np.zeros(model.group_successes.shape),
        "logits": np.zeros(model.successes.shape),
        "log_scales": model.prior_log_scales + offsets,
        # Warm-up tunes these. The sign of a step is the direction of the next one.
        "scale_steps": np.full(n_moves, 0.3 * model.log_scale_sd),
        "leap_size": np.array([0.05]),
        "scale_mass": np.array([10 + 1 / (model.log_scale_sd**2 + 1e-12)]),
        "label_sds": np.full(len(model.successes), 0.3),
    }


def work_per_step(model: Model) -> tuple[int, int]:
    """Return a step's numbers of sweeps and of leapfrog steps.

    More rows slow the mixing, and so get more sweeps, unless sweeps are long. For a
    Gaussian sequence model, a trajectory takes the place of all but one.
    """
    n_logits, n_groups = model.group_successes.shape
    wanted = 2 + int(model.copies.sum()) // _ROWS_PER_SWEEP
    work = n_logits * (n_groups + len(model.rows) // _ROW_ENTRIES_PER_SUM)
    n_sweeps = max(1, min(_MOST_SWEEPS, wanted, _SUMS_PER_STEP // work))
    if model.sequence and not model.cauchy and model.log_scale_sd > 0:
        return 1, _LEAPS_PER_SWEEP * n_sweeps
    return n_sweeps, 0


class InteractionChain:
    """A chain that keeps every `stride`-th draw, within its share of the budget."""

    def __init__(
        self,
        model: Model,
        budget_bytes: int,
        schedule: Schedule,
        bit_generator: np.random.BitGenerator,
        saved: SavedChain | None,
    ) -> None:
        n_logits, n_groups = model.group_successes.shape
        capacity = max(1, budget_bytes // (4 * n_logits * n_groups))
        self.n_warmup = schedule.n_warmup
        self.stride = schedule.storage_stride(capacity)
        n_stored = -(-schedule.n_draws // self.stride)
        # Draws come last, so that prediction reads each group's as one block.
        self.sums = np.empty((n_groups, n_logits, n_stored), dtype=np.float32)
        self.log_scales = np.empty((len(model.prior_log_scales), n_stored))
        if saved is None:
            self.state = new_state(model, np.random.Generator(bit_generator))
        else:
            self.state = copy_arrays(saved.state)
            thinning = self.stride // saved.draws["stride"]
            stores: Arrays = {"sums": self.sums, "log_scales": self.log_scales}
            for name, store in stores.items():
                earlier = saved.draws[name][..., ::thinning]
                store[..., : earlier.shape[-1]] = earlier
        self.sampler = Sampler(model, self.state, bit_generator, *work_per_step(model))
        self.annealing = Annealing(
            self.sampler, self.state, self.n_warmup if model.cauchy else 0
        )

    def advance(self, start: int, stop: int) -> FloatArray:
        traces = np.empty((stop - start, len(self.log_scales)))
        for step in range(start, stop):
            draw = step - self.n_warmup
            if step < self.annealing.n_steps:
                traces[step - start, 0] = self.annealing.step(step)
            else:
                traces[step - start, 0] = self.sampler.step(step, adapt=draw < 0)
            traces[step - start, 1:] = self.state["log_scales"][1:]
            if draw >= 0 and draw % self.stride == 0:
                self._store(draw // self.stride)
        return traces

    def _store(self, slot: int) -> None:
        sums = self.state["sums"].T
        self.sums[..., slot] = sums.clip(-_LARGEST_STORED, _LARGEST_STORED)
        self.log_scales[:, slot] = self.state["log_scales"]

    def save(self) -> SavedChain:
        draws = {
            "sums": self.sums,
            "log_scales": self.log_scales,
            "stride": self.stride,
        }
        return SavedChain(self.state, draws)
