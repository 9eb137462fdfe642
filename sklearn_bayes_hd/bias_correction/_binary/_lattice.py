"""Probabilities, given alpha, of a binary feature's counts and of its score."""

import math
from fractions import Fraction
from functools import lru_cache

import numpy as np
from scipy.special import betaln, roots_legendre

from ..._typing import FloatArray, IntArray
from .._shared._screening import Discards
from ._lattice_sums import (
    N_LANES,
    integrate_theta,
    log_rising_factorials,
    tail_probability,
)
from ._scores import compare_scores


class Lattice:
    """The class sizes, and a Gauss-Legendre rule for theta that suits them."""

    def __init__(self, n0: int, n1: int) -> None:
        self.n0, self.n1 = n0, n1
        self.theta, self.weights = _theta_rule(n0 + n1)


@lru_cache(maxsize=8)
def _theta_rule(n: int) -> tuple[FloatArray, FloatArray]:
    # The integrands are polynomials, so n/2 + 2 nodes are exact. Their peaks are
    # about 1/sqrt(n) wide, so 3 sqrt(n) + 8 nodes are within 1e-8 of that.
    n_nodes = min(n / 2 + 2, 3 * math.sqrt(n) + 8)
    nodes, weights = roots_legendre(2 * math.ceil(n_nodes / 2))
    return (nodes + 1) / 2, weights / 2


class ColumnLikelihood:
    """The likelihood of columns with the given counts of ones, (2, n_columns)."""

    def __init__(self, lattice: Lattice, ones: IntArray) -> None:
        sizes = np.array([lattice.n0, lattice.n1])
        counts = np.vstack([ones, sizes[:, None] - ones]).T
        self._lengths = np.union1d(counts, sizes).astype(np.intp)
        self._rows = np.searchsorted(self._lengths, counts)
        self._size_rows = np.searchsorted(self._lengths, sizes)
        self._theta, self._log_weights = lattice.theta, np.log(lattice.weights)
        # The extra column, at theta = 1, is the beta-binomial's denominator.
        self._shares = np.append(lattice.theta, [1.0])
        self._table = np.empty((self._lengths.size, self._shares.size))

    def __call__(self, alpha: float) -> tuple[FloatArray, FloatArray]:
        """Return each column's log probability, and the posterior mean of its theta."""
        table, scratch = self._table, np.empty(self._shares.size)
        step = 1 / (alpha + 1)  # scaling every factor by it cancels, and bounds them
        bases = self._shares * (alpha * step)
        log_rising_factorials(bases, step, self._lengths, scratch, table)
        log_proba, mean_theta = np.empty((2, len(self._rows)))
        integrate_theta(
            table,
            self._rows,
            self._theta,
            self._log_weights,
            scratch,
            log_proba,
            mean_theta,
        )
        row0, row1 = self._size_rows
        return log_proba - (table[row0, -1] + table[row1, -1]), mean_theta


class AdjustmentFactor:
    """The probability that features would have been discarded as they were."""

    def __init__(self, lattice: Lattice, discards: Discards) -> None:
        n0, n1 = lattice.n0, lattice.n1
        self._lattice, self._discards = lattice, discards
        self._scratch = np.empty((3, max(n0, n1) + 1, N_LANES))
        self._edge, ties = upper_edge(n0, n1, discards.threshold)

        self._ties = None
        # A threshold of zero has no positive ties; there `==` and `<=` are the same.
        if ties.size and (discards.n_below or discards.n_tied):
            self._ties = ColumnLikelihood(lattice, ties)
            # A cell stands for all the columns with its counts, and for their flips.
            self._log_tied_columns = (
                np.log(2) + log_binomial(n0, ties[0]) + log_binomial(n1, ties[1])
            )

    def log(self, alpha: float) -> float:
        """Return the log of the factor."""
        lattice, discards = self._lattice, self._discards
        # Sum the small tail, not its complement: the exponent magnifies any error.
        above = tail_probability(
            alpha, lattice.theta, lattice.weights, self._edge, lattice.n1, self._scratch
        )
        if self._ties is None:
            return discards.total * math.log1p(-above)
        # A tie at a high score can be too rare for a float, so it stays in logs.
        log_tied = np.logaddexp.reduce(self._log_tied_columns + self._ties(alpha)[0])
        return (
            discards.n_below * math.log1p(-above - math.exp(log_tied))
            + discards.n_tied * log_tied
            + discards.n_at_most * math.log1p(-above)
        )


def upper_edge(n0: int, n1: int, threshold: Fraction) -> tuple[IntArray, IntArray]:
    """Trace where positive correlations pass a squared threshold.

    Return, for each ones0, the least ones1 that scores above it (n1 + 1 if none
    does), and the cells that score exactly at it, of shape (2, n_cells).
    """
    ones0, n = np.arange(n0 + 1), n0 + n1
    # The edge is an ellipse. Its upper root in ones1 is rough, but leaves only the
    # nearest cell in doubt.
    x, spread = ones0.astype(np.float64), float(threshold) * n0 * n1
    a = n0**2 + spread
    b = n0 * n1 * x + spread * (n / 2 - x)
    c = (n1 * x) ** 2 - spread * x * (n - x)
    root = (b + np.sqrt(np.maximum(b**2 - a * c, 0))) / a
    nearest = np.clip(np.rint(root), 0, n1).astype(np.intp)

    side = compare_scores(ones0, nearest, n0, n1, threshold)
    positive = n0 * nearest > n1 * ones0
    edge = np.where(positive & (side > 0), nearest, nearest + 1)
    return edge, np.array([ones0, nearest])[:, positive & (side == 0)]


def log_binomial(n: int, k: IntArray) -> FloatArray:
    return -np.log(n + 1) - betaln(k + 1, n - k + 1)
