"""The contract between a sampler and the runner."""

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol, TypeAlias

import numpy as np

from .._typing import FloatArray

# Arrays and numbers by name: the form in which pickle and skops can keep anything.
Arrays: TypeAlias = dict[str, Any]


def copy_arrays(arrays: Arrays) -> Arrays:
    """Return a copy of saved state that a chain may write to."""
    return {
        name: copy_arrays(value) if isinstance(value, dict) else np.array(value)
        for name, value in arrays.items()
    }


class Schedule(NamedTuple):
    """Steps 0 to n_warmup - 1 are warm-up; step n_warmup + i gives draw i."""

    n_warmup: int
    n_draws: int

    @property
    def n_steps(self) -> int:
        return self.n_warmup + self.n_draws

    def storage_stride(self, capacity: int) -> int:
        """Return the least power of two that thins the draws to at most `capacity`.

        A longer run then stores only draws that a shorter one stored too.
        """
        return 1 << ((self.n_draws - 1) // capacity).bit_length()


class SavedChain(NamedTuple):
    """A stopped chain: what only resuming needs, and what prediction needs too.

    ``state["moves"]`` holds, by move, the counts of accepted and of all proposals since
    warm-up.
    """

    state: Arrays
    draws: Arrays


class Chain(Protocol):
    """A sampler's state, and the means to advance it.

    The numbers may depend neither on how the steps are cut into calls of `advance`,
    nor on whether the chain was saved and reopened in between.
    """

    def advance(self, start: int, stop: int) -> FloatArray:
        """Take steps start to stop - 1; return a row of scalar summaries for each."""

    def save(self) -> SavedChain:
        """Return all that is needed to reopen the chain, but for its generator."""


# Picklable, since it travels to workers with the data. It starts a new chain if its
# last argument is None, and must not write to that argument's arrays.
ChainOpener: TypeAlias = Callable[
    [Schedule, np.random.BitGenerator, SavedChain | None], Chain
]
