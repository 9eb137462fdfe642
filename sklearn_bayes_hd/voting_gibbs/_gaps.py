"""Filling the gaps in training columns from the columns that are correlated with them.

A mean in each gap would weaken a cause, so that a neighbour with fewer gaps beat it.
The outcome only chooses which columns are worth the work, and enters no value.
"""

import numpy as np
from scipy import sparse, special, stats
from sklearn.utils import gen_batches

from .._memory import BATCH_VALUES
from .._rows import Rows, Standardization, standardization_of
from .._typing import BoolArray, FloatArray, IntArray
from ._design import Design
from ._least_squares import LeastSquares, Singles

_N_HELPERS, _N_ROUNDS = 5, 3
# The prior of a helper's slope, as a number of rows.
_RIDGE = 1.0
_MOST_PRODUCTS, _LEAST_SEARCHES = 8e9, 64
# What a search costs for each row and column, besides its products.
_OVERHEAD = 256
_MOST_STRONG_COLUMNS = 10
# Of a sum of weights over many rows.
_ROUNDING = 1e-9


def fill_gaps(
    fits: LeastSquares, rows: Rows, source: IntArray, moments: Standardization
) -> tuple[Design, Standardization]:
    """Return the standardized design with gaps filled, and its columns' moments.

    `source` holds each column's index in X. The design's values change in place.
    """
    has_gaps = moments.known < (1 - _ROUNDING) * fits.n
    if not has_gaps.any():
        return fits.design, moments
    # A helper with gaps needs a search of its own, which has half of the budget.
    n_searches = _count_searches(fits.design)
    first = np.flatnonzero(has_gaps)
    if len(first) > 2 * n_searches:
        first = first[np.argsort(_ranks(fits, rows)[first], kind="stable")][:n_searches]
    helpers = _find_helpers(fits, first)
    second = np.array([*dict.fromkeys(helpers.ravel().tolist())], dtype=np.intp)
    second = second[has_gaps[second] & ~np.isin(second, first)][:n_searches]
    columns = np.concatenate([first, second])
    helpers = np.vstack([helpers, _find_helpers(fits, second)])
    is_helped = helpers[:, 0] != columns
    columns, helpers = columns[is_helped], helpers[is_helped]
    if len(columns) == 0:
        return fits.design, moments

    given = rows.X[:, source[columns]]
    is_gap = np.isnan(given.toarray() if sparse.issparse(given) else given).T
    values = _filled_columns(fits, columns, helpers, is_gap)
    own = standardization_of(values.T, rows.weights)
    # The known values tell the spread best, but none in the design may exceed 1.
    factors = np.maximum(own.sds, 1)
    means, sds = moments.means.copy(), moments.sds.copy()
    means[columns] += sds[columns] * own.means
    sds[columns] *= factors
    design = fits.design.overwrite(columns, values, own.means, factors)
    return design, moments._replace(means=means, sds=sds)


def _count_searches(design: Design) -> int:
    cost = len(design.values) + _OVERHEAD * (design.n_rows + len(design.starts))
    return max(int(_MOST_PRODUCTS / cost / 2), _LEAST_SEARCHES)


def _ranks(fits: LeastSquares, rows: Rows) -> IntArray:
    """Return each column's best rank at any step of a regression. Forced ones lead."""
    targets = rows.outcome.targets[-rows.outcome.n_predictors :]
    # Normal scores, so that no outlier decides.
    targets = special.ndtri(stats.rankdata(targets, axis=1) / (targets.shape[1] + 1))
    ranks = np.full(fits.n_candidates, fits.n_candidates)
    for correlations in fits.stepwise(targets, _MOST_STRONG_COLUMNS):
        order = np.argsort(-np.abs(correlations).max(axis=0))
        ranks[order] = np.minimum(ranks[order], np.arange(len(order)))
    return np.concatenate([ranks, np.full(len(fits.forced), -1)])


def _find_helpers(fits: LeastSquares, columns: IntArray) -> IntArray:
    """Return each column's most correlated others, and itself for any that it lacks."""
    helpers = np.repeat(columns[:, None], _N_HELPERS, axis=1)
    width = max(fits.design.n_rows, len(fits.design.starts))
    size = max(16, BATCH_VALUES // width)
    for some in gen_batches(len(columns), size) if len(columns) else ():
        values = fits.columns(columns[some])
        strength = np.abs(fits.covariances(values), order="C")
        # Without a relation, a covariance has the variance var(x) / n at most.
        least = np.sqrt(fits.significant * fits.variances(values) / fits.n)
        each = np.arange(len(values))
        best = columns[some]
        for k in range(_N_HELPERS):
            strength[each, best] = 0
            best = strength.argmax(axis=1)
            np.copyto(helpers[some, k], best, where=strength[each, best] > least)
    return helpers


def _filled_columns(
    fits: LeastSquares, columns: IntArray, helpers: IntArray, is_gap: BoolArray
) -> Singles:
    """Regress each column on its helpers, whose own gaps improve with every round."""
    used, places = np.unique(np.column_stack([columns, helpers]), return_inverse=True)
    places = places.reshape(len(columns), -1)
    table = np.empty((len(used), fits.design.n_rows), dtype=np.float32)
    size = max(1, BATCH_VALUES // (8 * _N_HELPERS * fits.design.n_rows))
    for some in gen_batches(len(used), size):
        table[some] = fits.columns(used[some])
    is_helper = (helpers != columns[:, None])[..., None]
    for _ in range(_N_ROUNDS):
        for some in gen_batches(len(columns), size):
            own, others = places[some, 0], table[places[some, 1:]] * is_helper[some]
            weights = fits.n * fits.shares * ~is_gap[some]
            guesses = _ridge_predictions(others, table[own], weights)
            table[own] = np.where(is_gap[some], guesses, table[own])
    return table[places[:, 0]]


def _ridge_predictions(
    helpers: Singles, targets: Singles, weights: FloatArray
) -> FloatArray:
    """Fit each of `targets` to its helpers, which go by target, helper and row."""
    shares = (weights / weights.sum(axis=1, keepdims=True))[..., None]
    centred = helpers - helpers @ shares
    weighted = centred * weights[:, None]
    # slopes = (H' W H + ridge)^-1 H' W x
    squares = weighted @ centred.swapaxes(1, 2)
    ridges = _RIDGE + _ROUNDING * weights.sum(axis=1)
    squares += ridges[:, None, None] * np.eye(_N_HELPERS)
    slopes = np.linalg.solve(squares, weighted @ targets[..., None])
    guesses = (targets[:, None] @ shares + slopes.swapaxes(1, 2) @ centred)[:, 0]
    # A helper's wild value must not become the column's.
    known = np.where(weights > 0, targets, 0)
    return guesses.clip(known.min(axis=1)[:, None], known.max(axis=1)[:, None])
