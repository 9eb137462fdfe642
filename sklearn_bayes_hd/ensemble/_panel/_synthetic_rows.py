"""Synthetic rows, on which a panel learns from the full model.

A full model is sure of its training rows, so those would teach overconfidence. In their
place, pairs of training rows swap some of their values. Each column keeps its
distribution, so counts stay counts and sparse data stay sparse. Similar columns tend to
be swapped together, so strong correlations last, while weak ones shrink as those of a
small sample should.
"""

from collections.abc import Iterator

import numpy as np
from scipy import sparse
from scipy.special import ndtri

from ..._memory import batches
from ..._rows import filled
from ..._typing import BoolArray, FloatArray, IntArray, Matrix

_BLOCK_ROWS = 128
_MASKS_PER_BLOCK = 16
_LEAST_ROWS, _MOST_ROWS = 2048, 8192
# With n training rows, the share of values swapped is about this / (n + 2 * this).
_PRIOR_ROWS = 20


class SyntheticRows:
    """Rows that are made anew, a batch at a time, whenever they are read."""

    def __init__(
        self, X: Matrix, means: FloatArray, sds: FloatArray, rng: np.random.Generator
    ) -> None:
        n_training = X.shape[0]
        self._X, self._means, self._sds = X, means, sds
        n_blocks = min(max(n_training, _LEAST_ROWS), _MOST_ROWS) // _BLOCK_ROWS
        self.n_rows = n_blocks * _BLOCK_ROWS
        rounds = range(-(-self.n_rows // n_training))
        origins = np.concatenate([rng.permutation(n_training) for _ in rounds])
        self._origins = rng.permutation(origins[: self.n_rows]).reshape(n_blocks, -1)
        directions = rng.normal(size=(n_blocks, _MASKS_PER_BLOCK, _BLOCK_ROWS))
        directions -= directions.mean(axis=2, keepdims=True)
        self._directions = directions / np.sqrt(_BLOCK_ROWS)
        swapped_share = _PRIOR_ROWS / (n_training + 2 * _PRIOR_ROWS)
        self._threshold = -ndtri(swapped_share / 2)

    def batches(self, columns: IntArray | None = None) -> Iterator[Matrix]:
        """Yield the same rows at every call, with all columns or with those given."""
        X = self._X if columns is None else self._X[:, columns]
        chosen = slice(None) if columns is None else columns
        means, sds = self._means[chosen], self._sds[chosen]
        # Few columns leave room for several blocks in a batch.
        width = _BLOCK_ROWS * len(means)
        for blocks in batches(len(self._origins), width, is_cached=True):
            batch = X[self._origins[blocks].ravel()]
            yield _swap(batch, self._masks(filled(batch, means), sds, blocks))

    def _masks(self, batch: Matrix, sds: FloatArray, blocks: slice) -> BoolArray:
        """Return which columns to swap, in `_MASKS_PER_BLOCK` rows for each block."""
        masks = []
        for i, directions in enumerate(self._directions[blocks]):
            # Along a random direction, standardized columns have standard normal
            # scores that are as correlated as the columns.
            block = batch[i * _BLOCK_ROWS : (i + 1) * _BLOCK_ROWS]
            for some in batches(len(directions), len(sds)):
                scores = directions[some] @ block
                masks.append(np.abs(scores, out=scores) > self._threshold * sds)
        return np.vstack(masks)


def _swap(batch: Matrix, masks: BoolArray) -> Matrix:
    """Exchange the values of rows 2 i and 2 i + 1 where the pair's mask is set."""
    rows = np.arange(batch.shape[0])
    mask_of_row = rows // _BLOCK_ROWS * _MASKS_PER_BLOCK + rows // 2 % _MASKS_PER_BLOCK
    if not sparse.issparse(batch):
        return np.where(masks[mask_of_row], batch[rows ^ 1], batch)
    entries = batch.tocoo()
    moved = entries.row ^ masks[mask_of_row[entries.row], entries.col]
    return sparse.csr_array((entries.data, (moved, entries.col)), shape=batch.shape)
