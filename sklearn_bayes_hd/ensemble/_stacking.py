"""Bayesian stacking: the posterior of the models' weights, given held-out scores.

    scores = null scores + sum over models of weight * score
    weight = slope * share of the model's source * its share of that source

Both kinds of share are Dirichlet. The log slope is normal, but for its lower tail,
which is stretched far towards a slope of 0: y may be noise. A model of covariates takes
no share, and has a slope of its own.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np
from scipy.special import gammaincinv, ndtr, softmax

from .._memory import batches
from .._outcomes import Outcome, random_intercepts
from .._typing import BoolArray, FloatArray, IntArray
from ._sequential_monte_carlo import draw_posterior

_NORMAL_GRID = np.linspace(-7, 7, 57)
_FEW_ROWS = 20
_TINY = 1e-150
# More held-out cases would improve the log loss by well under 0.001.
_MOST_CASES = 6000
# Beyond this a prediction is all but certain, and a larger score says no more.
_DECISIVE_SCORE = 5.0


class HeldOut(NamedTuple):
    """Held-out scores by model, output and case; each case's weight, row and split.

    `intercepts` are those of the cases' cohorts, by output and case.
    """

    scores: FloatArray
    outcome: Outcome
    counts: FloatArray
    rows: IntArray
    splits: IntArray
    null_scores: FloatArray
    intercepts: FloatArray | None = None

    @property
    def share_seen(self) -> float:
        """The share of the cases that the weights learn from."""
        return min(1, _MOST_CASES / len(self.rows))

    def by_split(self) -> Iterator[tuple[IntArray, BoolArray]]:
        """Yield each split's cases, and a mask of all cases of the same rows."""
        for split in np.unique(self.splits):
            cases = np.flatnonzero(self.splits == split)
            yield cases, np.isin(self.rows, self.rows[cases])

    def take(self, cases: Any) -> "HeldOut":
        scores, outcome = self.scores[:, :, cases], self.outcome.take(cases)
        by_case = self.counts[cases], self.rows[cases], self.splits[cases]
        intercepts = None if self.intercepts is None else self.intercepts[:, cases]
        return HeldOut(scores, outcome, *by_case, self.null_scores, intercepts)


class Prior(NamedTuple):
    """Dirichlet parameters of the models and the sources, and each model's source.

    A model whose parameter is infinite has its own slope. Below the standard normal
    quantile `null_quantile`, the others' slope falls towards 0.
    """

    of_models: FloatArray
    of_sources: FloatArray
    sources: IntArray
    null_quantile: float = -1.0


def tempering_for(n_rows: float) -> tuple[float, float]:
    """Return the power of the held-out likelihood, and the prior's `null_quantile`.

    Held-out rows are not independent, since each was used to predict the others. With
    few of them, their likelihood overstates the evidence.
    """
    return n_rows / (n_rows + _FEW_ROWS), min(_FEW_ROWS / n_rows, 1) ** 2 - 1


def slope_at(z: FloatArray, null_quantile: float = -1.0) -> FloatArray:
    """Return the slope's prior quantiles, at those of a standard normal."""
    return np.exp(0.4 * z - 0.1 + 6 * np.minimum(z - null_quantile, 0))


def own_slope_at(z: FloatArray) -> FloatArray:
    """Return the prior quantiles of the covariates' slope, as `slope_at` does.

    The slope is near 1, with a lower tail for when the features repeat the covariates.
    """
    return np.exp(0.2 * z + 3 * np.minimum(z + 0.7, 0))


def draw_weights(
    held_out: HeldOut, prior: Prior, rng: np.random.Generator
) -> FloatArray:
    """Return equally probable draws of the weights, one in each row."""
    held_out, shares = _thinned(held_out, rng), np.isfinite(prior.of_models)
    n_models, sources = len(shares), prior.sources[shares]
    is_of_source = 1.0 * (sources[:, None] == np.arange(len(prior.of_sources)))
    of_models, of_sources = _gammas(prior.of_models[shares]), _gammas(prior.of_sources)

    def weights_at(z: FloatArray) -> FloatArray:
        # Dirichlet shares are gamma variates over their sum.
        own = of_models(z[:, :n_models][:, shares])
        totals = of_sources(z[:, n_models:-1])
        totals /= totals.sum(axis=1, keepdims=True)
        totals *= slope_at(z[:, -1:], prior.null_quantile)
        weights = own_slope_at(z[:, :n_models])
        weights[:, shares] = own * (totals / (own @ is_of_source))[:, sources]
        return weights

    def fits(z: FloatArray) -> FloatArray:
        return log_likelihood(weights_at(z), held_out)

    return weights_at(draw_posterior(fits, n_models + len(prior.of_sources) + 1, rng))


def with_cohort_intercepts(held_out: HeldOut, prior: Prior) -> HeldOut:
    """Fit the cohorts' intercepts once, beside the models with even shares."""
    is_shared = np.isfinite(prior.of_models)
    weights = np.where(is_shared, slope_at(np.zeros(1)) / max(is_shared.sum(), 1), 1)
    scores = pooled_scores(weights[None], held_out.scores, held_out.null_scores)[..., 0]
    every = np.arange(len(held_out.rows))
    intercepts = _intercepts(held_out.outcome, scores, every, every)
    return held_out._replace(intercepts=intercepts)


