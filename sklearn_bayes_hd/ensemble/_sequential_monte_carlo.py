"""Sequential Monte Carlo, from a standard normal prior to its posterior.

The likelihood is tempered by a power that rises from 0 to 1. After each rise the draws
are resampled, and moved by Crank-Nicolson steps about their normal approximation.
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
# Moves go on until the summed mean squared jump is this, or twice it at the last power.
_SQUARED_JUMP = 1.0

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
    """Return the greatest rise that keeps an effective sample size of one half."""

    def excess(log_rise: float) -> float:
        return 1 / np.sum(softmax(np.exp(log_rise) * fits) ** 2) - N_DRAWS / 2

    top = np.log(most)
    if excess(top) >= 0 or excess(top - 50) <= 0:
        return most
    # On a grid, so that rounding error in the scores does not reach the draws.
    return float(np.exp(np.floor(8 * brentq(excess, top - 50, top, xtol=0.01)) / 8))


def _move(
    z: FloatArray,
    fits: FloatArray,
    log_likelihood: LogLikelihood,
    power: float,
    step: float,
    rng: np.random.Generator,
) -> tuple[FloatArray, FloatArray, float]:
    """Make Metropolis steps until the resampled copies have moved apart."""
    mean, covariance = z.mean(axis=0), np.cov(z.T)
    # Shrink the covariance towards its diagonal, since the draws are few.
    shrinkage = z.shape[1] / (z.shape[1] + N_DRAWS / 4)
    covariance += shrinkage * (np.diag(covariance.diagonal() + 1e-6) - covariance)
    root = np.linalg.cholesky(covariance)
    u, jumped = np.linalg.solve(root, (z - mean).T).T, 0.0
    for _ in range(_MOST_MOVES):
        raise_if_stopped()
        new_u = np.sqrt(1 - step**2) * u + step * rng.standard_normal(u.shape)
        new_z = mean + new_u @ root.T
        new_fits = log_likelihood(new_z)
        # The step keeps N(0, I) in u, so the ratio is that of posterior / N(u).
        gains = np.sum(z**2 - u**2 - new_z**2 + new_u**2, axis=1) / 2
        taken = gains + power * (new_fits - fits) > -rng.exponential(size=N_DRAWS)
        z[taken], u[taken], fits[taken] = new_z[taken], new_u[taken], new_fits[taken]
        jumped += taken.mean() * step**2
        step = min(1.0, step * np.exp(taken.mean() - _ACCEPTANCE))
        if jumped > _SQUARED_JUMP * (1 + (power == 1)):
            break
    return z, fits, step
