"""How much a model overstates its evidence where luck scores higher than it expects.

The posterior shrinks the kept features' effects by some factor, and so takes that
share of their mean squared score for signal. Permuted labels give a second opinion
that needs no model: signal is what exceeds the best scores of luck. The first amount
over the second is the overstatement.

Where rows repeat each other, luck scores higher than permutations show, by the design
effect. The kept columns stand for all, since the others may have been dropped before
`fit`.
"""

import math

import numpy as np
from scipy import sparse, special

from ..._typing import FloatArray, IntArray, Matrix
from .._binary._lattice import log_binomial
from .._binary._scores import squared_scores
from ._screening import Discards

_N_COLUMNS = 128  # at most so many stand for the kept ones
_REACH = 8  # standard deviations of a count, beyond which no probability is left
_LEAST_PERMUTATIONS = 256
_TAIL_DRAWS, _LEAST_TAIL_DRAWS = 500, 50  # permuted scores among the best
# The work budget: rows times classes times permutations, and rows times columns.
_MAX_LABELS, _MAX_VALUES = 2**18, 2**20


def binary_overstatement(
    ones: IntArray,
    sizes: IntArray,
    discards: Discards,
    shrinkage: float,
    design_effect: float = 1.0,
) -> float:
    """Return the overstatement of binary features, or 1 if that is more.

    `ones`, of shape (2, k), counts the kept features' ones in classes of these `sizes`.
    """
    k = ones.shape[1]
    if not k or not discards.total:
        return 1.0
    scores, tail = _hypergeometric_law(ones.sum(axis=0), sizes)
    kept_sum = squared_scores(ones[0], ones[1], *sizes.tolist()).sum()

    def among_best(n_best: int) -> float:
        share = n_best / (k + discards.total)
        luck = np.diff(np.minimum(tail, share), prepend=0) @ scores / share
        observed = (kept_sum + (n_best - k) * float(discards.threshold)) / n_best
        return _overstatement(
            observed, luck * design_effect, shrinkage, n_best, sizes.sum()
        )

    # Where scores take few values, signal can show only in how many tie at the cut.
    return min(among_best(k), among_best(k + discards.n_tied))


def gaussian_overstatement(
    X: Matrix,
    scores: FloatArray,
    sizes: IntArray,
    discards: Discards,
    shrinkage: float,
    design_effect: float = 1.0,
) -> float:
    """Return the overstatement of continuous features, or 1 if that is more.

    `X` holds the kept features, with squared `scores` against classes of these `sizes`.
    """
    n_samples, k = X.shape
    if not k or not discards.total or n_samples == sizes.size:
        return 1.0
    share = k / (k + discards.total)
    n_columns = min(k * (_N_COLUMNS // k) or _N_COLUMNS, _MAX_VALUES // n_samples)
    n_permutations = min(
        max(math.ceil(_TAIL_DRAWS / (share * _N_COLUMNS)), _LEAST_PERMUTATIONS),
        _MAX_LABELS // (n_samples * sizes.size),
    )
    if n_columns * n_permutations < _TAIL_DRAWS:
        return 1.0

    # In single precision, rounding error does not rank tied scores.
    ranking = np.argsort(scores.astype(np.float32), kind="stable")
    columns = X[:, _evenly_spaced(ranking, n_columns)]
    draws = _permuted_scores(columns, sizes, n_permutations).ravel()
    n_best = max(round(share * draws.size), _LEAST_TAIL_DRAWS)
    best = np.partition(draws, -n_best)[-n_best:]
    # Err high by one standard error, so that the draws' own error is no signal.
    luck = best.mean() + best.std() * math.sqrt(2 / n_best)
    # Beyond the draws' reach, the tail grows as that of normal columns does.
    luck *= _normal_luck(sizes, share) / _normal_luck(sizes, n_best / draws.size)
    return _overstatement(scores.mean(), luck * design_effect, shrinkage, k, n_samples)


def _overstatement(
    observed: float, luck: float, shrinkage: float, n_best: int, n_samples: int
) -> float:
    """Compare the two opinions of signal, given means of the best squared scores."""
    # About half the standard error of `observed`: amounts below it count as alike.
    guard = math.sqrt(2 / n_best) / n_samples
    # As in adjusted R^2, luck acts only on the variance that signal leaves.
    signal = max(observed - luck, 0) / max(1 - luck, guard)
    return max(1.0, float((shrinkage * observed + guard) / (signal + guard)))


def _evenly_spaced(values: IntArray, size: int) -> IntArray:
    """Return the middle value of each of `size` equal parts."""
    return values[(2 * np.arange(size) + 1) * values.size // (2 * size)]


def _hypergeometric_law(
    totals: IntArray, sizes: IntArray
) -> tuple[FloatArray, FloatArray]:
    """Return the squared scores, best first, and their cumulative probabilities.

    They are those of a column with one of these `totals` of ones, on random rows.
    """
    n0, n1 = sorted(sizes.tolist())
    totals = np.minimum(totals, n0 + n1 - totals)  # a complement scores the same
    if np.unique(totals).size > _N_COLUMNS:
        totals = _evenly_spaced(np.sort(totals), _N_COLUMNS)
    totals, repeats = np.unique(totals, return_counts=True)

    reach = min(int(_REACH * math.sqrt(n0) / 2), n0)
    ones0 = (totals * n0 // (n0 + n1))[:, None] + np.arange(-reach, reach + 1)
    ones1 = totals[:, None] - ones0
    possible = (ones0 >= 0) & (ones0 <= n0) & (ones1 >= 0) & (ones1 <= n1)
    which, ones0, ones1 = possible.nonzero()[0], ones0[possible], ones1[possible]

    log_ways0, log_ways1 = (log_binomial(n, np.arange(n + 1)) for n in (n0, n1))
    log_ways = log_ways0[ones0] + log_ways1[ones1]
    masses = np.exp(log_ways - log_binomial(n0 + n1, totals)[which]) * repeats[which]
    scores = squared_scores(ones0, ones1, n0, n1)
    order = np.argsort(-scores)
    return scores[order], np.cumsum(masses[order]) / masses.sum()


def _permuted_scores(X: Matrix, sizes: IntArray, n_permutations: int) -> FloatArray:
    """Return the columns' squared scores under a fixed set of permutations."""
    X = np.array(X.toarray() if sparse.issparse(X) else X, np.float64, order="F")
    X -= X.mean(axis=0)
    X /= np.linalg.norm(X, axis=0)
    # After this, the rows' order, columns' signs and classes' names do not matter.
    X *= np.copysign(1, np.sum(X * X * X, axis=0))
    X.sort(axis=0)
    sizes = np.sort(sizes)

    rng = np.random.default_rng(0)
    rng.permuted(X, axis=0, out=X)  # or all columns would be lucky at once
    labels = np.tile(np.repeat(np.arange(sizes.size), sizes), (n_permutations, 1))
    rng.permuted(labels, axis=1, out=labels)
    sums = (labels == np.arange(sizes.size)[:, None, None]) @ X
    return np.tensordot(1 / sizes, sums**2, axes=1)


def _normal_luck(sizes: IntArray, share: float) -> float:
    """Average the best `share` of normal noise's squared scores, whose law is beta."""
    a, b = (sizes.size - 1) / 2, (sizes.sum() - sizes.size) / 2
    cut = special.betainccinv(a, b, share)
    # The mean is at least the cut, which for a tiny share can round to 1.
    return float(max(cut, a / (a + b) * special.betaincc(a + 1, b, cut) / share))
