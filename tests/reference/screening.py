"""Binarizing and screening, one column at a time and in exact fractions."""

from fractions import Fraction

import numpy as np


def threshold(column):
    if set(column) <= {0, 1}:
        return 0.0
    median = np.median(column)
    lower = column[column < median]
    return lower.max() if median == column.max() and lower.size else median


def squared_correlation(x, y):
    """For two sequences of zeros and ones."""
    n, x_ones, y_ones = len(x), int(sum(x)), int(sum(y))
    covariance = n * int(np.dot(x, y)) - x_ones * y_ones
    variances = x_ones * (n - x_ones) * y_ones * (n - y_ones)
    return Fraction(covariance**2, variances) if variances else Fraction(0)


def screen(squared, k=None, gamma=None, n_discarded=0):
    """Return the kept indices, and the squared threshold with the number of
    discards known to score below it, at it, and at most at it."""
    p = len(squared)
    if gamma is not None:
        cut = Fraction(str(gamma)) ** 2
        kept = [j for j in range(p) if squared[j] > cut]
        if k is None or len(kept) <= k:
            cut = cut if len(kept) < p else min(squared)
            return kept, (cut, 0, 0, p - len(kept) + n_discarded)
    ranked = sorted(range(p), key=lambda j: -squared[j])
    kept, dropped = ranked[:k], ranked[len(ranked[:k]) :]
    cut = squared[kept[-1]]
    below = sum(squared[j] < cut for j in dropped)
    tied = len(dropped) - below
    if below:
        return sorted(kept), (cut, below + n_discarded, tied, 0)
    return sorted(kept), (cut, 0, tied, n_discarded)
