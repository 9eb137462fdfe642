"""How long the chains run. That depends on their draws, and never on the clock."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from .._typing import FloatArray
from ._chain import Schedule
from ._diagnostics import Precision

_LEAST_GROWTH, _MOST_GROWTH = 1.5, 4.0
_MIN_DRAWS_FOR_DRIFT = 16
_DRIFT_IN_SD = 1.5


class Budget(NamedTuple):
    """The steps of each chain under "auto": where they start, and their limits.

    With `most_warmup` at or below `n_warmup`, warm-up is never repeated.
    """

    n_warmup: int
    first_draws: int
    most_draws: int
    most_warmup: int = 0


def next_schedule(
    schedule: Schedule,
    budget: Budget,
    precisions: Mapping[str, Precision],
    log_likelihood: FloatArray,
) -> Schedule | None:
    """Return what to run next, or None to stop. A new warm-up means new chains."""
    n_warmup, n_draws = schedule
    if n_warmup < budget.most_warmup and is_drifting(log_likelihood):
        longer = min(max(4 * n_warmup, n_warmup + n_draws), budget.most_warmup)
        return Schedule(longer, n_draws)
    excess = max((p.error / p.goal for p in precisions.values()), key=_nan_is_largest)
    if excess <= 1 or n_draws >= budget.most_draws:
        return None
    # An error falls with the square root of the draws; a tenth more saves a round.
    growth = min(max(1.1 * _nan_is_largest(excess) ** 2, _LEAST_GROWTH), _MOST_GROWTH)
    return Schedule(n_warmup, min(math.ceil(growth * n_draws), budget.most_draws))


def _nan_is_largest(ratio: float) -> float:
    return math.inf if math.isnan(ratio) else ratio


def is_drifting(trace: FloatArray) -> bool:
    """Tell whether chains of shape (n_chains, n_draws) were still on their way."""
    n_draws = trace.shape[1]
    if n_draws < _MIN_DRAWS_FOR_DRIFT or not np.isfinite(trace).all():
        return False
    early, late = trace[:, : n_draws // 4], trace[:, n_draws // 2 :]
    spread = max(late.std(), 1e-9 * np.abs(late).max())
    return bool(abs(early.mean() - late.mean()) > _DRIFT_IN_SD * spread)
