"""The posterior of the models' weights, given their held-out scores.

    logits = log class shares + sum over models of weight * score
    weights = slope * shares,  shares ~ Dirichlet

The log slope is N(0, 0.5^2), but for its lowest sixth, which is stretched far towards
a slope of 0: the labels may be noise.

Adaptive importance sampling draws the weights, in coordinates where the prior is a
standard normal.
"""

from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq
from scipy.special import gammaincinv, ndtr, ndtri, softmax
from scipy.stats import qmc
from sklearn.utils import gen_batches

from .._typing import FloatArray, IntArray

N_DRAWS = 256
_LOG2_PROPOSALS = 10
_MOST_ROUNDS = 12
_ADAPTING_SIZE, _SUFFICIENT_SIZE = 80, 200
_NORMAL_GRID = np.linspace(-7, 7, 57)
_MOST_LOG_ODDS = 600.0
_WIDENING = 1.2
_BATCH_VALUES = 2**16
# These pin a handful of weights down to well under 0.001 of log loss.
_MOST_CASES = 6000


class HeldOut(NamedTuple):
    """Held-out scores by model, class and case, and what each case counts for."""

    scores: FloatArray
    y: IntArray
    counts: FloatArray
    log_shares: FloatArray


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


def pooled_log_proba(
    weights: FloatArray, scores: FloatArray, log_shares: FloatArray
) -> FloatArray:
    """Return log probabilities, by class, row and draw."""
    logits = _logits(weights, scores, log_shares[:, None, None])
    logits -= logits.max(axis=0)
    logits -= np.log(np.exp(logits).sum(axis=0))
    return logits


def log_likelihood(weights: FloatArray, held_out: HeldOut) -> FloatArray:
    """Return the log probability of the held-out labels under each row of weights."""
    scores, y, counts, log_shares = held_out
    # -log p(y) = log(1 + sum over the other classes k of exp(logit_k - logit_y))
    rivals = (y + np.arange(1, len(log_shares))[:, None]) % len(log_shares)
    every = np.arange(len(y))
    leads = scores[:, rivals, every] - scores[:, None, y, every]
    offsets = log_shares[rivals] - log_shares[y]
    total = np.zeros(len(weights))
    for cases in row_batches(len(y), len(weights) * len(rivals)):
        terms = _logits(weights, leads[:, :, cases], offsets[:, cases, None])
        odds = np.exp(terms.clip(max=_MOST_LOG_ODDS, out=terms), out=terms).sum(axis=0)
        total -= counts[cases] @ np.log1p(odds)
    return total


def leave_one_out_proba(
    weights: FloatArray, held_out: HeldOut, log_masses: FloatArray | float = 0.0
) -> FloatArray:
    """Return each case's probabilities, with its own label divided out of the draws."""
    scores, y, _, log_shares = held_out
    proba = np.empty((len(y), len(log_shares)))
    for cases in row_batches(len(y), len(weights) * len(log_shares)):
        log_proba = pooled_log_proba(weights, scores[:, :, cases], log_shares)
        of_label = log_proba[y[cases], np.arange(len(y[cases]))]
        log_proba += log_masses - of_label
        log_proba -= log_proba.max(axis=(0, 2), keepdims=True)
        sums = np.exp(log_proba).sum(axis=2)
        proba[cases] = (sums / sums.sum(axis=0)).T
    return proba


def log_loss(proba: FloatArray, held_out: HeldOut) -> float:
    """Return the mean loss of the cases' probabilities."""
    of_labels = proba[np.arange(len(proba)), held_out.y].clip(np.finfo(float).eps)
    return float(np.average(-np.log(of_labels), weights=held_out.counts))


def log_loss_of_mixture(shares: FloatArray, held_out: HeldOut) -> float:
    """Return the leave-one-out loss of fixed shares, with only the slope to learn."""
    scores = np.tensordot(shares, held_out.scores, axes=1)[None]
    held_out = held_out._replace(scores=scores)
    slopes = slope_at(_NORMAL_GRID)[:, None]
    log_masses = log_likelihood(slopes, held_out) - _NORMAL_GRID**2 / 2
    return log_loss(leave_one_out_proba(slopes, held_out, log_masses), held_out)


def row_batches(n_rows: int, values_per_row: int) -> list[slice]:
    """Return batches of rows whose values fit in the processor's cache."""
    return list(gen_batches(n_rows, max(1, _BATCH_VALUES // values_per_row)))


def _logits(weights: FloatArray, scores: FloatArray, offsets: FloatArray) -> FloatArray:
    n_models, n_classes, n_rows = scores.shape
    logits = (scores.reshape(n_models, -1).T @ weights.T).reshape(n_classes, n_rows, -1)
    logits += offsets
    return logits


def _thinned(held_out: HeldOut, rng: np.random.Generator) -> HeldOut:
    """Return a sample of very many cases, in which a rare class stays whole."""
    scores, y, counts, log_shares = held_out
    if len(y) <= _MOST_CASES:
        return held_out
    sizes = np.bincount(y)
    rates = (_MOST_CASES / len(sizes) / sizes[y]).clip(max=1)
    kept = rng.random(len(y)) < rates
    # The classes keep their shares, and no case counts for less than one row.
    counts = counts / rates
    counts /= max(1, counts.min())
    return HeldOut(scores[:, :, kept], y[kept], counts[kept], log_shares)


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
