"""The arrays that make up a chain's state."""

import numpy as np

from ..._base import check_stored, check_stored_array
from ..._mcmc import Arrays
from ._problem import Model


def new_state(model: Model, rng: np.random.Generator) -> Arrays:
    """Start from dispersed scales, and from sums that favour no class."""
    n_scales = len(model.prior_log_scales)
    offsets = min(model.log_scale_sd, 1.0) * rng.uniform(-1, 1, n_scales)
    offsets[0] = 0
    return {
        "sums": np.zeros(model.group_successes.shape),
        "log_scales": model.prior_log_scales + offsets,
        # Warm-up tunes these. The sign of a step is the direction of the next one.
        "scale_steps": np.full(n_scales, 0.3 * model.log_scale_sd),
        "information_factor": np.array([0.05]),
        # Of the next collapsed move, by its order and its distance to the partner.
        "directions": rng.choice([-1.0, 1.0], (n_scales, n_scales)),
        "label_sds": np.full(len(model.successes), 0.3),
    }


def check_state(state: Arrays, *, n_logits: int, n_groups: int, n_scales: int) -> None:
    """Require a saved state to be one that `new_state` could have begun."""
    shapes = {
        "sums": (n_logits, n_groups),
        "log_scales": (n_scales,),
        "scale_steps": (n_scales,),
        "information_factor": (1,),
        "directions": (n_scales, n_scales),
        "label_sds": (n_logits,),
    }
    for name, shape in shapes.items():
        label = f"a saved chain's array of {name.replace('_', ' ')}"
        check_stored_array(state[name], label, dtype=np.float64, shape=shape)
        check_stored(np.isfinite(state[name]).all(), f"{label} is not finite")
