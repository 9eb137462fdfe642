"""Scores of binary features against two classes, compared exactly.

A feature with `ones0` ones among the `n0` cases of one class, and `ones1` among
the `n1` of the other, has the squared correlation

    (n0 ones1 - n1 ones0)^2 / (n0 n1 S (n - S)),    S = ones0 + ones1.

Floats decide every comparison that is not close. Python's integers decide the rest,
since cross-multiplying two such fractions overflows 64 bits at a few thousand rows.
"""

from fractions import Fraction

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..._typing import FloatArray, IntArray
from .._shared._screening import Scores

_CLOSE = 1e-14  # relative; many times the rounding error of `squared_scores`


def squared_scores(ones0: ArrayLike, ones1: ArrayLike, n0: int, n1: int) -> FloatArray:
    """Compute squared scores from broadcastable counts; a constant column has 0."""
    ones0, ones1 = np.asarray(ones0, np.int64), np.asarray(ones1, np.int64)
    contrast = (n0 * ones1 - n1 * ones0).astype(np.float64)
    ones = ones0 + ones1
    return contrast**2 / (float(n0 * n1) * np.maximum(ones * (n0 + n1 - ones), 1))


def compare_scores(
    ones0: ArrayLike, ones1: ArrayLike, n0: int, n1: int, threshold: Fraction
) -> NDArray[np.int8]:
    """Return the exact sign of ``score**2 - threshold`` for arrays of counts."""
    ones0, ones1 = np.broadcast_arrays(ones0, ones1)
    gap = squared_scores(ones0, ones1, n0, n1) - float(threshold)
    side = np.sign(gap).astype(np.int8)
    close = np.abs(gap) <= _CLOSE * float(threshold)
    values, which = _exact_scores(ones0[close], ones1[close], n0, n1)
    signs = [(value > threshold) - (value < threshold) for value in values]
    side[close] = np.array(signs, dtype=np.int8)[which]
    return side


def binary_scores(ones: IntArray, n0: int, n1: int) -> Scores:
    """Score features from their counts of ones, of shape (2, n_features)."""
    ones0, ones1 = ones
    squared = squared_scores(ones0, ones1, n0, n1)

    def at_rank(rank: int) -> Fraction:
        rough = -np.partition(-squared, rank)[rank]
        gap = squared - rough
        close = np.abs(gap) <= _CLOSE * rough
        values, which = _exact_scores(ones0[close], ones1[close], n0, n1)
        # Sort the few distinct fractions, not the many features that share them.
        order = np.argsort(np.array(values, dtype=object))[::-1]
        n_reached = np.sum(gap[~close] > 0) + np.cumsum(np.bincount(which)[order])
        return values[order[np.searchsorted(n_reached, rank, side="right")]]

    def compare(threshold: Fraction) -> NDArray[np.int8]:
        side = np.full(squared.size, -1, np.int8)
        near = np.flatnonzero(squared >= (1 - _CLOSE) * float(threshold))
        side[near] = compare_scores(ones0[near], ones1[near], n0, n1, threshold)
        return side

    return Scores(squared, at_rank, compare, np.ones(squared.size, dtype=bool))


def distinct_counts(
    ones0: IntArray, ones1: IntArray, n1: int
) -> tuple[IntArray, IntArray]:
    """Return the distinct pairs of counts, (2, n_pairs), and each feature's pair."""
    codes = ones0.astype(np.int64) * (n1 + 1) + ones1
    codes, which = np.unique(codes, return_inverse=True)
    return np.array(np.divmod(codes, n1 + 1)), which


def _exact_scores(
    ones0: IntArray, ones1: IntArray, n0: int, n1: int
) -> tuple[list[Fraction], IntArray]:
    """Return the squared score of each distinct pair, and each feature's pair."""
    pairs, which = distinct_counts(ones0, ones1, n1)
    n0, n1 = int(n0), int(n1)
    values = [
        Fraction((n0 * b - n1 * a) ** 2, n0 * n1 * (a + b) * (n0 + n1 - a - b) or 1)
        for a, b in pairs.T.tolist()
    ]
    return values, which
