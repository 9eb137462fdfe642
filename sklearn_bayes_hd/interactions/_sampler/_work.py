"""How much a step does, and how many steps a chain of automatic length may take."""

from typing import NamedTuple

from ..._mcmc import Budget
from ._problem import Model

_MOST_SWEEPS = 4
_ROWS_PER_SWEEP = 50
_COLLAPSED_PER_SWEEP = 7
# Keeps a step near a tenth of a second, and so a fit open to interrupts.
_SUMS_PER_STEP = 500_000
_ROW_ENTRIES_PER_SUM = 100
# A cheap model gets longer chains than its predictions need, so that its scales and
# effects mix too: about this many updates of sums, for the draws of each chain.
_SUMS_PER_CHAIN = 2_500_000


class Work(NamedTuple):
    """How often a step makes each kind of move."""

    n_sweeps: int
    n_collapsed: int = 0


def _sweep_cost(model: Model) -> int:
    n_logits, n_groups = model.group_successes.shape
    return n_logits * (n_groups + len(model.rows) // _ROW_ENTRIES_PER_SUM)


def _affordable_sweeps(model: Model) -> int:
    """More rows slow the mixing, and so get more sweeps, unless sweeps are long."""
    wanted = 2 + int(model.copies.sum()) // _ROWS_PER_SWEEP
    return max(1, min(_MOST_SWEEPS, wanted, _SUMS_PER_STEP // _sweep_cost(model)))


def work_per_step(model: Model) -> Work:
    """Share out a step. In a Cauchy sequence, collapsed moves replace most sweeps."""
    n_sweeps, order = _affordable_sweeps(model), len(model.prior_log_scales) - 1
    if not (model.sequence and model.cauchy) or model.log_scale_sd == 0:
        return Work(n_sweeps)
    n_collapsed = min(_COLLAPSED_PER_SWEEP * n_sweeps, 2 * order)
    return Work(max(1, n_sweeps - n_collapsed // 9), n_collapsed)


def automatic_lengths(model: Model) -> Budget:
    """Return the first lengths and their limits, which fall as steps get costly."""
    n_sweeps = _affordable_sweeps(model)
    n_steps = _SUMS_PER_CHAIN // (n_sweeps * _sweep_cost(model))
    # A sequence's new rows hold unseen patterns, and so gain from the slow scales'
    # mixing, where that is within reach.
    least_warmup, least_draws = (
        (60, 130) if model.sequence and n_sweeps > 1 else (50, 50)
    )
    n_warmup = min(max(2 * n_steps, least_warmup), 200)
    n_draws = min(max(n_steps, least_draws), 500)
    # A sequence's log-likelihood drifts with the scales, long after the predictions
    # have stopped, so it is no reason to warm up again.
    most_warmup = 0 if model.sequence else 4 * n_warmup
    return Budget(n_warmup, n_draws, max(500, 8 * n_draws), most_warmup)
