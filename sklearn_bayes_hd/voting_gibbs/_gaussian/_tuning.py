"""How often each column is considered, and how many moves a step makes.

Warm-up learns these. They change how fast the chain mixes, and never its target.
"""

import math
from typing import NamedTuple

import numpy as np

from ..._typing import FloatArray
from ._problem import Model

# A working set has about so many promising columns, and so many others.
_N_PROMISING, _N_OTHERS = 75, 32
# The least rates hold for up to so many columns. With more, a step sees no more.
_LEAST_RATE, _WIDE = 0.01, 100_000
# Warm-up must see every column a few times. Flips are cheap, and see most.
_LEAST_WARMUP_RATE, _WARMUP_FLIP_FACTOR = 0.05, 4
_N_SWEEPS, _MOST_FREE, _TERMS_PER_FLIP_FACTOR = 2, 48, 12
# The subset and a dense part compete for y, and many small turns settle that best.
_MOST_FREE_IN_TURNS, _MOST_ROUNDS_IN_TURNS = 12, 3
# Effects this many times the spread of y must cancel, as only collinear columns' can.
_LEAST_EXCHANGED = 20.0
# The flips see to most shifts. The jumps take about so many likely ones, and others.
_N_FREE_SHIFTS = 3


class Rates(NamedTuple):
    """A working set takes each column with a positive chance, 1 - exp(-hazard)."""

    chances: FloatArray
    hazards: FloatArray

    @classmethod
    def of(cls, wanted: FloatArray) -> "Rates":
        chances = np.minimum(wanted, 1)
        with np.errstate(divide="ignore"):
            return cls(chances, -np.log1p(-chances))


class Tuning(NamedTuple):
    """With more than about `most_free` terms, the jumps hold some of them fixed.

    Exchanges are tried while the effects' total scale exceeds `least_exchanged`.
    """

    flips: Rates
    jumps: Rates
    n_sweeps: int
    n_rounds: int
    most_free: float = _MOST_FREE
    capacity: int = 2 * _MOST_FREE
    least_exchanged: float = _LEAST_EXCHANGED


def tune(model: Model, promise: FloatArray, *, is_warmup: bool) -> Tuning:
    """Return the tuning for rough inclusion probabilities of all columns."""
    promise, of_shifts = np.split(promise, [model.n_features])
    size, n_shifted = float(promise.sum()), float(of_shifts.sum())
    least = _LEAST_WARMUP_RATE if is_warmup else _LEAST_RATE
    least *= _WIDE / max(len(promise), _WIDE)
    rates = promise * _N_PROMISING / (size + 1)
    rates += max(_N_OTHERS / max(len(promise), 1), least)
    has_turns = len(model.rows.eigenvalues) > 0
    most_free = _MOST_FREE_IN_TURNS if has_turns else _MOST_FREE
    # With many terms the flips do most of the work, and must reach more columns.
    factor = max(_WARMUP_FLIP_FACTOR if is_warmup else 1, size / _TERMS_PER_FLIP_FACTOR)
    flips = Rates.of(np.append(factor * rates, np.ones(len(of_shifts))))
    rates[model.pairs.features] = 1
    shares = of_shifts / (n_shifted + 1) + 1 / max(len(of_shifts), 1)
    rates = np.append(rates, _N_FREE_SHIFTS * shares)
    n_terms = min(size, most_free) + _N_FREE_SHIFTS * n_shifted / (n_shifted + 3)
    n_rounds = 1 + math.ceil(n_terms / 1.5)
    if has_turns:
        n_rounds = min(n_rounds, _MOST_ROUNDS_IN_TURNS)
    return Tuning(flips, Rates.of(rates), _N_SWEEPS, n_rounds, most_free)


def first_tuning(model: Model) -> Tuning:
    """Return the tuning of the first steps, whose flips reach every column."""
    tuning = tune(model, np.zeros(model.n_columns), is_warmup=True)
    return tuning._replace(flips=Rates.of(np.ones(model.n_columns)))
