"""The logistic formula on a few columns that is nearest to a model's predictions.

Nearness is the mean Kullback-Leibler divergence from the model's class probabilities to
the formula's, as in Piironen, Paasiniemi and Vehtari (2020). A formula has a logit for
each class, even when there are two. Probabilities and logits have a row for each class.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import linalg, optimize, sparse
from scipy.special import entr, softmax

from ..._typing import BoolArray, FloatArray, IntArray, Matrix
from .._design import filled
from ._rows import InventedRows

# The search is among this many columns, those that vary most with the predictions.
_N_CANDIDATES = 1024
# A weak ridge, which keeps weights finite when the full model's answers are 0 and 1.
_RIDGE = 0.1
_LEAST_PROBABILITY = 1e-7
_NO_DIVERGENCE = 1e-10
_TOLERANCES = {"gtol": 1e-9, "ftol": 1e-14, "maxiter": 1000}


class Scaling(NamedTuple):
    """The training columns' means and standard deviations, which are 1 if constant."""

    means: FloatArray
    sds: FloatArray
    varies: BoolArray

    def standardize(self, values: Matrix, columns: IntArray) -> FloatArray:
        """Standardize the values of a few columns, with 0 for NaN."""
        values = values.toarray() if sparse.issparse(values) else values
        means = self.means[columns]
        scores = (filled(values, means) - means) / self.sds[columns]
        return np.where(self.varies[columns], scores, 0)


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
    predict_proba: Callable[[Matrix], FloatArray],
    rows: InventedRows,
    scaling: Scaling,
    is_forced: BoolArray,
    n_features: int,
) -> Projection:
    """Choose columns one at a time, and fit the formula to the invented rows."""
    target, relevance = _label(predict_proba, rows, scaling)
    free = np.flatnonzero(scaling.varies & ~is_forced)
    n_candidates = max(_N_CANDIDATES, 2 * n_features)
    promising = free[np.argsort(-relevance[free], kind="stable")[:n_candidates]]
    candidates = np.concatenate([np.flatnonzero(is_forced), np.sort(promising)])
    Z, n_filled = np.empty((rows.n_rows, len(candidates))), 0
    for batch in rows.batches(candidates):
        Z[n_filled:][: batch.shape[0]] = scaling.standardize(batch, candidates)
        n_filled += batch.shape[0]

    n_forced = int(is_forced.sum())
    chosen: list[int] = []
    design = np.ones((1, rows.n_rows))
    weights, loss = _fit_weights(design, target, np.zeros((len(target), 1)))
    losses = [loss]
    for step in range(min(n_forced + n_features, len(candidates))):
        if step < n_forced:
            chosen.append(step)
        else:
            gains = _gains(Z, design, softmax(weights @ design, axis=0), target)
            gains[chosen] = -1
            # The first of equals, so that rounding does not choose between copies.
            chosen.append(int(np.argmax(gains >= (1 - 1e-9) * gains.max())))
        design = np.vstack([design, Z[:, chosen[-1]]])
        weights, loss = _fit_weights(design, target, np.pad(weights, [(0, 0), (0, 1)]))
        losses.append(loss)
    divergences = np.array(losses) - entr(target).sum(axis=0).mean()
    # A model that predicts a constant leaves nothing to lose.
    lost = divergences[1:] / max(divergences[0], _NO_DIVERGENCE)
    shares = np.clip(1 - lost, 0, 1)
    return Projection(candidates[chosen], weights[:, 1:], weights[:, 0], shares)


