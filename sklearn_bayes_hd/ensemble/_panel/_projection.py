"""The linear formula on a few columns that is nearest to a model's predictions.

Nearness is the mean Kullback-Leibler divergence from the model's distribution of y to
the formula's, as in Piironen, Paasiniemi and Vehtari (2020). Means and scores have a
row for each of the outcome's outputs, and so one for each of two classes.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import linalg, optimize

from ..._outcomes import Outcome
from ..._rows import Standardization, filled
from ..._typing import BoolArray, FloatArray, IntArray, Matrix
from .._ridge_regression import Objective, minimize
from ._synthetic_rows import SyntheticRows

# The search is among this many columns, those that vary most with the predictions.
_N_CANDIDATES = 1024
# A weak ridge, which keeps weights finite when the full model's answers are 0 and 1.
_RIDGE = 0.1
_NO_DIVERGENCE = 1e-10
_TOLERANCE = 1e-14


class Projection(NamedTuple):
    """A formula on standardized columns: the forced ones, then in order of entry.

    `shares` holds, for the columns up to each, 1 less their divergence over that of
    intercepts alone.
    """

    columns: IntArray
    weights: FloatArray
    intercepts: FloatArray
    shares: FloatArray


def project(
    means_of: Callable[[Matrix], FloatArray],
    outcome: Outcome,
    rows: SyntheticRows,
    scaling: Standardization,
    is_forced: BoolArray,
    n_features: int,
) -> Projection:
    """Choose columns one at a time, and fit the formula to the synthetic rows."""
    target, relevance = _label(means_of, outcome, rows, scaling)
    free = np.flatnonzero(scaling.varies & ~is_forced)
    n_candidates = max(_N_CANDIDATES, 2 * n_features)
    promising = free[np.argsort(-relevance[free], kind="stable")[:n_candidates]]
    candidates = np.concatenate([np.flatnonzero(is_forced), np.sort(promising)])
    del relevance, free  # Z is the fit's largest array, so make room for it.
    Z, n_filled = np.empty((rows.n_rows, len(candidates))), 0
    for batch in rows.batches(candidates):
        Z[n_filled:][: batch.shape[0]] = scaling.apply(batch, candidates)
        n_filled += batch.shape[0]

    n_forced = int(is_forced.sum())
    chosen: list[int] = []
    design = np.ones((1, rows.n_rows))
    loss = partial(outcome.divergence, targets=target)
    weights = _fit_weights(loss, design, _RIDGE, np.zeros((len(target), 1)))
    losses = [loss(weights @ design)[0]]
    for step in range(min(n_forced + n_features, len(candidates))):
        if step < n_forced:
            chosen.append(step)
        else:
            gains = _gains(outcome, target, Z, design, weights @ design)
            gains[chosen] = -1
            # The first of equals, so that rounding does not choose between copies.
            chosen.append(int(np.argmax(gains >= (1 - 1e-9) * gains.max())))
        design = np.vstack([design, Z[:, chosen[-1]]])
        weights = _fit_weights(loss, design, _RIDGE, np.pad(weights, [(0, 0), (0, 1)]))
        losses.append(loss(weights @ design)[0])
    divergences = (np.array(losses) - loss(outcome.link(target))[0]) / rows.n_rows
    # A model that predicts a constant leaves nothing to lose.
    lost = divergences[1:] / max(divergences[0], _NO_DIVERGENCE)
    shares = np.clip(1 - lost, 0, 1)
    return Projection(candidates[chosen], weights[:, 1:], weights[:, 0], shares)


def shrink_to_held_out(
    formula: Projection,
    outcome: Outcome,
    Z: FloatArray,
    held_out: FloatArray,
    n_forced: int,
) -> Projection:
    """Make the formula no surer than the full model is of rows that it has not seen.

    `Z` holds the formula's columns for some training rows, and `held_out` the
    means that fits without those rows gave them. The forced columns and the
    chosen ones each get a slope, since only the latter were picked for fitting well.
    """
    group = (np.arange(len(formula.columns)) >= n_forced).astype(np.intp)
    parts = np.array([formula.weights * (group == g) @ Z.T for g in (0, 1)])

    def objective(parameters: FloatArray) -> tuple[float, FloatArray]:
        scores = np.tensordot(parameters[:2], parts, 1) + parameters[2:, None]
        loss, slope = outcome.divergence(scores, held_out)
        return loss, np.append(np.tensordot(parts, slope, 2), slope.sum(axis=1))

    start = np.append([1.0, 1.0], formula.intercepts)
    bounds = [(0, 1)] * 2 + [(None, None)] * len(formula.intercepts)
    best = optimize.minimize(
        objective, start, jac=True, bounds=bounds, tol=_TOLERANCE
    ).x
    weights = best[group] * formula.weights
    return formula._replace(weights=weights, intercepts=best[2:])


def refit_to_outcome(
    formula: Projection, outcome: Outcome, Z: FloatArray, n_forced: int
) -> Projection:
    """Fit the intercepts and the first `n_forced` weights again, to y itself.

    `Z` holds the formula's columns for the outcome's rows. The changes to those weights
    have a normal prior, under which they add a variance of 1 to the scores.
    """
    offsets = formula.weights @ Z.T + formula.intercepts[:, None]
    design = np.vstack([np.ones(len(Z)), Z[:, :n_forced].T])
    start = np.zeros((len(offsets), len(design)))
    changes = _fit_weights(lambda s: outcome.loss(offsets + s), design, n_forced, start)
    weights = formula.weights.copy()
    weights[:, :n_forced] += changes[:, 1:]
    intercepts = formula.intercepts + changes[:, 0]
    return formula._replace(weights=weights, intercepts=intercepts)


def _label(
    means_of: Callable[[Matrix], FloatArray],
    outcome: Outcome,
    rows: SyntheticRows,
    scaling: Standardization,
) -> tuple[FloatArray, FloatArray]:
    """Return the model's means, and how much each column varies with their scores."""
    targets, covariances = [], np.zeros(1)
    contrasts = outcome.own_contrasts
    for batch in rows.batches():
        targets.append(means_of(batch))
        scores = contrasts @ outcome.link(targets[-1])
        scores -= scores.mean(axis=1, keepdims=True)
        covariances = covariances + scores @ filled(batch, scaling.means)
    relevance = np.sum((covariances / scaling.sds) ** 2, axis=0)
    return np.ascontiguousarray(np.hstack(targets)), relevance


