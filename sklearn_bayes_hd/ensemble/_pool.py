"""The posterior of the models' weights, given their held-out scores.

    scores = null scores + sum over models of weight * score
    weights = slope * shares,  shares ~ Dirichlet

The log slope is N(0, 0.5^2), but for its lowest sixth, which is stretched far towards
a slope of 0: y may be noise.

Adaptive importance sampling draws the weights, in coordinates where the prior is a
standard normal.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import brentq
from scipy.special import gammaincinv, ndtr, ndtri, softmax
from scipy.stats import qmc
from sklearn.utils import gen_batches

from .._outcomes import Outcome
from .._typing import FloatArray

N_DRAWS = 256
_LOG2_PROPOSALS = 10
_MOST_ROUNDS = 12
_ADAPTING_SIZE, _SUFFICIENT_SIZE = 80, 200
_NORMAL_GRID = np.linspace(-7, 7, 57)
_WIDENING = 1.2
_BATCH_VALUES = 2**16
# These pin a handful of weights down to well under 0.001 of log loss.
_MOST_CASES = 6000


class HeldOut(NamedTuple):
    """Held-out scores by model, output and case, and what each case counts for."""

    scores: FloatArray
    outcome: Outcome
    counts: FloatArray
    null_scores: FloatArray

    def take(self, cases: Any) -> "HeldOut":
        scores, outcome = self.scores[:, :, cases], self.outcome.take(cases)
        return HeldOut(scores, outcome, self.counts[cases], self.null_scores)


def slope_at(z: FloatArray) -> FloatArray:
    """Return the slope's prior quantiles, at those of a standard normal."""
    return np.exp(0.5 * z + 3 * np.minimum(z + 1, 0))


def draw_weights(
    held_out: HeldOut, concentrations: FloatArray, rng: np.random.Generator
) -> FloatArray:
    """Return equally probable draws of the weights, one in each row."""
    held_out = _thinned(held_out, rng)
    n_dimensions = 1 + len(concentrations)
    points = qmc.Sobol(n_dimensions, seed=rng).random_base2(_LOG2_PROPOSALS)
    normals = ndtri(points.clip(1e-12, 1 - 1e-12))
    mean, root = np.zeros(n_dimensions), np.eye(n_dimensions)
    for _ in range(_MOST_ROUNDS):
        z = mean + normals @ root.T
        weights = _weights_at(z, concentrations)
        log_prior_over_proposal = np.sum(normals**2 - z**2, axis=1) / 2
        log_ratios = log_likelihood(weights, held_out) + log_prior_over_proposal
        if _effective_size(log_ratios) >= _SUFFICIENT_SIZE:
            break
        masses = softmax(_tempered(log_ratios))
        mean = masses @ z
        root = _WIDENING * np.linalg.cholesky(np.cov(z.T, aweights=masses))
    # Systematic resampling, in order of slope.
    order = np.argsort(z[:, 0])
    cumulative = np.cumsum(softmax(log_ratios[order]))
    return weights[order[cumulative.searchsorted((np.arange(N_DRAWS) + 0.5) / N_DRAWS)]]


def pooled_scores(
    weights: FloatArray, scores: FloatArray, null_scores: FloatArray
) -> FloatArray:
    """Return the pool's scores, by output, row and draw."""
    pooled = scores.reshape(len(scores), -1).T @ weights.T
    pooled = pooled.reshape(*scores.shape[1:], -1)
    pooled += null_scores[:, None, None]
    return pooled


def log_likelihood(weights: FloatArray, held_out: HeldOut) -> FloatArray:
    """Return the log-likelihood of the held-out cases under each row of weights."""
    scores, outcome, counts, null_scores = held_out
    # The null scores are one more model, of weight 1.
    null = np.broadcast_to(null_scores[:, None], scores.shape[1:])
    parts, mix = (
        np.dstack([*scores, null]),
        np.vstack([weights.T, np.ones(len(weights))]),
    )
    total = np.zeros(len(weights))
    for cases in row_batches(len(counts), len(weights) * outcome.n_predictors):
        terms = outcome.take(cases).log_likelihoods(parts[:, cases], mix)
        total += counts[cases] @ terms
    return total


def leave_one_out_means(
    weights: FloatArray, held_out: HeldOut, log_masses: FloatArray | float = 0.0
) -> FloatArray:
    """Return each case's means by output, with its own y divided out of the draws."""
    means = np.empty_like(held_out.scores[0])
    for cases in row_batches(means.shape[1], len(weights) * len(means)):
        scores, outcome, _, null_scores = held_out.take(cases)
        scores = pooled_scores(weights, scores, null_scores)
        masses = softmax(log_masses - outcome.log_likelihoods(scores), axis=1)
        means[:, cases] = np.einsum("kid,id->ki", outcome.means(scores), masses)
    return means


def mean_loss(means: FloatArray, held_out: HeldOut) -> float:
    """Return minus the mean log-likelihood of the cases, under these means."""
    outcome = held_out.outcome
    losses = -outcome.log_likelihoods(outcome.link(means)[:, :, None])[:, 0]
    return float(np.average(losses, weights=held_out.counts))


def loss_of_mixture(shares: FloatArray, held_out: HeldOut) -> float:
    """Return the leave-one-out loss of fixed shares, with only the slope to learn."""
    scores = np.tensordot(shares, held_out.scores, axes=1)[None]
    held_out = held_out._replace(scores=scores)
    slopes = slope_at(_NORMAL_GRID)[:, None]
    log_masses = log_likelihood(slopes, held_out) - _NORMAL_GRID**2 / 2
    return mean_loss(leave_one_out_means(slopes, held_out, log_masses), held_out)


def row_batches(n_rows: int, values_per_row: int) -> list[slice]:
    """Return batches of rows whose values fit in the processor's cache."""
    return list(gen_batches(n_rows, max(1, _BATCH_VALUES // values_per_row)))


def _thinned(held_out: HeldOut, rng: np.random.Generator) -> HeldOut:
    """Return a sample of very many cases, in which a rare class stays whole."""
    y = held_out.outcome.strata
    if len(y) <= _MOST_CASES:
        return held_out
    sizes = np.bincount(y)
    rates = (_MOST_CASES / len(sizes) / sizes[y]).clip(max=1)
    kept = rng.random(len(y)) < rates
    # The classes keep their shares, and no case counts for less than one row.
    counts = held_out.counts / rates
    counts /= max(1, counts.min())
    return held_out._replace(counts=counts).take(kept)


def _weights_at(z: FloatArray, concentrations: FloatArray) -> FloatArray:
    # Dirichlet shares are gamma variates over their sum. A table is quicker than
    # inverting the gamma distribution at every point.
    tables = np.log(gammaincinv(concentrations[:, None], ndtr(_NORMAL_GRID)))
    pairs = zip(z[:, 1:].T, tables, strict=True)
    log_gammas = [np.interp(column, _NORMAL_GRID, table) for column, table in pairs]
    return (slope_at(z[:, 0]) * softmax(log_gammas, axis=0)).T


def _effective_size(log_ratios: FloatArray) -> float:
    return float(1 / np.sum(softmax(log_ratios) ** 2))


def _tempered(log_ratios: FloatArray) -> FloatArray:
    """Flatten the ratios until enough points count to fit the next proposal."""
    if _effective_size(log_ratios) >= _ADAPTING_SIZE:
        return log_ratios
    power = brentq(lambda t: _effective_size(t * log_ratios) - _ADAPTING_SIZE, 0, 1)
    return power * log_ratios
