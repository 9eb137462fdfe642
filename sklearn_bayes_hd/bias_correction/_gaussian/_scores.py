"""One-way analysis of variance of every column, and the scores that follow.

A column's analysis uses the rows in which it is not NaN.
"""

from fractions import Fraction
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ..._typing import FloatArray, IntArray, Matrix
from .._shared._columns import class_indicator, class_sums, column_blocks
from .._shared._screening import Scores
from ._g_prior import MIN_WITHIN, Features

# Scores this close are tied. Counts tie often, and rounding must not rank them.
_TIE = 1e-12
_LEAST_SQUARES = 1e-300  # a sum below this has lost digits to underflow
_CANCELLED = 1e-6  # a share of a sum of squares that subtraction cannot tell from none


class Moments(NamedTuple):
    """Each column's mean, total sum of squares, and class means less the mean.

    `counts` holds the observed values by class and column, or has one column if none
    is missing. A class with no observed value has the effect 0.
    """

    counts: IntArray
    means: FloatArray
    totals: FloatArray
    effects: FloatArray

    def without(self, part: Self) -> "Moments":
        """Return the moments of the rows that are not in `part`."""
        counts = self.counts - part.counts
        n_all, n_part = self.counts.sum(axis=0), part.counts.sum(axis=0)
        gap = part.means - self.means
        shift = gap * (-n_part / np.maximum(n_all - n_part, 1))
        # total = total_rest + total_part + (n_part n_all / n_rest) gap^2
        totals = self.totals - part.totals + n_all * shift * gap
        totals[totals <= _CANCELLED * self.totals] = 0
        sums = self.counts * self.effects - part.counts * (part.effects + gap)
        return Moments(
            counts, self.means + shift, totals, _effects(sums, counts, shift)
        )

    def squared_correlations(self) -> FloatArray:
        """Return the classes' share of each column's sum of squares."""
        between = np.einsum("cj,cj->j", self.counts * self.effects, self.effects)
        shares = np.zeros(between.size)
        np.divide(between, self.totals, out=shares, where=self.totals > 0)
        return np.minimum(shares, 1, out=shares)

    def take(self, columns: IntArray) -> Features:
        """Return what prediction needs of these columns, none of them constant."""
        counts = np.broadcast_to(self.counts, self.effects.shape)[:, columns]
        effects = self.effects.take(columns, axis=1)
        kept = Moments(counts, self.means[columns], self.totals[columns], effects)
        inverse_scales = 1 / np.sqrt(kept.totals)
        return Features(
            kept.counts,
            kept.means,
            inverse_scales,
            kept.effects * inverse_scales,
            kept.squared_correlations(),
        )


def column_moments(X: Matrix, y: IntArray, n_classes: int) -> Moments:
    """Summarise the columns in one pass. A constant column's total is exactly 0."""
    counts = np.bincount(y, minlength=n_classes)[:, None]
    indicator = class_indicator(y, n_classes, np.float64)
    origins, squares = np.zeros((2, X.shape[1]))
    sums = np.empty((n_classes, X.shape[1]))
    with np.errstate(over="ignore"):
        for columns, block in column_blocks(X):
            origins[columns], shifted = _shifted(block)
            squares[columns] = _sums_of_squares(shifted)
            if np.isnan(squares[columns]).any():
                if counts.shape != sums.shape:
                    counts = np.tile(counts, X.shape[1])
                n_missing = class_sums(indicator, _zero_missing(shifted))
                counts[:, columns] -= n_missing.astype(np.intp)
                squares[columns] = _sums_of_squares(shifted)
            sums[:, columns] = class_sums(indicator, shifted)
    vanished = (squares < _LEAST_SQUARES) & sums.any(axis=0)
    for size, faulty in ("large", ~np.isfinite(squares)), ("small", vanished):
        if faulty.any():
            raise ValueError(
                f"Column {faulty.argmax()} of X holds values too {size} to square as "
                "float64. Rescale it."
            )

    n_observed = counts.sum(axis=0)
    means = sums.sum(axis=0) / np.maximum(n_observed, 1)
    totals = squares - n_observed * means**2
    return Moments(counts, origins + means, totals, _effects(sums, counts, means))


def _effects(sums: FloatArray, counts: IntArray, means: FloatArray) -> FloatArray:
    """Turn `sums`, in place, into class means less the overall means."""
    sums /= np.maximum(counts, 1)
    sums -= means
    if not counts.all():
        sums *= counts > 0
    return sums


def _shifted(block: Matrix) -> tuple[FloatArray | float, Matrix]:
    """Measure from an observed value, which keeps a large offset from cancelling."""
    if sparse.issparse(block):
        return 0.0, block.astype(np.float64)
    origins = block[0].astype(np.float64)
    if (missing := np.isnan(origins)).any():
        origins[missing] = np.nan_to_num(np.fmax.reduce(block[:, missing]))
    return origins, np.subtract(block, origins, order="C")


def _sums_of_squares(block: Matrix) -> FloatArray:
    if sparse.issparse(block):
        return block.power(2).sum(axis=0)
    return np.einsum("ij,ij->j", block, block)


def _zero_missing(block: Matrix) -> Matrix:
    """Set NaN to zero in place, and return a block that marks where it stood."""
    values = block.data if sparse.issparse(block) else block
    is_missing = np.isnan(values)
    values[is_missing] = 0
    if sparse.issparse(block):
        return sparse.csc_array((is_missing, block.indices, block.indptr), block.shape)
    return is_missing


def gaussian_scores(moments: Moments, class_count: IntArray) -> Scores:
    """Score features by their correlation ratio. Constant ones are not eligible.

    A column with missing values gets the score that would be as significant in a
    whole one, since fewer values score higher by chance.
    """
    squared, eligible = moments.squared_correlations(), moments.totals > 0
    n, n_classes = class_count.sum(), class_count.size
    has_gaps = moments.counts.sum(axis=0) < n
    if has_gaps.any():
        gapped = np.flatnonzero(np.broadcast_to(has_gaps, squared.shape))
        counts = moments.counts[:, has_gaps]
        sizes, n_seen = counts.sum(axis=0), np.count_nonzero(counts, axis=0)
        eligible[gapped] &= (n_seen > 1) & (sizes > n_seen)
        # Bartlett: -(n - (n_classes + 3) / 2) log(1 - score^2) is about chi-squared.
        power = (sizes - (n_seen + 3) / 2) / max(n - (n_classes + 3) / 2, 0.5)
        within = np.maximum(1 - squared[gapped], MIN_WITHIN)
        squared[gapped] = eligible[gapped] * (1 - within ** np.maximum(power, 0))

    def at_rank(rank: int) -> Fraction:
        return Fraction(-np.partition(-squared, rank)[rank])

    def compare(threshold: Fraction) -> NDArray[np.int8]:
        gap = np.sqrt(squared) - np.sqrt(float(threshold))
        return (gap > _TIE).astype(np.int8) - (gap < -_TIE)

    return Scores(squared, at_rank, compare, eligible)
