"""The chains' draws as one sparse matrix, and summaries of it."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from .._mcmc import Arrays
from .._typing import FloatArray, IntArray


class Draws(NamedTuple):
    """Row ``d * n_logits + k`` is logit k of draw d. Column 0 holds the intercept.

    Column j + 1 holds the weight of the design's column j, as the model scales it.
    """

    matrix: sparse.csr_array
    n_logits: int

    @classmethod
    def from_chains(cls, chains: list[Arrays], n_columns: int) -> "Draws":
        sizes, features, weights = (
            np.concatenate([chain[name] for chain in chains])
            for name in ("sizes", "features", "weights")
        )
        bounds = np.concatenate([[0], np.cumsum(sizes)])
        shape = (sizes.size, n_columns + 1)
        matrix = sparse.csr_array((weights, features + 1, bounds), shape=shape)
        return cls(matrix, sizes.shape[1])

    @property
    def n_draws(self) -> int:
        return self.matrix.shape[0] // self.n_logits

    def select(self, draws: IntArray) -> "Draws":
        rows = draws[:, None] * self.n_logits + np.arange(self.n_logits)
        return self._replace(matrix=self.matrix[rows.ravel()])

    def means(self) -> FloatArray:
        """Return the mean of each logit's row, with absent features as 0."""
        return np.array([rows.sum(axis=0) for rows in self._by_logit()]) / self.n_draws

    def quantiles(self, levels: tuple[float, ...]) -> FloatArray:
        """Return quantiles of each weight where it is present, or else NaN."""
        result = np.full((self.n_logits, self.matrix.shape[1], len(levels)), np.nan)
        for limits, rows in zip(result, self._by_logit(), strict=True):
            ordered = rows.data[np.lexsort((rows.data, rows.indices))]
            present, counts = np.unique(rows.indices, return_counts=True)
            starts = np.cumsum(counts) - counts
            ranks = starts[:, None] + np.outer(counts - 1, levels)
            limits[present] = np.interp(ranks, np.arange(len(ordered)), ordered)
        return result

    def _by_logit(self) -> list[sparse.csr_array]:
        return [self.matrix[k :: self.n_logits] for k in range(self.n_logits)]
