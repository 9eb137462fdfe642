"""One chain: its starting point, and the draws that it keeps for prediction."""

import numpy as np

from .._mcmc import Arrays, SavedChain, Schedule
from .._typing import FloatArray
from ._model import Model
from ._sampler import Sampler

DRAW_BUDGET_BYTES = 256 * 10**6
_MAX_WORKING_BYTES = 2**32
_LARGEST_STORED = 1e30


def check_memory(n_chains: int, n_classes: int, n_groups: int, n_rows: int) -> None:
    """Refuse a model whose chains' working arrays alone would exhaust memory."""
    needed = 32 * int(n_chains) * n_classes * (n_groups + n_rows)
    if needed > _MAX_WORKING_BYTES:
        raise ValueError(
            f"n_chains={n_chains} with {n_classes} classes and {n_groups} groups would "
            f"take more memory than the limit of {_MAX_WORKING_BYTES / 2**30:g} GiB. "
            "Lower order or n_chains, or merge rare classes."
        )


def new_state(model: Model, rng: np.random.Generator) -> Arrays:
    """Start from dispersed scales, and from sums that favour no class."""
    n_scales = len(model.prior_log_scales)
    offsets = min(model.log_scale_sd, 1.0) * rng.uniform(-1, 1, n_scales)
    offsets[0] = 0
    return {
        "sums": np.zeros(model.group_hits.shape),
        "logits": np.zeros(model.hits.shape),
        "log_scales": model.prior_log_scales + offsets,
        # Warm-up tunes these. The first width is for the move of all scales at once.
        "slice_widths": np.full(n_scales, min(model.log_scale_sd, 1.0)),
        "row_information": np.full(len(model.hits), 0.1),
    }


def storage_stride(n_draws: int, capacity: int) -> int:
    """Return the least power of two that thins `n_draws` to at most `capacity`."""
    return 1 << (-(-n_draws // capacity) - 1).bit_length()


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
        n_logits, n_groups = model.group_hits.shape
        capacity = max(1, budget_bytes // (4 * n_logits * n_groups))
        self.n_warmup = schedule.n_warmup
        self.stride = storage_stride(schedule.n_draws, capacity)
        n_stored = -(-schedule.n_draws // self.stride)
        # Draws come last, so that prediction reads each group's as one block.
        self.sums = np.empty((n_groups, n_logits, n_stored), dtype=np.float32)
        self.log_scales = np.empty((len(model.prior_log_scales), n_stored))
        if saved is None:
            self.state = new_state(model, np.random.Generator(bit_generator))
        else:
            self.state = {name: np.array(array) for name, array in saved.state.items()}
            thinning = self.stride // saved.draws["stride"]
            stores: Arrays = {"sums": self.sums, "log_scales": self.log_scales}
            for name, store in stores.items():
                earlier = saved.draws[name][..., ::thinning]
                store[..., : earlier.shape[-1]] = earlier
        self.sampler = Sampler(model, self.state, bit_generator)

    def advance(self, start: int, stop: int) -> FloatArray:
        traces = np.empty((stop - start, len(self.log_scales)))
        for step in range(start, stop):
            draw = step - self.n_warmup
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
