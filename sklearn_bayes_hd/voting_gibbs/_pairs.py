"""Finding pairs of columns that predict together what neither predicts alone.

The search only chooses what a sampler proposes, so it cannot change the posterior.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax
from sklearn.utils import gen_batches

from .._typing import FloatArray, IntArray
from ._design import Design
from ._least_squares import LeastSquares, Singles

_MOST_PAIRS = 64
# One of two columns with a correlation of 0.95 is nearly always in this share of the
# columns that are most correlated with the target, given 150 rows.
_ANCHOR_SHARE = 0.2
_LEAST_ANCHORS = 128
_MOST_PRODUCTS, _QUICK_PRODUCTS = 4e9, 8e7
_BLOCK_VALUES = 2**17
_MOST_STRONG_COLUMNS = 4
# Added to 1 - correlation^2, so that copies of a column do not explain rounding error.
_RIDGE = 0.005


class Pairs(NamedTuple):
    """Distinct pairs of candidates, of shape (n_pairs, 2), with rates that sum to 1."""

    features: NDArray[np.int32]
    rates: FloatArray


NO_PAIRS = Pairs(np.empty((0, 2), dtype=np.int32), np.empty(0))


def find_pairs(
    fits: LeastSquares, targets: FloatArray, *, is_quick: bool = False
) -> Pairs:
    """Score pairs by least squares on `targets`, by target and row.

    Each anchor, a candidate that is among the most correlated with what forced and
    plainly strong columns leave of a target, gets the partner that adds most to it.
    A search that `is_quick` has fewer anchors on wide data.
    """
    n_candidates = fits.n_candidates
    n_anchors = _count_anchors(fits.design, n_candidates, is_quick)
    if n_anchors == 0:
        return NO_PAIRS
    *_, correlations = fits.stepwise(targets, _MOST_STRONG_COLUMNS)
    strength = np.abs(correlations).max(axis=0)
    anchors = np.argpartition(-strength, n_anchors - 1)[:n_anchors]
    target = np.abs(correlations[:, anchors]).argmax(axis=0)
    partners, added = _best_partners(fits, correlations, anchors, target)

    # A model's log-likelihood is -n / 2 log(1 - R^2).
    first, second = correlations[target, anchors], correlations[target, partners]
    explained = np.clip([first**2 + added, first**2, second**2], 0, 0.999)
    together, *alone = -0.5 * fits.n * np.log1p(-explained.astype(np.float64))
    synergy = together - sum(alone)
    best = np.argsort(-synergy, kind="stable")[: 2 * _MOST_PAIRS]
    best = best[synergy[best] > 0.5 * np.log(n_candidates)]
    pairs = np.sort(np.column_stack([anchors, partners])[best], axis=1)
    kept = np.sort(np.unique(pairs, axis=0, return_index=True)[1])[:_MOST_PAIRS]
    if len(kept) == 0:
        return NO_PAIRS
    rates = 0.5 * softmax(together[best[kept]]) + 0.5 / len(kept)
    return Pairs(pairs[kept].astype(np.int32), rates)


def _count_anchors(design: Design, n_candidates: int, is_quick: bool) -> int:
    if n_candidates < 2:
        return 0
    budget = max(_MOST_PRODUCTS, _LEAST_ANCHORS * len(design.values))
    affordable = budget / (design.n_rows * n_candidates)
    if affordable < _LEAST_ANCHORS / 4:
        return 0  # The columns are many and sparse, and the search would read zeros.
    wanted = max(_ANCHOR_SHARE * n_candidates, _LEAST_ANCHORS)
    if is_quick:
        few = _QUICK_PRODUCTS / design.n_rows / n_candidates
        wanted = min(wanted, max(few, _LEAST_ANCHORS // 2))
    return int(min(wanted, affordable, n_candidates))


def _best_partners(
    fits: LeastSquares, correlations: Singles, anchors: IntArray, target: IntArray
) -> tuple[IntArray, Singles]:
    """Return each anchor's partner, and what that adds to the anchor's R^2."""
    partners = np.zeros(len(anchors), dtype=np.intp)
    added = np.full(len(anchors), -1, dtype=np.float32)
    design = fits.design
    anchor_values = (fits.columns(anchors) * fits.shares).astype(np.float32)
    own = correlations[target, anchors][:, None]
    width = max(16, min(1024, 8 * _BLOCK_VALUES // design.n_rows))
    for block in gen_batches(correlations.shape[1], width):
        values = design.standardized(np.arange(block.start, block.stop))
        for some in gen_batches(len(anchors), _BLOCK_VALUES // width):
            # (r_j - rho r_i)^2 / (1 - rho^2), for anchor i and column j
            rho = anchor_values[some] @ values.T
            gain = rho * own[some]
            gain -= correlations[target[some] if len(correlations) > 1 else 0, block]
            gain *= gain
            rho *= rho
            gain /= np.subtract(np.float32(1 + _RIDGE), rho, out=rho)
            best = gain.argmax(axis=1)
            best_gain, best = gain[np.arange(len(best)), best], best + block.start
            is_better = (best_gain > added[some]) & (best != anchors[some])
            np.copyto(partners[some], best, where=is_better)
            np.copyto(added[some], best_gain, where=is_better)
    return partners, added
