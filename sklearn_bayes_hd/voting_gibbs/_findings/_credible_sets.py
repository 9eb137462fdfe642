"""The search for small groups of correlated features that hold an included one.

A group *covers* a draw that includes any of its features, and is *pure* if no two of
its features are less correlated than a limit. A credible set is a pure group that
covers a given share of the draws. Finding the smallest is a set cover problem, so the
search is greedy. Copies of a column enter and leave together, as one *part*, since only
chance could choose between them.
"""

import math
from collections.abc import Iterator
from itertools import compress
from typing import NamedTuple

import numpy as np
from scipy import sparse

from ..._typing import IntArray
from ._correlations import ROUNDING, Correlations

# A set whose best feature is less probable would have about a thousand features.
_LEAST_LEADING_SHARE = 1e-3
# Where thousands of features are correlated, hopeless searches must end early.
_MOST_PASSED_OVER = 10
_MOST_FAILURES = 50
_BLOCK_VALUES = 2**21
# Only a prior, and not chance, makes a copy of a column this much less probable.
_LEAST_SHARE_OF_COPY = 0.1


class CredibleSet(NamedTuple):
    """Its features, the share of draws that it covers, and its least correlation."""

    features: IntArray
    probability: float
    min_correlation: float


def find_credible_sets(
    included: sparse.csr_array,
    correlations: Correlations,
    level: float,
    min_correlation: float,
) -> list[CredibleSet]:
    """Return disjoint credible sets, the smallest first.

    `included` has a row for each feature, with a 1 for each draw that includes it.
    """
    search = _Search(included, correlations, level, min_correlation)
    return sorted(search.run(), key=lambda s: (len(s.features), -s.probability))


class _Search:
    def __init__(
        self,
        included: sparse.csr_array,
        correlations: Correlations,
        level: float,
        min_correlation: float,
    ) -> None:
        self._included, self._correlations = included, correlations
        self._n_draws = included.shape[1]
        self._n_needed = max(1, math.ceil(level * self._n_draws - 1e-9))
        self._limit = min_correlation - ROUNDING
        self._counts = np.diff(included.indptr)
        self._is_free = self._counts > 0

    def run(self) -> list[CredibleSet]:
        found, n_failed = [], 0
        for seed, neighbours in self._seeds():
            pool = neighbours[self._is_free[neighbours]]
            if not (self._is_free[seed] and self._covers_enough(pool)):
                continue
            parts = self._grow(seed, pool)
            if self._covers_enough(np.concatenate(parts)):
                features = np.concatenate(self._pruned(parts))
                self._is_free[features] = False
                found.append(self._describe(features))
            elif (n_failed := n_failed + 1) == _MOST_FAILURES:
                break
        return found

    def _seeds(self) -> Iterator[tuple[int, IntArray]]:
        """Yield features that may lead a set, and their less probable neighbours."""
        order = np.argsort(-self._counts, kind="stable")
        counts = self._counts[order]
        n_seeds = np.count_nonzero(counts >= _LEAST_LEADING_SHARE * self._n_needed)
        size = max(1, _BLOCK_VALUES // max(self._correlations.shape))
        for start in range(0, n_seeds, size):
            seeds, later = order[start : min(start + size, n_seeds)], order[start:]
            is_near = np.triu(self._correlations.between(seeds, later) >= self._limit)
            np.fill_diagonal(is_near, True)
            for i in np.flatnonzero(is_near @ counts[start:] >= self._n_needed):
                yield seeds[i], later[is_near[i]]

    def _times_covered(self, features: IntArray) -> IntArray:
        return np.bincount(self._included[features].indices, minlength=self._n_draws)

    def _covers_enough(self, features: IntArray) -> bool:
        return bool(np.count_nonzero(self._times_covered(features)) >= self._n_needed)

    def _split(self, feature: int, pool: IntArray) -> tuple[IntArray, ...]:
        """Return the feature's part, the rest of the pool, and the near of those."""
        correlations = self._correlations.between(np.array([feature]), pool)[0]
        is_as_likely = (
            self._counts[pool] >= _LEAST_SHARE_OF_COPY * self._counts[feature]
        )
        is_part = (correlations >= 1 - ROUNDING) & is_as_likely | (pool == feature)
        is_near = correlations >= self._limit
        return pool[is_part], pool[~is_part], pool[~is_part & is_near]

    def _grow(self, seed: int, pool: IntArray) -> list[IntArray]:
        """Add whichever feature covers most new draws and leaves a set within reach.

        The parts that are returned may fall short of a set.
        """
        part, _, pool = self._split(seed, pool)
        parts, n_passed_over = [part], 0
        is_uncovered = (self._times_covered(part) == 0).astype(np.int32)
        most_uncovered = self._n_draws - self._n_needed
        while is_uncovered.sum() > most_uncovered:
            if len(pool) == 0 or n_passed_over == _MOST_PASSED_OVER:
                break
            feature = pool[np.argmax(self._included[pool] @ is_uncovered)]
            part, pool, near = self._split(feature, pool)
            is_beyond_reach = self._times_covered(np.append(part, near)) == 0
            if is_uncovered @ is_beyond_reach > most_uncovered:
                n_passed_over += 1
            else:
                parts, pool = [*parts, part], near
                is_uncovered[self._included[part].indices] = 0
        return parts

    def _pruned(self, parts: list[IntArray]) -> list[IntArray]:
        """Drop needless parts, first those that alone cover fewest draws a feature."""
        covered = [np.unique(self._included[part].indices) for part in parts]
        sizes = np.array([len(part) for part in parts])
        times = np.bincount(np.concatenate(covered), minlength=self._n_draws)
        is_kept = np.ones(len(parts), dtype=bool)
        while True:
            n_own = np.array([np.count_nonzero(times[draws] == 1) for draws in covered])
            can_go = is_kept & (np.count_nonzero(times) - n_own >= self._n_needed)
            if not can_go.any():
                return list(compress(parts, is_kept))
            dropped = np.argmin(np.where(can_go, n_own / sizes, np.inf))
            is_kept[dropped] = False
            times[covered[dropped]] -= 1

    def _describe(self, features: IntArray) -> CredibleSet:
        pairs = self._correlations.between(features, features)
        np.fill_diagonal(pairs, 1)
        pairs[pairs >= 1 - ROUNDING] = 1
        n_covered = int(np.count_nonzero(self._times_covered(features)))
        return CredibleSet(features, n_covered / self._n_draws, float(pairs.min()))
