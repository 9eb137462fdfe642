"""The search for small, pure groups of parts that cover a share of the draws.

Finding the smallest is a set cover problem, so the search is greedy.
"""

import math
from collections.abc import Iterator

import numpy as np
from scipy import sparse

from ..._memory import BATCH_VALUES
from ..._typing import IntArray
from ._correlations import Correlations

# A set whose best part is less probable would have about a thousand parts.
_LEAST_LEADING_SHARE = 1e-3
# Where thousands of features are correlated, hopeless searches must end early.
_MOST_PASSED_OVER = 10
_MOST_FAILURES = 50


def draws_needed(level: float, n_draws: int) -> int:
    return max(1, math.ceil(level * n_draws - 1e-9))


class Search:
    """`included` has a row for each part, with a 1 for each draw that includes it."""

    def __init__(
        self,
        included: sparse.csr_array,
        sizes: IntArray,
        correlations: Correlations,
        level: float,
        limit: float,
    ) -> None:
        self._included, self._sizes = included, sizes
        self._correlations, self._limit = correlations, limit
        self._n_draws = included.shape[1]
        self._n_needed = draws_needed(level, self._n_draws)
        self._counts = np.diff(included.indptr)

    def run(self) -> list[IntArray]:
        """Return disjoint groups, each with its parts in the order of their entry."""
        found, n_failed, is_free = [], 0, self._counts > 0
        for seed, neighbours in self._seeds():
            pool = neighbours[is_free[neighbours]]
            if not (is_free[seed] and self._covers_enough(pool)):
                continue
            parts = self._grow(seed, pool)
            if self._covers_enough(parts):
                found.append(self._pruned(parts))
                is_free[found[-1]] = False
            elif (n_failed := n_failed + 1) == _MOST_FAILURES:
                break
        return found

    def _seeds(self) -> Iterator[tuple[int, IntArray]]:
        """Yield parts that may lead a set, and their less probable neighbours."""
        order = np.argsort(-self._counts, kind="stable")
        counts = self._counts[order]
        n_seeds = np.count_nonzero(counts >= _LEAST_LEADING_SHARE * self._n_needed)
        size = max(1, BATCH_VALUES // max(self._correlations.shape))
        for start in range(0, n_seeds, size):
            seeds, later = order[start : min(start + size, n_seeds)], order[start:]
            is_near = np.triu(self._correlations.between(seeds, later) >= self._limit)
            np.fill_diagonal(is_near, True)
            for i in np.flatnonzero(is_near @ counts[start:] >= self._n_needed):
                yield seeds[i], later[is_near[i]]

    def _times_covered(self, parts: IntArray) -> IntArray:
        return np.bincount(self._included[parts].indices, minlength=self._n_draws)

    def _covers_enough(self, parts: IntArray) -> bool:
        return bool(np.count_nonzero(self._times_covered(parts)) >= self._n_needed)

    def _near(self, part: int, pool: IntArray) -> IntArray:
        correlations = self._correlations.between(np.array([part]), pool)[0]
        return pool[(correlations >= self._limit) & (pool != part)]

    def _grow(self, seed: int, pool: IntArray) -> IntArray:
        """Add whichever part covers most new draws and leaves a set within reach.

        The parts that are returned may fall short of a set.
        """
        parts, pool, n_passed_over = [seed], pool[pool != seed], 0
        is_uncovered = (self._times_covered(np.array(parts)) == 0).astype(np.int32)
        most_uncovered = self._n_draws - self._n_needed
        while is_uncovered.sum() > most_uncovered:
            if len(pool) == 0 or n_passed_over == _MOST_PASSED_OVER:
                break
            gains = self._included[pool] @ is_uncovered / self._sizes[pool]
            part = pool[gains.argmax()]
            near = self._near(part, pool)
            is_beyond_reach = self._times_covered(np.append(part, near)) == 0
            if is_uncovered @ is_beyond_reach > most_uncovered:
                pool, n_passed_over = pool[pool != part], n_passed_over + 1
            else:
                parts, pool = [*parts, part], near
                is_uncovered[self._included[[part]].indices] = 0
        return np.array(parts)

    def _pruned(self, parts: IntArray) -> IntArray:
        """Drop needless parts, first those that alone cover fewest draws a feature."""
        while True:
            times = self._times_covered(parts)
            n_own = self._included[parts] @ (times == 1).astype(np.int32)
            can_go = np.count_nonzero(times) - n_own >= self._n_needed
            if not can_go.any():
                return parts
            costs = np.where(can_go, n_own / self._sizes[parts], np.inf)
            parts = np.delete(parts, costs.argmin())
