"""How often each column is considered, and how many moves a step makes.

Warm-up learns these. They change how fast the chain mixes, and never its target.
"""

import math
from typing import NamedTuple

import numpy as np

from ..._typing import FloatArray
from ._model import Model

# The jumps of a step consider about so many promising columns, and so many others.
_N_PROMISING, _N_OTHERS = 200, 48
_LEAST_RATE, _LEAST_WARMUP_RATE = 0.01, 0.05
# A flip costs about a quarter of what a column adds to the jumps.
_FLIPS_PER_JUMP = 4
_MOST_FREE = 48
N_SWEEPS = 1
ROUNDS = 0.5


class Tuning(NamedTuple):
    """A working set takes each column at its rate, which must be positive."""

    flip_rates: FloatArray
    jump_rates: FloatArray
    n_sweeps: int
    n_rounds: int
    most_free: float = _MOST_FREE
    capacity: int = 2 * _MOST_FREE


def tune(model: Model, promise: FloatArray, *, is_warmup: bool) -> Tuning:
    """Return the tuning for rough inclusion probabilities of all columns."""
    size = float(promise.sum())
    least = _LEAST_WARMUP_RATE if is_warmup else _LEAST_RATE
    rates = max(_N_OTHERS / max(len(promise), 1), least) + promise * (
        _N_PROMISING / (size + 1)
    )
    # With many members the flips do most of the work, and must reach more columns.
    flip_rates = np.minimum(rates * _FLIPS_PER_JUMP * max(1, size / _MOST_FREE), 1)
    rates[model.pairs.features] = 1
    n_rounds = 1 + math.ceil(ROUNDS * min(size, _MOST_FREE))
    return Tuning(flip_rates, np.minimum(rates, 1), N_SWEEPS, n_rounds)


def first_tuning(model: Model) -> Tuning:
    """Return the tuning of the first steps, whose flips reach every column."""
    tuning = tune(model, np.zeros(model.n_columns), is_warmup=True)
    return tuning._replace(flip_rates=np.ones(model.n_columns))
