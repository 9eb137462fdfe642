"""Which draws a chain stores for prediction."""

import math

import numpy as np
from numpy.typing import NDArray

MOST_BYTES = 256 * 10**6
AUTOMATIC_BYTES = 25 * 10**6
# Averaging over n draws adds to the log loss in proportion to (n_classes - 1) / n.
_LEAST_DRAWS_PER_CLASS = 32


def storage_capacity(
    n_sums: int, n_classes: int, n_chains: int, *, automatic: bool
) -> int:
    """Return the most draws that each chain may store."""
    bytes_per_draw = 4 * n_sums * n_chains
    capacity = MOST_BYTES // bytes_per_draw
    if automatic:
        least = math.ceil(_LEAST_DRAWS_PER_CLASS * (n_classes - 1) / n_chains)
        capacity = min(capacity, max(AUTOMATIC_BYTES // bytes_per_draw, least))
    return max(1, capacity)


def spread_out(draws: NDArray[np.int64], capacity: int) -> NDArray[np.int64]:
    """Keep at most `capacity` of some rising draw numbers, spread over the run.

    Draws are ranked once and for all, by the power of two that divides their count. So
    a longer run keeps no early draw that a shorter one dropped.
    """
    counts = draws + 1
    return np.sort(draws[np.argsort(counts & -counts, kind="stable")[-capacity:]])
