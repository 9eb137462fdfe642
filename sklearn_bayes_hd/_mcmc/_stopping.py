"""How long the chains run. That depends on their draws, and never on the clock.

They run while more draws would much lower the expected loss on a new row. They go on
for the findings while one is in doubt that the budget can still settle.
"""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from .._typing import FloatArray
from ._chain import Schedule

PREDICTIONS = "predictions"
# In standard deviations of a new outcome. An error e adds e^2 / 2 to the expected log
# loss, so these cost 0.004, 0.01 and 0.02.
_FIRST_GOAL, _LAST_GOAL, _PREDICTION_LIMIT = 0.09, 0.14, 0.2
# Of the probability of a finding.
_FINDING_GOAL, _FINDING_LIMIT = 0.06, 0.1
_LEAST_GROWTH, _MOST_GROWTH = 1.5, 3.0
_MIN_DRAWS_FOR_DRIFT = 16
_DRIFT_IN_SD = 1.5


class Budget(NamedTuple):
    """The steps of each chain under "auto": where they start, and their limits.

    Findings may take the chains to `finding_draws`, and predictions to `most_draws`.
    With `most_warmup` at or below `n_warmup`, warm-up is never repeated.
    """

    n_warmup: int
    first_draws: int
    finding_draws: int
    most_draws: int
    most_warmup: int


def limit_of(name: str) -> float:
    """Return the error above which the predictions or some findings are unsettled."""
    return _PREDICTION_LIMIT if name == PREDICTIONS else _FINDING_LIMIT


def finding_error(probabilities: FloatArray, errors: FloatArray) -> float:
    """Return the typical error of those probabilities that may be above one half.

    It is a root mean square, weighted by variance so that sure ones do not dilute it.
    """
    variances = errors[~(probabilities + 2 * errors <= 0.5)] ** 2
    if not variances.any():
        return 0.0
    return math.sqrt(np.average(variances, weights=variances))


def next_schedule(
    schedule: Schedule,
    budget: Budget,
    errors: Mapping[str, float],
    log_likelihood: FloatArray,
) -> Schedule | None:
    """Return what to run next, or None to stop. A new warm-up means new chains."""
    n_warmup, n_draws = schedule
    # A chain that all the draws did not free is stuck where its warm-up left it.
    is_spent = n_draws >= budget.most_draws > budget.first_draws
    is_stuck = is_spent and errors[PREDICTIONS] > _PREDICTION_LIMIT
    if n_warmup < budget.most_warmup and (is_stuck or _is_drifting(log_likelihood)):
        longer = min(max(4 * n_warmup, n_warmup + n_draws), budget.most_warmup)
        return Schedule(longer, n_draws)
    wanted = max(_draws_wanted(*entry, n_draws, budget) for entry in errors.items())
    return Schedule(n_warmup, wanted) if wanted > n_draws else None


def _draws_wanted(name: str, error: float, n_draws: int, budget: Budget) -> int:
    # The squared error of n draws is this over n.
    variance, most = error**2 * n_draws, budget.most_draws
    if name == PREDICTIONS:
        # With a price on each draw, the sum of loss and price is least where they are
        # equal. The price of the first round is the loss at the first goal.
        worthwhile = math.sqrt(variance * budget.first_draws) / _FIRST_GOAL
        needed = max(worthwhile, variance / _LAST_GOAL**2)
    else:
        most = min(budget.finding_draws, most)
        can_settle = variance <= _FINDING_LIMIT**2 * most
        needed = variance / _FINDING_GOAL**2 if can_settle else 0
    if not needed > n_draws:
        return n_draws
    growth = min(max(needed / n_draws, _LEAST_GROWTH), _MOST_GROWTH)
    return min(math.ceil(growth * n_draws), most)


def _is_drifting(trace: FloatArray) -> bool:
    """Tell whether chains of shape (n_chains, n_draws) were still on their way."""
    n_draws = trace.shape[1]
    if n_draws < _MIN_DRAWS_FOR_DRIFT or not np.isfinite(trace).all():
        return False
    early, late = trace[:, : n_draws // 4], trace[:, n_draws // 2 :]
    spread = max(late.std(), 1e-9 * np.abs(late).max())
    return bool(abs(early.mean() - late.mean()) > _DRIFT_IN_SD * spread)
