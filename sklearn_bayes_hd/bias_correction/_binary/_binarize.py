"""Turning columns into zeros and ones."""

from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ..._typing import BoolArray, FloatArray, IntArray, Matrix
from .._shared._columns import column_blocks

_TILE_HEIGHT = 255  # so that counts fit in bytes
_TILE_WIDTH = 512


def binarize(X: Matrix, thresholds: FloatArray) -> Matrix:
    """Mark with 1 the values that a column's threshold separates from zero.

    That is ``X > thresholds``, flipped where the threshold is negative, so that a
    sparse `X` (CSC) stays sparse. No model here can tell a flip.
    """
    if sparse.issparse(X):
        ones = binarize(X.data, np.repeat(thresholds, np.diff(X.indptr)))
        return sparse.csc_array((ones, X.indices, X.indptr), shape=X.shape)
    ones = np.greater(X, thresholds)
    ones ^= thresholds < 0
    return ones.view(np.uint8)


def learn_thresholds(block: Matrix) -> FloatArray:
    """Find the thresholds of ``binarize="auto"`` for one of `column_blocks`."""
    if sparse.issparse(block):
        return _mostly_zero_thresholds(block)
    # The first row settles most blocks of continuous data without a full pass.
    binary = _is_binary(block[0])
    if binary.any():
        binary &= _is_binary(block).all(axis=0)
    if binary.all():
        return np.zeros(block.shape[1])
    return np.where(binary, 0.0, _median_thresholds(block))


def count_positive(X: NDArray[Any], y: IntArray, *, if_binary: bool) -> IntArray | None:
    """Count each dense column's positive values in classes 0 and 1.

    With `if_binary`, give up at a value other than 0 or 1.
    Tiles suit either memory order, where `column_blocks` of a tall `X` do not.
    """
    if X.dtype == bool:
        X = X.view(np.uint8)  # or each comparison would widen it
    ones = np.zeros((2, X.shape[1]), dtype=np.int64)
    in_class1 = y.astype(np.uint8)[:, None]
    width = _TILE_WIDTH * max(_TILE_HEIGHT // X.shape[0], 1)
    for i, j in product(range(0, len(X), _TILE_HEIGHT), range(0, X.shape[1], width)):
        rows, columns = slice(i, i + _TILE_HEIGHT), slice(j, j + width)
        tile = X[rows, columns]
        is_one = (tile == 1 if if_binary else tile > 0).view(np.uint8)
        if if_binary and not np.logical_or(is_one.view(bool), tile == 0).all():
            return None
        ones[0, columns] += is_one.sum(axis=0, dtype=np.uint8)
        is_one &= in_class1[rows]
        ones[1, columns] += is_one.sum(axis=0, dtype=np.uint8)
    ones[0] -= ones[1]
    return ones


def check_binary(X: Matrix) -> None:
    """Raise unless `X` holds only zeros and ones."""
    for _, block in column_blocks(X):
        values = block.data if sparse.issparse(block) else block
        binary = _is_binary(values)
        if not binary.all():
            raise ValueError(
                "With binarize=None, X must hold only 0 and 1, but it holds "
                f"{values[~binary][0]}. Set binarize to 'auto' or to a threshold."
            )


def _is_binary(values: FloatArray) -> BoolArray:
    return (values == 0) | (values == 1)


def _median_thresholds(block: FloatArray) -> FloatArray:
    """Return each column's median or, if nothing is above it, the next lower value."""
    columns = np.array(block.T, dtype=np.float64, order="C")
    half, odd = divmod(block.shape[0], 2)
    columns.partition(half)  # one pivot takes NumPy's vectorised path; two do not
    medians = columns[:, half].copy()
    if not odd:
        lower = columns[:, :half].max(axis=1)
        medians = np.where(lower < medians, lower / 2 + medians / 2, medians)

    at_top = np.flatnonzero(medians >= columns[:, half:].max(axis=1))
    if at_top.size:
        values, tops = columns[at_top], medians[at_top]
        below = values.max(axis=1, where=values < tops[:, None], initial=-np.inf)
        medians[at_top] = np.where(np.isfinite(below), below, tops)
    return medians


def _mostly_zero_thresholds(block: sparse.csc_array) -> FloatArray:
    """Apply the rule of `_median_thresholds` to columns whose median is zero."""
    if not np.any(block.data < 0):
        return np.zeros(block.shape[1])
    columns = np.repeat(np.arange(block.shape[1]), np.diff(block.indptr))
    nonzero = block.data != 0
    largest = np.full(block.shape[1], -np.inf)
    np.maximum.at(largest, columns[nonzero], block.data[nonzero].astype(np.float64))
    return np.where(np.isfinite(largest), np.minimum(largest, 0.0), 0.0)
