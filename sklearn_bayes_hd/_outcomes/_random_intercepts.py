"""An intercept for each cohort, added to given scores. All are in contrasts.

The fits are by penalized quasi-likelihood (Breslow and Clayton 1993): each cohort's
likelihood is replaced by a normal one, again and again.
"""

from typing import NamedTuple

import numpy as np

from .._typing import FloatArray, IntArray
from ._outcome import Outcome

_N_STEPS = 30
# The sd between cohorts has a half-Cauchy prior, with this scale in units of a score.
_PRIOR_SCALE = 0.4
_SDS = np.geomspace(0.02, 1000, 60)


class RandomIntercepts(NamedTuple):
    """Posterior means by contrast and cohort, and their variances by cohort.

    `between` is the variance of the true intercepts.
    """

    means: FloatArray
    variances: FloatArray
    between: float


def random_intercepts(
    outcome: Outcome, scores: FloatArray, cohorts: IntArray, n_cohorts: int, unit: float
) -> RandomIntercepts:
    """Learn how far the cohorts differ, and shrink their intercepts accordingly."""
    means = np.zeros((len(outcome.own_contrasts), n_cohorts))
    for _ in range(_N_STEPS):
        own, information = outcome.intercept_estimates(scores, cohorts, means, unit)
        between = _variance_between(own / unit, information * unit**2) * unit**2
        precisions = information / (1 + information * between)
        centre = (own @ precisions / precisions.sum())[:, None]
        means = centre + between * precisions * (own - centre)
    return RandomIntercepts(means, between / (1 + information * between), between)


def _variance_between(estimates: FloatArray, information: FloatArray) -> float:
    """Return the posterior geometric mean of the variance of a meta-analysis."""
    precisions = information / (1 + information * _SDS[:, None] ** 2)
    totals = precisions.sum(axis=1)
    # Restricted likelihood: prod(w)^(1/2) sum(w)^(-1/2) exp(-sum(w (z - mean)^2) / 2)
    squares = precisions @ np.sum(estimates**2, axis=0)
    squares -= np.sum((precisions @ estimates.T) ** 2, axis=1) / totals
    log_det = np.log(precisions).sum(axis=1) - np.log(totals)
    log_masses = (len(estimates) * log_det - squares) / 2
    log_masses += np.log(_SDS) - np.log1p((_SDS / _PRIOR_SCALE) ** 2)
    masses = np.exp(log_masses - log_masses.max())
    return float(np.exp(2 * np.average(np.log(_SDS), weights=masses)))


def one_intercept(
    outcome: Outcome, scores: FloatArray, prior_variance: float, unit: float
) -> tuple[FloatArray, float]:
    """Return the posterior mean and variance of an intercept with prior mean 0."""
    mean = np.zeros((len(outcome.own_contrasts), 1))
    cohorts = np.zeros(len(outcome.y), int)
    for _ in range(_N_STEPS):
        own, (information,) = outcome.intercept_estimates(scores, cohorts, mean, unit)
        variance = 1 / (information + 1 / prior_variance)
        mean = variance * information * own
    return mean[:, 0], variance
