"""One-way analysis of variance of every column, and the scores that follow."""

from fractions import Fraction
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ..._typing import FloatArray, IntArray, Matrix
from ..shared._columns import class_indicator, class_sums, column_blocks
from ..shared._screening import Scores

# Scores this close are tied. Counts tie often, and rounding must not rank them.
_TIE = 1e-12
_LEAST_SQUARES = 1e-300  # a sum below this has lost digits to underflow


class Moments(NamedTuple):
    """Each column's mean, total sum of squares, and class means less the mean."""

    means: FloatArray
    totals: FloatArray
    effects: FloatArray


def column_moments(X: Matrix, y: IntArray) -> Moments:
    """Summarise the columns in one pass. A constant column's total is exactly 0."""
    sizes = np.bincount(y)
    indicator = class_indicator(y, np.float64)
    origins, squares = np.zeros((2, X.shape[1]))
    sums = np.empty((sizes.size, X.shape[1]))
    with np.errstate(over="ignore"):
        for columns, block in column_blocks(X):
            if sparse.issparse(block):
                block = block.astype(np.float64, copy=False)
                squares[columns] = block.power(2).sum(axis=0)
            else:
                # Measuring from the first row keeps a large offset from cancelling.
                origins[columns] = block[0]
                block = np.subtract(block, origins[columns], order="C")
                squares[columns] = np.einsum("ij,ij->j", block, block)
            sums[:, columns] = class_sums(indicator, block)
    vanished = (squares < _LEAST_SQUARES) & sums.any(axis=0)
    for size, faulty in ("large", ~np.isfinite(squares)), ("small", vanished):
        if faulty.any():
            raise ValueError(
                f"Column {faulty.argmax()} of X holds values too {size} to square as "
                "float64. Rescale it."
            )

    means = sums.sum(axis=0) / y.size
    sums /= sizes[:, None]
    sums -= means
    return Moments(origins + means, squares - y.size * means**2, effects=sums)


def gaussian_scores(moments: Moments, class_count: IntArray) -> Scores:
    """Score features by their correlation ratio. Constant ones are not eligible."""
    _, totals, effects = moments
    varies = totals > 0
    between = np.einsum("c,cj,cj->j", class_count, effects, effects)
    squared = np.divide(between, totals, out=np.zeros(totals.size), where=varies)
    np.minimum(squared, 1, out=squared)

    def at_rank(rank: int) -> Fraction:
        return Fraction(-np.partition(-squared, rank)[rank])

    def compare(threshold: Fraction) -> NDArray[np.int8]:
        gap = np.sqrt(squared) - np.sqrt(float(threshold))
        return (gap > _TIE).astype(np.int8) - (gap < -_TIE)

    return Scores(squared, at_rank, compare, eligible=varies)
