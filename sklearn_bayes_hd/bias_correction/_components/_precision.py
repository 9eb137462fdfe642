"""How long the mixture's chains run, and how precise their answers are."""

import numpy as np

from ..._mcmc import Arrays, Budget, Precision, pooled_precision
from ..._typing import FloatArray, IntArray
from ._sampler._chain import leading_side, storage_capacity
from ._sampler._problem import Problem

_N_MEMBERS = 256


def budget(problem: Problem) -> Budget:
    """Return the automatic lengths. On tall data a draw costs more, and varies less."""
    if problem.is_tall:
        return Budget(n_warmup=40, first_draws=24, most_draws=200, most_warmup=160)
    # Predictions use the stored draws, which further thinning would hardly improve.
    most_draws = 4 * storage_capacity(problem.k)
    return Budget(n_warmup=100, first_draws=125, most_draws=most_draws, most_warmup=400)


def prediction_precision(joint: FloatArray, n_chains: int) -> Precision:
    """Judge predictions from `joint_by_draw` of the probe rows."""
    weights = joint.sum(axis=1)
    mean_weight = weights.mean(axis=1, keepdims=True)
    proba = joint[:, 1].mean(axis=1, keepdims=True) / mean_weight
    # A prediction is a ratio of means. To first order, its error is that of the mean of
    # (P(x, y = 1 | draw) - proba P(x | draw)) / mean P(x | draw).
    influence = (joint[:, 1] - proba * weights) / mean_weight
    by_chain = influence.T.reshape(n_chains, -1, len(joint))
    return pooled_precision(by_chain, goal=0.005, limit=0.02)


def membership_precision(chains: list[Arrays], y: IntArray) -> Precision:
    """Judge `memberships_` from the stored labels of some of the rows."""
    rows = np.arange(0, y.size, 1 + y.size // _N_MEMBERS)
    members = []
    for chain in chains:
        labels = np.unpackbits(chain["labels"], axis=1, count=y.size)[:, rows]
        side = leading_side(chain["size"], chain["ones"][:, -1], y)
        members.append(side[:, None] * (labels - 0.5))
    return pooled_precision(np.array(members), goal=0.06, limit=0.1)
