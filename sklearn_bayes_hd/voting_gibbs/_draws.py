"""The chains' draws as one sparse matrix, and summaries of it."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from .._mcmc import Arrays
from .._memory import batches
from .._typing import FloatArray, IntArray, Matrix
from ._design import Sources

INTERCEPT = -1
# An index and a coefficient, held twice while the chains are joined.
BYTES_PER_TERM = 24


class Draws(NamedTuple):
    """Row ``d * n_predictors + k`` is predictor k of draw d.

    Column 0 holds the intercept, and column j + 1 the weight of the design's column j,
    as the model scales it.
    """

    matrix: sparse.csr_array
    n_predictors: int

    @classmethod
    def from_chains(cls, chains: list[Arrays], n_columns: int) -> "Draws":
        """Join each chain's "sizes", by draw and predictor, and the terms end to end.

        A term is one of "features", with its entry of "weights".
        """
        sizes, features, weights = (
            np.concatenate([chain[name] for chain in chains])
            for name in ("sizes", "features", "weights")
        )
        bounds = np.concatenate([[0], np.cumsum(sizes)])
        shape = (sizes.size, n_columns + 1)
        matrix = sparse.csr_array((weights, features + 1, bounds), shape=shape)
        matrix.check_format(full_check=True)  # The chains may come from a file.
        return cls(matrix, sizes.shape[1])

    @property
    def n_draws(self) -> int:
        return self.matrix.shape[0] // self.n_predictors

    def select(self, draws: IntArray) -> "Draws":
        rows = draws[:, None] * self.n_predictors + np.arange(self.n_predictors)
        return self._replace(matrix=self.matrix[rows.ravel()])

    def means(self) -> FloatArray:
        """Return the mean of each predictor's row, with absent features as 0."""
        return (
            np.array([rows.sum(axis=0) for rows in self._by_predictor()]) / self.n_draws
        )

    def quantiles(self, levels: tuple[float, ...]) -> FloatArray:
        """Return quantiles of each weight where it is present, or else NaN."""
        result = np.full((self.n_predictors, self.matrix.shape[1], len(levels)), np.nan)
        for limits, rows in zip(result, self._by_predictor(), strict=True):
            ordered = rows.data[np.lexsort((rows.data, rows.indices))]
            present, counts = np.unique(rows.indices, return_counts=True)
            starts = np.cumsum(counts) - counts
            ranks = starts[:, None] + np.outer(counts - 1, levels)
            limits[present] = np.interp(ranks, np.arange(len(ordered)), ordered)
        return result

    def seen_columns(self) -> IntArray:
        """Return the design's columns that some draw includes."""
        counts = np.bincount(self.matrix.indices, minlength=self.matrix.shape[1])
        return np.flatnonzero(counts[1:])

    def included(self, columns: IntArray) -> list[sparse.csr_array]:
        """Return for each predictor ones and zeros, of shape (n_columns, n_draws)."""
        indicators = [rows[:, columns + 1].T.tocsr() for rows in self._by_predictor()]
        for indicator in indicators:
            indicator.data = np.ones(indicator.nnz, dtype=np.int32)
        return indicators

    def by_weight(self, columns: Sources, n_features: int) -> sparse.csr_array:
        """Return weights in the units of X, with a column for each draw.

        Row ``k * n_features + j`` is the weight of X's column j in predictor k.
        """
        entries = self.matrix[:, 1:].tocoo()
        draws, predictors = np.divmod(entries.row.astype(np.intp), self.n_predictors)
        rows = predictors * n_features + columns.source[entries.col]
        return sparse.csr_array(
            (entries.data / columns.scale[entries.col], (rows, draws)),
            shape=(self.n_predictors * n_features, self.n_draws),
        )

    def linear_predictors(self, X: Matrix, columns: Sources) -> FloatArray:
        """Return intercept + weights @ x, by predictor, row and draw."""
        seen = self.seen_columns()
        source, center, scale, fill = (values[seen] for values in columns)
        intercepts, weights = self.matrix[:, [0]].toarray(), self.matrix[:, seen + 1]
        X = X[:, source].tocsr() if sparse.issparse(X) else X[:, source]
        result = np.empty((self.matrix.shape[0], X.shape[0]))
        for rows in batches(X.shape[0], 1 + len(seen)):
            batch = X[rows].toarray() if sparse.issparse(X) else X[rows]
            batch = (np.where(np.isnan(batch), fill, batch) - center) / scale
            result[:, rows] = intercepts + weights @ batch.T
        by_draw = result.reshape(self.n_draws, self.n_predictors, -1)
        return np.ascontiguousarray(by_draw.transpose(1, 2, 0))

    def _by_predictor(self) -> list[sparse.csr_array]:
        return [self.matrix[k :: self.n_predictors] for k in range(self.n_predictors)]
