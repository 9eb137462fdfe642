"""Choosing the voters among the draws, and counting their votes."""

import hashlib
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.utils import gen_batches

from ..._numerics import log_sum_exp
from ..._typing import FloatArray, IntArray, Matrix
from .._design import Sources, aligned_zeros
from .._draws import Draws
from ._votes import TILE_ROWS, add_votes, fill_tile

_HASHED_ROWS = 64
_STAGED_VALUES = 2**22
# The kernel floors each probability near 1e-308, which a share above this cannot feel.
_LEAST_ACCURATE_SHARE = 1e-280


def spread_evenly(n_chains: int, n_draws: int) -> IntArray:
    """Order all draws so that any leading few are far apart, within and across chains.

    The chains take turns. Within one, each draw halves the widest gap that is left.
    """
    order = np.zeros(1, dtype=np.intp)
    while len(order) < n_draws:
        order = np.concatenate([2 * order, 2 * order + 1])
    scaled = order * n_draws // len(order)
    firsts = np.sort(np.unique(scaled, return_index=True)[1])
    latest_first = n_draws - 1 - scaled[firsts]
    return (latest_first[:, None] + n_draws * np.arange(n_chains)).ravel()


def row_keys(X: Matrix, seed: int) -> NDArray[np.uint64]:
    """Hash each row's values, to the same key whatever their dtype and format."""
    digests = []
    for start in range(0, X.shape[0], _HASHED_ROWS):
        rows = sparse.csr_array(X[start : start + _HASHED_ROWS], dtype=float, copy=True)
        rows.eliminate_zeros()
        rows.data[np.isnan(rows.data)] = np.nan  # NaN has many bit patterns.
        entries = np.column_stack([rows.indices, rows.data]).astype("<f8")
        for row in np.split(entries, rows.indptr[1:-1]):
            digest = hashlib.blake2b(row.tobytes(), digest_size=8, key=b"%d" % seed)
            digests.append(int.from_bytes(digest.digest()))
    return np.array(digests, dtype=np.uint64)


class Voters:
    """Draws that vote. They read only the columns of X that one of them includes.

    Votes are hard where `keys` from `row_keys` are given, and otherwise soft.
    `offsets` are added to the classes' logits.
    """

    def __init__(
        self, voters: Draws, columns: Sources, offsets: FloatArray | None = None
    ) -> None:
        matrix = voters.matrix
        is_used = np.zeros(matrix.shape[1], dtype=bool)
        is_used[matrix.indices] = True
        used = np.flatnonzero(is_used[1:])
        self._columns = Sources._make(values[used] for values in columns)
        self._tile_row_of_entry = (np.cumsum(is_used) - 1)[matrix.indices]
        self._bounds, self._weights = matrix.indptr.astype(np.intp), matrix.data.copy()
        if offsets is not None:
            shifts = np.diff(offsets) if voters.n_predictors == 1 else offsets
            self._weights[matrix.indices == 0] += np.tile(shifts, voters.n_draws)
        self._n_voters, self._n_predictors = voters.n_draws, voters.n_predictors
        self._n_classes = max(2, voters.n_predictors)

    def log_shares(self, X: Matrix, keys: NDArray[np.uint64] | None) -> FloatArray:
        """Return the log shares of the vote, of shape (n_samples, n_classes)."""
        X = self._read(X)
        total = self._count(X, keys, range(self._n_voters), summed=True)
        shares = total[0].T / self._n_voters
        with np.errstate(divide="ignore"):
            log_shares = np.log(shares)
        far = np.flatnonzero(shares.min(axis=1) < _LEAST_ACCURATE_SHARE)
        if keys is None and len(far):
            for batch in gen_batches(len(far), TILE_ROWS):
                log_shares[far[batch]] = self._far_log_shares(X[far[batch]])
        return log_shares

    def _far_log_shares(self, rows: Matrix) -> FloatArray:
        """Count one tile's soft votes in logs, which is slower but cannot underflow."""
        tile = aligned_zeros(len(self._columns.source) + 1, TILE_ROWS, dtype=float)
        self._fill(tile, rows)
        matrix = sparse.csr_array(
            (self._weights, self._tile_row_of_entry, self._bounds),
            shape=(len(self._bounds) - 1, len(tile)),
        )
        logits = np.zeros((self._n_voters, self._n_classes, TILE_ROWS))
        products = (matrix @ tile).reshape(self._n_voters, -1, TILE_ROWS)
        logits[:, -self._n_predictors :] = products
        total = log_sum_exp(logits - log_sum_exp(logits, axis=1)[:, None], axis=0)
        return total.T[: rows.shape[0]] - np.log(self._n_voters)

    def each_vote(self, X: Matrix) -> FloatArray:
        """Return soft votes, of shape (n_samples, n_classes, n_voters)."""
        return self._count(self._read(X), None, range(self._n_voters), summed=False).T

    def running_means(
        self, X: Matrix, keys: NDArray[np.uint64] | None
    ) -> Iterator[FloatArray]:
        """Yield the shares of the vote among the first 1, 2, ... voters."""
        X = self._read(X)
        total = np.zeros((X.shape[0], self._n_classes))
        n_at_once = max(1, _STAGED_VALUES // total.size)
        for first in range(0, self._n_voters, n_at_once):
            voters = range(first, min(first + n_at_once, self._n_voters))
            votes = self._count(X, keys, voters, summed=False)
            for voter, vote in zip(voters, votes, strict=True):
                total += vote.T
                yield total / (voter + 1)

    def _read(self, X: Matrix) -> Matrix:
        # Sparse columns are picked once; dense ones tile by tile, which needs no copy.
        return X[:, self._columns.source].tocsr() if sparse.issparse(X) else X

    def _fill(self, tile: FloatArray, rows: Matrix) -> None:
        source, center, scale, fill = self._columns
        if sparse.issparse(rows):
            rows, source = rows.toarray(), np.arange(len(source))
        fill_tile(rows, source, center, scale, fill, tile)

    def _count(
        self,
        X: Matrix,
        keys: NDArray[np.uint64] | None,
        voters: range,
        *,
        summed: bool,
    ) -> FloatArray:
        """Return the voters' votes, of shape (1 or n_voters, n_classes, n_samples)."""
        n_predictors = self._n_predictors
        bounds = self._bounds[
            voters.start * n_predictors : voters.stop * n_predictors + 1
        ]
        shape = (1 if summed else len(voters), self._n_classes)
        votes = np.empty((*shape, X.shape[0]))
        tile = aligned_zeros(len(self._columns.source) + 1, TILE_ROWS, dtype=float)
        for start in range(0, X.shape[0], TILE_ROWS):
            rows = slice(start, min(start + TILE_ROWS, X.shape[0]))
            self._fill(tile, X[rows])
            out = np.zeros((*shape, TILE_ROWS))
            add_votes(
                tile,
                bounds,
                self._tile_row_of_entry,
                self._weights,
                None if keys is None else keys[rows],
                voters.start,
                out,
            )
            votes[:, :, rows] = out[:, :, : rows.stop - start]
        return votes
