"""How long the chains run under "auto", by what a step costs."""

import numpy as np

from ..._mcmc import Budget
from ._problem import Model

# A step's fixed cost, in rows.
_OVERHEAD_ROWS = 100
_FINDING_WORK = 10**6


def chain_budget(model: Model, least_draws: int) -> Budget:
    """Return each chain's first and most steps, with `least_draws` at the least."""
    # Many classes are slow to gather their features, and a second warm-up is costly.
    n_warmup, first_draws = 40 + 10 * min(model.outcome.n_outputs, 12), 128
    if model.is_tall:
        n_warmup, first_draws = 30, 100
    step_cost = model.n_predictors * (model.design.n_rows + _OVERHEAD_ROWS)
    finding_draws = int(np.clip(_FINDING_WORK // step_cost, 256, 2048))
    first_draws = max(first_draws, least_draws)
    return Budget(n_warmup, first_draws, finding_draws, 2048, 8 * n_warmup)
