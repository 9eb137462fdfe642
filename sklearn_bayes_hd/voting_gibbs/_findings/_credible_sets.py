"""Small groups of correlated features that hold an included one.

A group *covers* a draw that includes any of its features, and is *pure* if no two of
its features are less correlated than a limit. A credible set is a pure group that
covers a given share of the posterior. Copies of a column enter and leave together, as
one *part*, since only chance could choose between them.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from sklearn.utils import gen_batches

from ..._typing import FloatArray, IntArray, Matrix
from ._correlations import ROUNDING, Correlations, label_copies, neighbours
from ._held_out import order_of_entry, times_covered, times_covered_held_out
from ._search import Search, draws_needed

# Copies whose prior odds differ by this factor are separate parts.
_PRIOR_FACTOR = 10
# The most parts that may be added to a group, which bounds the work.
_MOST_NEIGHBOURS = 4096
_BLOCK_PARTS = 256


class CredibleSet(NamedTuple):
    """Its columns of X, its probability, and its least correlation."""

    features: IntArray
    probability: float
    min_correlation: float


class SetFinder:
    """Finds sets among some `columns` of X, which have these prior log odds."""

    def __init__(self, X: Matrix, columns: IntArray, log_odds: FloatArray) -> None:
        self._X = X.tocsc() if sparse.issparse(X) else X
        self._columns = columns
        copies = label_copies(self._X, columns)
        best = np.full(copies.max() + 1, -np.inf)
        np.maximum.at(best, copies, log_odds)
        tiers = ((best[copies] - log_odds) / np.log(_PRIOR_FACTOR)).astype(np.intp)
        _, first, self._part_of, self._sizes = np.unique(
            copies * (tiers.max() + 1) + tiers,
            return_index=True,
            return_inverse=True,
            return_counts=True,
        )
        # The column of X that stands for each part
        self._typical = columns[first]

    def find(
        self, included: sparse.csr_array, level: float, min_correlation: float
    ) -> list[CredibleSet]:
        """Return disjoint credible sets, the smallest first.

        `included` has a row for each column, with a 1 for each draw that includes it.
        """
        included, limit = self._by_part(included), min_correlation - ROUNDING
        seen = np.flatnonzero(np.diff(included.indptr))
        if len(seen) == 0:
            return []
        correlations, sizes = self._correlations(seen), self._sizes[seen]
        search = Search(included[seen], sizes, correlations, level, limit)
        groups = [seen[group] for group in search.run()]
        sets, is_free = [], np.ones(len(self._sizes), dtype=bool)
        for group in groups:
            is_free[group] = False
        for group, near in zip(groups, self._neighbours(groups, limit), strict=True):
            pool = self._pure_pool(group, near[is_free[near]], included, limit)
            chosen, probability = self._confirm(pool, len(group), included, level)
            is_free[chosen] = False
            sets.append(self._describe(chosen, probability))
        return sorted(sets, key=lambda s: (len(s.features), -s.probability))

    def _by_part(self, included: sparse.csr_array) -> sparse.csr_array:
        entries, shape = included.tocoo(), (len(self._sizes), included.shape[1])
        places = self._part_of[entries.row], entries.col
        by_part = sparse.csr_array((entries.data, places), shape=shape)
        by_part.data[:] = 1
        return by_part

    def _correlations(self, parts: IntArray) -> Correlations:
        return Correlations(self._X[:, self._typical[parts]])

    def _neighbours(self, groups: list[IntArray], limit: float) -> list[IntArray]:
        """List the parts near each group's first. A lone part won by no luck."""
        leaders = self._typical[[group[0] for group in groups if len(group) > 1]]
        near = (
            neighbours(self._X, leaders, self._typical, limit) if len(leaders) else []
        )
        return [near.pop(0) if len(group) > 1 else group[:0] for group in groups]

    def _pure_pool(
        self, group: IntArray, near: IntArray, included: sparse.csr_array, limit: float
    ) -> IntArray:
        """Return the group, and then as many neighbours as keep it pure."""
        counts = np.diff(included.indptr)[near]
        near = near[np.argsort(-counts, kind="stable")[:_MOST_NEIGHBOURS]]
        parts = np.concatenate([group, near])
        correlations, is_kept = self._correlations(parts), np.ones(len(parts), bool)
        for block in gen_batches(len(parts), _BLOCK_PARTS):
            some = np.arange(block.start, block.stop)
            for i, row in zip(some, correlations.between(some), strict=True):
                later = slice(max(i + 1, len(group)), None)
                if is_kept[i]:
                    is_kept[later] &= row[later] >= limit
        return parts[is_kept]

    def _confirm(
        self, pool: IntArray, n_first: int, included: sparse.csr_array, level: float
    ) -> tuple[IntArray, float]:
        """Extend the pool's first parts until they cover enough of held-out draws.

        Return the parts and that share. The whole pool is enough in any order.
        """
        # Ties must not go by the draws, which would let the held-out ones choose.
        nearness = self._correlations(pool).between(np.array([0]))[0]
        nearness[0] = np.inf
        blind = pool[np.argsort(-nearness, kind="stable")]
        held_out = times_covered_held_out(included[blind], self._sizes[blind])
        pool = np.concatenate([pool[:n_first], blind[~np.isin(blind, pool[:n_first])]])
        pool = pool[order_of_entry(included[pool], self._sizes[pool], n_first)]
        counts = np.minimum(held_out, times_covered(included, pool))
        last = np.searchsorted(counts, draws_needed(level, included.shape[1]))
        return pool[: last + 1], int(counts[last]) / included.shape[1]

    def _describe(self, parts: IntArray, probability: float) -> CredibleSet:
        pairs = self._correlations(parts).between(np.arange(len(parts)))
        np.fill_diagonal(pairs, 1)
        pairs[pairs >= 1 - ROUNDING] = 1
        features = self._columns[np.isin(self._part_of, parts)]
        return CredibleSet(features, probability, float(pairs.min()))