def prevalidate(
    formula: Projection, Z: FloatArray, held_out: FloatArray, n_forced: int
) -> Projection:
    """Make the formula no surer than the full model is of rows that it has not seen.

    `Z` holds the formula's columns for some training rows, and `held_out` the
    probabilities that fits without those rows gave them. The forced columns and the
    chosen ones each get a slope, since only the latter were picked for fitting well.
    """
    group = (np.arange(len(formula.columns)) >= n_forced).astype(np.intp)
    parts = np.array([formula.weights * (group == g) @ Z.T for g in (0, 1)])

    def objective(parameters: FloatArray) -> tuple[float, FloatArray]:
        logits = np.tensordot(parameters[:2], parts, 1) + parameters[2:, None]
        loss, slope = _cross_entropy(logits, held_out.T)
        return loss, np.append(np.tensordot(parts, slope, 2), slope.sum(axis=1))

    start = np.append([1.0, 1.0], formula.intercepts)
    bounds = [(0, 1)] * 2 + [(None, None)] * len(formula.intercepts)
    best = optimize.minimize(
        objective,
        start,
        jac=True,
        method="L-BFGS-B",
        bounds=bounds,
        options=_TOLERANCES,
    ).x
    weights = best[group] * formula.weights
    return formula._replace(weights=weights, intercepts=best[2:])


def _label(
    predict_proba: Callable[[Matrix], FloatArray], rows: InventedRows, scaling: Scaling
) -> tuple[FloatArray, FloatArray]:
    """Return the model's probabilities, and how much each column varies with them."""
    targets, covariances = [], np.zeros(1)
    for batch in rows.batches():
        targets.append(predict_proba(batch).T)
        logits = np.log(np.maximum(targets[-1], _LEAST_PROBABILITY))
        logits -= logits.mean(axis=0)
        logits -= logits.mean(axis=1, keepdims=True)
        covariances = covariances + logits @ filled(batch, scaling.means)
    relevance = np.sum((covariances / scaling.sds) ** 2, axis=0)
    return np.ascontiguousarray(np.hstack(targets)), relevance


def _cross_entropy(logits: FloatArray, target: FloatArray) -> tuple[float, FloatArray]:
    """Return the mean of -sum_k p_k log q_k, and its gradient in the logits."""
    logits = logits - logits.max(axis=0)
    odds = np.exp(logits)
    totals, n_rows = odds.sum(axis=0), logits.shape[1]
    loss = np.log(totals).sum() - np.vdot(target, logits)
    return loss / n_rows, (odds / totals - target) / n_rows


def _fit_weights(
    design: FloatArray, target: FloatArray, start: FloatArray
) -> tuple[FloatArray, float]:
    """Return the nearest weights and their loss. Row 0 of `design` holds ones."""
    ridge = np.full(len(design), _RIDGE / design.shape[1])
    ridge[0] = 0

    def objective(flat: FloatArray) -> tuple[float, FloatArray]:
        weights = flat.reshape(start.shape)
        loss, slope = _cross_entropy(weights @ design, target)
        penalty = np.sum(ridge * weights**2) / 2
        return loss + penalty, (slope @ design.T + ridge * weights).ravel()

    weights = optimize.minimize(
        objective, start.ravel(), jac=True, method="L-BFGS-B", options=_TOLERANCES
    ).x.reshape(start.shape)
    return weights, _cross_entropy(weights @ design, target)[0]


def _gains(
    Z: FloatArray, design: FloatArray, proba: FloatArray, target: FloatArray
) -> FloatArray:
    """Return each column's score statistic: about what adding it would gain."""
    gains = np.zeros(Z.shape[1])
    # The two logits of two classes would give the same statistic twice.
    for k in range(len(proba) == 2, len(proba)):
        variances = proba[k] * (1 - proba[k])
        root = np.sqrt(variances)
        basis = root * linalg.orth((root * design).T).T
        # (z' (p - q))^2 / (z' W z - z' W D (D' W D)^-1 D' W z), with W = q (1 - q)
        products = np.vstack([target[k] - proba[k], basis]) @ Z
        information = np.einsum("i,ij,ij->j", variances, Z, Z)
        information -= np.sum(products[1:] ** 2, axis=0)
        gains += products[0] ** 2 / (np.maximum(information, 0) + _RIDGE)
    return gains
