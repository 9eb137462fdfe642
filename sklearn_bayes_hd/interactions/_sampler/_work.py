"""How much a step does, and how many steps a chain of automatic length may take."""

from ..._mcmc import Budget
from ._problem import Model

_MOST_SWEEPS = 4
_ROWS_PER_SWEEP = 50
# Keeps a step near a tenth of a second, and so a fit open to interrupts.
_SUMS_PER_STEP = 500_000
_ROW_ENTRIES_PER_SUM = 100
# A cheap model gets longer chains than its predictions need, so that its scales and
# effects mix too: about this many updates of sums, for the draws of each chain.
_SUMS_PER_CHAIN = 500_000


def _sweep_cost(model: Model) -> int:
    n_logits, n_groups = model.group_successes.shape
    return n_logits * (n_groups + len(model.rows) // _ROW_ENTRIES_PER_SUM)


def sweeps_per_step(model: Model) -> int:
    """More rows slow the mixing, and so get more sweeps, unless sweeps are long."""
    wanted = 2 + int(model.copies.sum()) // _ROWS_PER_SWEEP
    return max(1, min(_MOST_SWEEPS, wanted, _SUMS_PER_STEP // _sweep_cost(model)))


def automatic_lengths(model: Model, *, sequence: bool) -> Budget:
    """Return the first lengths and their limits, which fall as steps get costly."""
    n_steps = _SUMS_PER_CHAIN // (sweeps_per_step(model) * _sweep_cost(model))
    n_warmup, n_draws = min(max(2 * n_steps, 20), 100), min(max(n_steps, 20), 250)
    # A sequence's log-likelihood drifts with the scales, long after the predictions
    # have stopped, so it is no reason to warm up again.
    return Budget(n_warmup, n_draws, 0, 8 * n_draws, 0 if sequence else 4 * n_warmup)
