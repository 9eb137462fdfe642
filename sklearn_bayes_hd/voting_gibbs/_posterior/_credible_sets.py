"""The search for small groups of correlated features that hold an included one.

A group *covers* a draw that includes any of its features, and is *pure* if no two of
its features are less correlated than a limit. A credible set is a pure group that
covers a given share of the draws. Finding the smallest is a set cover problem, so the
search is greedy.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy import sparse
from sklearn.utils import gen_batches

from ..._typing import BoolArray, IntArray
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
            if self._is_free[seed] and (members := self._grow(seed)) is not None:
                members = self._with_copies(self._pruned(members))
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
        return np.count_nonzero(self._times_covered(features)) >= self._n_needed

    def _are_near(self, feature: int, others: IntArray) -> BoolArray:
        return self._correlations.between(np.array([feature]), others)[0] >= self._limit

    def _grow(self, seed: int) -> IntArray | None:
        """Add whichever feature covers most new draws and leaves a set within reach."""
        members = np.empty(0, dtype=np.intp)
        pool = np.flatnonzero(self._is_free)
        is_uncovered = np.ones(self._n_draws, dtype=np.int32)
        feature = seed
        while True:
            pool = pool[pool != feature]
            joined = np.append(members, feature)
            left = pool[self._are_near(feature, pool)]
            if self._covers_enough(np.concatenate([joined, left])):
                members, pool = joined, left
                is_uncovered[self._included[[feature]].indices] = 0
                if self._n_draws - is_uncovered.sum() >= self._n_needed:
                    return members
            elif feature == seed or not self._covers_enough(np.append(members, pool)):
                return None
            feature = pool[np.argmax(self._included[pool] @ is_uncovered)]

    def _pruned(self, members: IntArray) -> IntArray:
        """Drop the members that later ones made needless."""
        while len(members) > 1:
            times = self._times_covered(members)
            n_own = self._included[members] @ (times == 1).astype(np.int32)
            if np.count_nonzero(times) - n_own.min() < self._n_needed:
                break
            members = np.delete(members, n_own.argmin())
        return members

    def _with_copies(self, members: IntArray) -> IntArray:
        """Add the members' copies, between which only chance could have chosen."""
        others = np.setdiff1d(np.flatnonzero(self._is_free), members)
        is_copy = self._correlations.between(members, others) >= 1 - ROUNDING
        least = _LEAST_SHARE_OF_COPY * self._counts[members]
        is_copy &= self._counts[others] >= least[:, None]
        return np.append(members, others[is_copy.any(axis=0)])

    def _describe(self, members: IntArray) -> CredibleSet:
        pairs = self._correlations.between(members, members)
        np.fill_diagonal(pairs, 1)
        pairs[pairs >= 1 - ROUNDING] = 1
        n_covered = int(np.count_nonzero(self._times_covered(members)))
        return CredibleSet(members, n_covered / self._n_draws, float(pairs.min()))
