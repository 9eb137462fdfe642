"""The arrays that make up a chain's state."""

import numpy as np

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
        "label_sds": np.full(len(model.successes), 0.3),
    }
