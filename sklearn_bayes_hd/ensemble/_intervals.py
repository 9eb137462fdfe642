"""Limits of a row's true probability, about the pool's prediction.

The true probability is Phi(eta), where eta is normal and Phi(eta) has the prediction as
its mean. What is left to find is the variance of eta.

Most members are point estimates, and their errors are far from independent, since they
miss the same signal. So the variance is measured for the pool as a whole, by how far
a row's own label moves its prediction. For any posterior of p = P(label | row),

    E[p | the label too] - E[p] = Var[p] / E[p],

and both terms on the left are at hand: the final fit's and the inner fold's.
"""

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, log_expit, log_ndtr, ndtri, ndtri_exp, owens_t
from scipy.stats import norm

from .._typing import FloatArray

# Here nearly every true probability is about 0 or 1, and more cannot be measured.
_MOST_VARIANCE = 10.0
# Draws that are all but certain agree, however far apart their log odds are.
_MOST_LOG_ODDS = 28.0


def variance_from_influence(held_out: FloatArray, fitted: FloatArray) -> float:
    """Return the variance of eta, from the probabilities of rows' own labels.

    `held_out` are from fits that lacked the row, and `fitted` from one that had it.
    """
    p = held_out.clip(expit(-_MOST_LOG_ODDS), expit(_MOST_LOG_ODDS))
    probits, gain = ndtri(p), np.mean(fitted - p)

    def excess(variance: float) -> float:
        # Var[p] = E[p] (1 - E[p]) - 2 T(probit E[p], 1 / sqrt(1 + 2 variance))
        owen = owens_t(probits, 1 / np.sqrt(1 + 2 * variance))
        return float(np.mean(1 - p - 2 * owen / p) - gain)

    if excess(0) >= 0:
        return 0.0
    if excess(_MOST_VARIANCE) <= 0:
        return _MOST_VARIANCE
    return brentq(excess, 0, _MOST_VARIANCE)


def variance_of_shares(shares: FloatArray, n_rows: int) -> FloatArray:
    """Return the sampling variance of the probits of the classes' shares.

    The folds cannot show it, since held-out rows are scored under all rows' shares.
    """
    return shares * (1 - shares) / n_rows / norm.pdf(ndtri(shares)) ** 2


def variance_of_draws(log_odds: FloatArray) -> FloatArray:
    """Return the variance of eta, from draws along the last axis."""
    return _probits(log_odds).var(axis=-1)


def log_odds_limits(
    log_odds: FloatArray, variances: FloatArray, quantiles: tuple[float, float]
) -> FloatArray:
    """Return quantiles of the true log odds, along a new last axis."""
    # E[Phi(eta)] = Phi(E[eta] / sqrt(1 + variance))
    means = _probits(log_odds) * np.sqrt(1 + variances)
    eta = means[..., None] + np.sqrt(variances)[..., None] * ndtri(quantiles)
    return log_ndtr(eta) - log_ndtr(-eta)


def _probits(log_odds: FloatArray) -> FloatArray:
    """Convert through the smaller of p and 1 - p, which keeps its digits."""
    smaller = log_expit(-np.abs(log_odds).clip(max=_MOST_LOG_ODDS))
    return np.copysign(ndtri_exp(smaller), log_odds)