def _fit_weights(
    loss: Objective, design: FloatArray, penalty: float, start: FloatArray
) -> FloatArray:
    """Minimise the scores' loss plus a ridge. Row 0 of `design` holds ones."""
    ridge = penalty * (np.arange(len(design)) > 0)

    def objective(weights: FloatArray) -> tuple[float, FloatArray]:
        total, slope = loss(weights @ design)
        total += np.sum(ridge * weights**2) / 2
        return total, slope @ design.T + ridge * weights

    return minimize(
        objective, start, np.full(len(design), 1 / design.shape[1]), _TOLERANCE
    )


def _gains(
    outcome: Outcome,
    target: FloatArray,
    Z: FloatArray,
    design: FloatArray,
    scores: FloatArray,
) -> FloatArray:
    """Return each column's score statistic: about what adding it would gain."""
    gains = np.zeros(Z.shape[1])
    residuals, by_output = target - outcome.means(scores), outcome.variances(scores)
    # The two logits of two classes would give the same statistic twice.
    for k in range(-outcome.n_predictors, 0):
        variances = by_output[k]
        root = np.sqrt(variances)
        basis = root * linalg.orth((root * design).T).T
        # (z' (p - q))^2 / (z' W z - z' W D (D' W D)^-1 D' W z), for the variances W
        products = np.vstack([residuals[k], basis]) @ Z
        information = np.einsum("i,ij,ij->j", variances, Z, Z)
        information -= np.sum(products[1:] ** 2, axis=0)
        gains += products[0] ** 2 / (np.maximum(information, 0) + _RIDGE)
    return gains
