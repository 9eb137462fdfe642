"""How many draws a group covers that had no say in its choice.

Among many near-copies, the draws favour some by luck. A group that was chosen to cover
95% of them covers fewer of another run's.
"""

import numpy as np
from scipy import sparse

from ..._typing import IntArray

# Neighbouring draws are alike, so they are held out in long blocks.
_N_BLOCKS = 8


def order_of_entry(included: sparse.csr_array, sizes: IntArray, start: int) -> IntArray:
    """Order all parts, after the first `start`, by the new draws that each covers.

    Of parts that cover as many draws a feature, the earlier one leads.
    """
    is_uncovered = np.ones(included.shape[1], dtype=np.int32)
    order: list[int] = []
    while (gains := included @ is_uncovered).any() or len(order) < start:
        part = len(order) if len(order) < start else int(np.argmax(gains / sizes))
        order.append(part)
        entries = slice(included.indptr[part], included.indptr[part + 1])
        is_uncovered[included.indices[entries]] = 0
    return np.concatenate([order, np.setdiff1d(np.arange(len(sizes)), order)])


def times_covered(included: sparse.csr_array, order: IntArray) -> IntArray:
    """Return how many draws the first 1, 2, ... parts of an order cover."""
    ordered = included[order].tocsc()
    ordered.sort_indices()
    first_parts = ordered.indices[ordered.indptr[:-1][np.diff(ordered.indptr) > 0]]
    return np.cumsum(np.bincount(first_parts, minlength=len(order)))


def times_covered_held_out(included: sparse.csr_array, sizes: IntArray) -> IntArray:
    """Return the same for orders that start with part 0, and are cross-validated."""
    draws = np.arange(included.shape[1])
    counts = np.zeros(len(sizes), dtype=np.intp)
    for block in np.array_split(draws, _N_BLOCKS):
        order = order_of_entry(included[:, np.setdiff1d(draws, block)], sizes, 1)
        counts += times_covered(included[:, block], order)
    return counts
