"""Averaging inclusion probabilities over draws, with their Monte Carlo errors."""

from collections.abc import Sequence

import numpy as np

from .._mcmc import Arrays
from .._typing import FloatArray
from ._draws import Draws

_MOST_BATCHES = 8


def _batch_length(n_draws: int) -> int:
    """Return the least power of two that leaves fewer than the most batches."""
    return 1 << (n_draws // _MOST_BATCHES).bit_length()


def batch_end(n_draws: int) -> int:
    """Return the number of draws at which the open batch is full."""
    length = _batch_length(n_draws)
    return n_draws + length - n_draws % length


class Tally:
    """One chain's sums in a few batches, which merge in pairs as the chain grows.

    A sampler adds each draw's probabilities to `sums`. It stops at `batch_end` at the
    latest, and then calls `note`.
    """

    def __init__(self, n_candidates: int, saved: Arrays | None) -> None:
        self.sums = np.zeros(n_candidates) if saved is None else saved["open"].copy()
        self._closed = [] if saved is None else list(saved["closed"])

    def note(self, n_draws: int) -> None:
        """Close the open batch, if the chain's `n_draws` so far fill it."""
        if n_draws < batch_end(n_draws - 1):
            return
        self._closed.append(self.sums.astype(np.float32))
        self.sums[:] = 0
        if len(self._closed) == _MOST_BATCHES:
            self._closed = list(map(np.add, self._closed[::2], self._closed[1::2]))

    def save(self) -> Arrays:
        closed = np.array(self._closed, dtype=np.float32)
        shape = (len(self._closed), len(self.sums))
        return {"open": self.sums, "closed": closed.reshape(shape)}


def mean_inclusion(
    tallies: Sequence[Arrays], n_draws: int
) -> tuple[FloatArray, FloatArray]:
    """Return the means of the chains' saved tallies, and their standard errors.

    An error comes from the batches, or from whole chains where those differ more.
    """
    n_chains, length = len(tallies), _batch_length(n_draws)
    totals = [t["open"] + t["closed"].sum(axis=0, dtype=np.float64) for t in tallies]
    mean = np.sum(totals, axis=0) / (n_chains * n_draws)
    batches = [batch for tally in tallies for batch in tally["closed"]]
    if len(batches) < 2:
        return np.minimum(mean, 1), np.full(len(mean), np.nan)
    spread = sum((batch / length - mean) ** 2 for batch in batches) / (len(batches) - 1)
    variance = spread * length / (n_chains * n_draws)
    if n_chains > 1:
        spread = sum((total / n_draws - mean) ** 2 for total in totals) / (n_chains - 1)
        variance = np.maximum(variance, spread / n_chains)
    return np.minimum(mean, 1), np.sqrt(variance)


def class_shares(draws: Draws, n_candidates: int) -> FloatArray:
    """Return the chance that each class holds a candidate, given that some class does.

    A candidate that no draw includes is split evenly.
    """
    included = draws.included(np.arange(n_candidates))
    n_any = np.diff(sum(included[1:], included[0]).indptr)
    counts = np.array([np.diff(indicators.indptr) for indicators in included])
    return np.where(n_any > 0, counts / np.maximum(n_any, 1), 1 / len(included))
