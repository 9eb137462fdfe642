"""How long the chains run under "auto", by what a step costs."""

import numpy as np

from ..._mcmc import Budget
from ._problem import Model

# A step's fixed cost, in rows.
_OVERHEAD_ROWS = 100
_MOST_WORK = 10**7


def chain_budget(model: Model, least_draws: int) -> Budget:
    """Return each chain's first and most steps, with `least_draws` at the least."""
    # Many classes are slow to gather their features, and a second warm-up is costly.
    extra = min(model.outcome.n_outputs, 12) - 2
    n_warmup, first_draws = 60 + 10 * extra, 250 - 6 * extra
    if model.is_tall:
        n_warmup, first_draws = 30, 100
    step_cost = model.n_predictors * (model.design.n_rows + _OVERHEAD_ROWS)
    most_draws = int(np.clip(_MOST_WORK // step_cost, 1000, 5000))
    return Budget(n_warmup, max(first_draws, least_draws), most_draws, 8 * n_warmup)
