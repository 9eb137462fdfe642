"""The search for small groups of correlated features that hold an included one.

A group *covers* a draw that includes any of its features, and is *pure* if no two of
its features are less correlated than a limit. A credible set is a pure group that
covers a given share of the draws. Finding the smallest is a set cover problem, so the
search is greedy. Copies of a column enter and leave together, as one *part*, since only
chance could choose between them.
"""

import math
from itertools import compress
from typing import NamedTuple

import numpy as np
from scipy import sparse
from sklearn.utils import gen_batches

from ..._typing import IntArray
from ._correlations import ROUNDING, Correlations

# A set whose best feature is less probable would have about a thousand members.
_LEAST_LEADING_SHARE = 1e-3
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
        found = []
        for seed in self._seeds():
            if self._is_free[seed] and (parts := self._grow(seed)):
                members = np.concatenate(self._pruned(parts))
                self._is_free[members] = False
                found.append(self._describe(members))
        return found

    def _seeds(self) -> list[int]:
        """Return the features whose neighbours are included often enough for a set."""
        order = np.argsort(-self._counts, kind="stable")
        order = order[self._counts[order] >= _LEAST_LEADING_SHARE * self._n_needed]
        seeds: list[int] = []
        if len(order):
            size = max(1, _BLOCK_VALUES // max(self._correlations.shape))
            for batch in gen_batches(len(order), size):
                is_near = self._correlations.between(order[batch]) >= self._limit
                is_near[np.arange(len(is_near)), order[batch]] = True
                seeds += order[batch][is_near @ self._counts >= self._n_needed].tolist()
        return seeds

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

    def _grow(self, seed: int) -> list[IntArray]:
        """Add whichever feature covers most new draws and leaves a set within reach."""
        parts: list[IntArray] = []
        feature, pool = seed, np.flatnonzero(self._is_free)
        is_uncovered = np.ones(self._n_draws, dtype=np.int32)
        while True:
            part, pool, near = self._split(feature, pool)
            if self._covers_enough(np.concatenate([*parts, part, near])):
                parts, pool = [*parts, part], near
                is_uncovered[self._included[part].indices] = 0
                if self._n_draws - is_uncovered.sum() >= self._n_needed:
                    return parts
            elif not parts or not self._covers_enough(np.concatenate([*parts, pool])):
                return []
            feature = pool[np.argmax(self._included[pool] @ is_uncovered)]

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

    def _describe(self, members: IntArray) -> CredibleSet:
        pairs = self._correlations.between(members, members)
        np.fill_diagonal(pairs, 1)
        pairs[pairs >= 1 - ROUNDING] = 1
        n_covered = int(np.count_nonzero(self._times_covered(members)))
        return CredibleSet(members, n_covered / self._n_draws, float(pairs.min()))