def in_own_cohorts(scores: FloatArray, held_out: HeldOut) -> FloatArray:
    """Add the intercept of each case's cohort, as the other splits' rows tell it."""
    moved = scores.copy()
    for cases, is_unseen in held_out.by_split():
        if len(others := np.flatnonzero(~is_unseen)):
            moved[:, cases] += _intercepts(held_out.outcome, scores, others, cases)
    return moved


def _intercepts(
    outcome: Outcome, scores: FloatArray, fitted: IntArray, wanted: IntArray
) -> FloatArray:
    cohorts, pooled = outcome.cohorts, replace(outcome, cohorts=None).take(fitted)
    assert cohorts is not None
    effects = random_intercepts(
        pooled, scores[:, fitted], cohorts[fitted], outcome.n_cohorts, 1.0
    )
    means = effects.means - effects.means[:, cohorts].mean(axis=1, keepdims=True)
    return (outcome.own_contrasts.T @ means)[:, cohorts[wanted]]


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
    scores, outcome, counts, *_, null_scores, intercepts = held_out
    # The null scores are one more model, of weight 1.
    null = np.broadcast_to(null_scores[:, None], scores.shape[1:])
    null = null if intercepts is None else null + intercepts
    parts = np.concatenate([scores, null[None]]).transpose(1, 2, 0)
    mix = np.vstack([weights.T, np.ones(len(weights))])
    return outcome.total_log_likelihood(parts, mix, counts)


def held_out_means(
    weights: FloatArray, held_out: HeldOut, log_masses: FloatArray | float = 0.0
) -> FloatArray:
    """Return the cases' means, under weights that did not see their split.

    Weights go by pool, draw and model, and means by pool, output and case. Importance
    sampling removes the split. Removing only the case would bias its weights against
    its own y.
    """
    means = np.empty((len(weights), *held_out.scores.shape[1:]))
    flat = np.concatenate(weights)
    for cases, is_unseen in held_out.by_split():
        fits = held_out.share_seen * log_likelihood(flat, held_out.take(is_unseen))
        masses = softmax(log_masses - fits.reshape(len(weights), -1), axis=1)
        for part in batches(len(cases), len(flat) * means.shape[1], is_cached=True):
            own = held_out.scores[:, :, cases[part]]
            draws = held_out.outcome.means(
                pooled_scores(flat, own, held_out.null_scores)
            )
            draws = draws.reshape(*own.shape[1:], *masses.shape)
            means[:, :, cases[part]] = np.einsum("kipd,pd->pki", draws, masses)
    return means


def mean_loss(means: FloatArray, held_out: HeldOut) -> float:
    """Return minus the mean log-likelihood of the cases, under these means."""
    scores, counts = held_out.outcome.link(means)[:, :, None], held_out.counts
    (total,) = held_out.outcome.total_log_likelihood(scores, np.eye(1), counts)
    return float(-total / counts.sum())


def losses_of_mixtures(shares: list[FloatArray], held_out: HeldOut) -> list[float]:
    """Return the held-out loss of each set of shares, with only the slope to learn."""
    if not shares:
        return []
    held_out = held_out._replace(scores=np.tensordot(shares, held_out.scores, axes=1))
    slopes = slope_at(_NORMAL_GRID)[:, None] * np.eye(len(shares))[:, None]
    fits = held_out.share_seen * log_likelihood(np.concatenate(slopes), held_out)
    log_masses = fits.reshape(len(shares), -1) - _NORMAL_GRID**2 / 2
    return [
        mean_loss(m, held_out) for m in held_out_means(slopes, held_out, log_masses)
    ]


def explained_parts(weights: FloatArray, held_out: HeldOut) -> FloatArray:
    """Divide the pool's sum of squares among the models, for each draw of the weights.

    A model's part is its weight times its scores' covariance with the pool's, so one
    that says nothing has none. The scale is that of a chi-squared statistic.
    """
    scores, outcome, counts, *_, null_scores, _ = held_out
    contrasts = outcome.own_contrasts
    null = np.broadcast_to(null_scores[:, None], scores.shape[1:])
    information = counts * outcome.curvatures(null).sum(axis=0) / len(contrasts)
    scores = contrasts @ scores.clip(-_DECISIVE_SCORE, _DECISIVE_SCORE)
    scores -= np.average(scores, axis=2, weights=counts, keepdims=True)
    products = np.tensordot(scores * information, scores, axes=([1, 2], [1, 2]))
    return np.maximum(weights * (weights @ products), 0)


def _thinned(held_out: HeldOut, rng: np.random.Generator) -> HeldOut:
    """Return a stratified subsample of many cases, which keeps all of a rare class."""
    y = held_out.outcome.strata
    if len(y) <= _MOST_CASES:
        return held_out
    sizes = np.bincount(y)
    rates = (_MOST_CASES / len(sizes) / sizes[y]).clip(max=1)
    kept = rng.random(len(y)) < rates
    # Inverse probability weights, scaled down until the least is 1
    counts = held_out.counts / rates
    counts /= max(1, counts.min())
    return held_out._replace(counts=counts).take(kept)


def _gammas(shapes: FloatArray) -> Callable[[FloatArray], FloatArray]:
    """Return a map from columns of standard normals to gamma variates of these shapes.

    A table is quicker than inverting the gamma distribution at every point.
    """
    table = np.log(gammaincinv(shapes[:, None], ndtr(_NORMAL_GRID)).clip(_TINY))

    def gammas(z: FloatArray) -> FloatArray:
        logs = list(map(np.interp, z.T, repeat(_NORMAL_GRID), table))
        return np.exp(logs).reshape(z.T.shape).T

    return gammas
