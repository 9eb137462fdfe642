"""The posterior variance of a row's true score, and the limits that follow from it.

Most members are point estimates, and their errors are far from independent, since they
miss the same signal. So the variance is measured for the pool as a whole.
"""

import numpy as np
from scipy.optimize import brentq
from scipy.special import log_expit, log_ndtr, ndtri, ndtri_exp
from scipy.stats import norm

from .._typing import FloatArray

# In units of the prior variance. A fit that interpolates its rows would give infinity.
_MOST_VARIANCE = 4.0
# Draws that are all but certain agree, however far apart their log odds are.
_MOST_LOG_ODDS = 28.0


def error_variance(
    influences: FloatArray,
    residuals: FloatArray,
    information: FloatArray,
    detection_limit: float,
    prior_variance: float,
) -> float:
    """Return the variance v of a true score about the pool's.

    An influence is how far a row's own y moves its score: the final fit's less the
    inner fold's. The residuals and the Fisher information are those of the fold's.
    """

    def excess(variance: float) -> float:
        # Laplace's approximation: influence = v residual / (1 + v information)
        expected = variance * residuals / (1 + variance * information)
        return float(np.vdot(expected - influences, residuals))

    most = _MOST_VARIANCE * prior_variance
    if excess(0) >= 0:
        variance = 0.0
    else:
        variance = brentq(excess, 0, most) if excess(most) > 0 else most
    # A pool that detects no signal has no influence, though there may be some. That is
    # bounded by the detection limit's share of v + 1 / information, and by the prior.
    precision = (
        information.mean() / detection_limit / (1 + variance * information.mean())
    )
    return variance + 1 / np.hypot(precision, 1 / prior_variance)


def detection_limit(n_rows: float, n_features: int) -> float:
    """Return the share of y's variance that small effects could explain unnoticed."""
    # As for a heritability, the share's estimate has the standard error sqrt(2 p) / n.
    n_features = max(n_features, 1)
    share = ndtri(0.975) * np.sqrt(2 * n_features) / n_rows
    # Of such a signal, a ridge would still leave p / (p + n share) unexplained.
    return share * n_features / (n_features + n_rows * share)


def variance_of_shares(shares: FloatArray, n_rows: int) -> FloatArray:
    """Return the sampling variance of the probits of the classes' shares.

    The folds cannot show it, since held-out rows are scored under all rows' shares.
    """
    return shares * (1 - shares) / n_rows / norm.pdf(ndtri(shares)) ** 2


def log_odds_limits(
    log_odds: FloatArray, variances: FloatArray, quantiles: tuple[float, float]
) -> FloatArray:
    """Return quantiles of the true log odds, along a new last axis.

    The true probability is Phi(eta), where eta is normal with these variances, and its
    mean is the prediction.
    """
    # E[Phi(eta)] = Phi(E[eta] / sqrt(1 + variance))
    means = probits(log_odds) * np.sqrt(1 + variances)
    eta = means[..., None] + np.sqrt(variances)[..., None] * ndtri(quantiles)
    return log_ndtr(eta) - log_ndtr(-eta)


def probits(log_odds: FloatArray) -> FloatArray:
    """Convert through the smaller of p and 1 - p, which keeps its digits."""
    smaller = log_expit(-np.abs(log_odds).clip(max=_MOST_LOG_ODDS))
    return np.copysign(ndtri_exp(smaller), log_odds)
