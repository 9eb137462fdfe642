"""How long the mixture's chains run, and how precise their answers are."""

import numpy as np

from ..._mcmc import Arrays, Budget, standard_errors
from ..._typing import FloatArray, IntArray
from ._sampler._chain import leading_side, storage_capacity
from ._sampler._problem import Problem

_N_MEMBERS = 256


def budget(problem: Problem) -> Budget:
    """Return the automatic lengths. On tall data a draw costs more, and varies less."""
    if problem.is_tall:
        return Budget(40, 24, finding_draws=50, most_draws=200, most_warmup=160)
    # Predictions use the stored draws, which further thinning would hardly improve.
    most_draws = 4 * storage_capacity(problem.k)
    return Budget(50, 64, finding_draws=256, most_draws=most_draws, most_warmup=400)


def standardized_influence(joint: FloatArray) -> FloatArray:
    """Return what stands for the predictions' draws, given `joint_by_draw`."""
    weights = joint.sum(axis=1, keepdims=True)
    mean_weight = weights.mean(axis=2, keepdims=True)
    proba = joint.mean(axis=2, keepdims=True) / mean_weight
    # A prediction is a ratio of means. To first order, its error is that of the mean of
    # (P(x, y | draw) - proba P(x | draw)) / mean P(x | draw).
    return (joint - proba * weights) / mean_weight / np.sqrt(proba.clip(1e-300))


def misfits(chains: list[Arrays], y: IntArray) -> tuple[FloatArray, FloatArray]:
    """Return some rows' chances of the other class's component, and their errors."""
    rows = np.arange(0, y.size, 1 + y.size // _N_MEMBERS)
    members = []
    for chain in chains:
        labels = np.unpackbits(chain["labels"], axis=1, count=y.size)[:, rows]
        side = leading_side(chain["size"], chain["ones"][:, -1], y)
        members.append(0.5 + side[:, None] * (labels - 0.5))
    draws = np.abs(np.array(members) - y[rows])
    return draws.mean(axis=(0, 1)), standard_errors(draws)
