"""Sequential Monte Carlo, from a standard normal prior to its posterior.

The likelihood's power rises from 0 to 1. After each rise the draws are resampled, and
then moved by Crank-Nicolson steps about the normal distribution that fits them.
"""

from collections.abc import Callable

import numpy as np
from scipy.optimize import brentq
from scipy.special import softmax

from .._tasks import raise_if_stopped
from .._typing import FloatArray

N_DRAWS = 256
_MOST_RISES, _MOST_MOVES = 40, 30
_ACCEPTANCE = 0.3
# The mean sum of a draw's squared steps after a rise. It is doubled after the last.
_TRAVEL = 1.5

LogLikelihood = Callable[[FloatArray], FloatArray]


def draw_posterior(
    log_likelihood: LogLikelihood, n_dimensions: int, rng: np.random.Generator
) -> FloatArray:
    """Return equally probable draws, one in each row."""
    z = rng.standard_normal((N_DRAWS, n_dimensions))
    fits, left, step = log_likelihood(z), 1.0, 1.0
    for n_rises in range(1, _MOST_RISES + 1):
        rise = _next_rise(fits, left) if n_rises < _MOST_RISES else left
        left -= rise
        cumulative = np.cumsum(softmax(rise * fits))
        kept = cumulative.searchsorted((np.arange(N_DRAWS) + 0.5) / N_DRAWS)
        z, fits, step = _move(z[kept], fits[kept], log_likelihood, 1 - left, step, rng)
        if not left:
            break
    return z


def _next_rise(fits: FloatArray, most: float) -> float:
    """Return the greatest rise after which half of the draws still count."""

    def excess(log_rise: float) -> float:
        return 1 / np.sum(softmax(np.exp(log_rise) * fits) ** 2) - N_DRAWS / 2

    top = np.log(most)
    if excess(top) >= 0 or excess(top - 50) <= 0:
        return most
    # In steps, so that rounding error in the scores does not reach the draws.
    return float(np.exp(np.floor(8 * brentq(excess, top - 50, top, xtol=0.01)) / 8))


def _move(
    z: FloatArray,
    fits: FloatArray,
    log_likelihood: LogLikelihood,
    power: float,
    step: float,
    rng: np.random.Generator,
) -> tuple[FloatArray, FloatArray, float]:
    """Move the draws until they have mostly forgotten where they were."""
    mean, covariance = z.mean(axis=0), np.cov(z.T)
    # Few draws overstate the correlations of many dimensions.
    doubt = z.shape[1] / (z.shape[1] + N_DRAWS / 4)
    covariance += doubt * (np.diag(covariance.diagonal() + 1e-6) - covariance)
    root = np.linalg.cholesky(covariance)
    u, travelled = np.linalg.solve(root, (z - mean).T).T, 0.0
    for _ in range(_MOST_MOVES):
        raise_if_stopped()
        new_u = np.sqrt(1 - step**2) * u + step * rng.standard_normal(u.shape)
        new_z = mean + new_u @ root.T
        new_fits = log_likelihood(new_z)
        # The step keeps N(0, I) in u, so the ratio is that of posterior / N(u).
        gains = np.sum(z**2 - u**2 - new_z**2 + new_u**2, axis=1) / 2
        taken = gains + power * (new_fits - fits) > -rng.exponential(size=N_DRAWS)
        z[taken], u[taken], fits[taken] = new_z[taken], new_u[taken], new_fits[taken]
        travelled += taken.mean() * step**2
        step = min(1.0, step * np.exp(taken.mean() - _ACCEPTANCE))
        if travelled > _TRAVEL * (1 + (power == 1)):
            break
    return z, fits, step
