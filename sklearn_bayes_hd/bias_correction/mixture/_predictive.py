"""What the mixture's draws say of a new case."""

import numpy as np
from scipy.special import chdtri, expit

from ..._mcmc import Arrays
from ..._typing import FloatArray, IntArray, Matrix
from ..shared._temperature import estimate_temperature
from ._draws import Draws

_TEMPERATURE_DRAWS = 32
_FALSE_ALARM = 1e-3  # how often independent features may get a temperature above 1
# Logs are floored here, or one of them could swamp the digits of a row's sum.
_LOG_TINY = -700.0


def predictive_tables(draws: Draws) -> Arrays:
    """Tabulate P(x, y, z | draw), by component z and draw, with phi integrated out."""
    one, zero = draws.with_mean_theta().beta_parameters()
    one, zero = one / (one + zero), zero / (one + zero)
    return {
        "slopes": np.ascontiguousarray(np.log(one[:-1] / zero[:-1])),
        "intercepts": np.log(zero[:-1]).sum(axis=0),
        "log_weights": np.log(draws.sizes + 1),
        "response": np.stack([zero[-1], one[-1]], axis=-1),
    }


def log_joint(tables: Arrays, features: Matrix, temperature: float) -> FloatArray:
    """Return the log of the posterior mean of P(x, y), up to a constant in each row."""
    intercepts, log_weights = (tables[k].ravel() for k in ("intercepts", "log_weights"))
    slopes = tables["slopes"].reshape(features.shape[1], intercepts.size)
    response = tables["response"].reshape(-1, 2)
    terms = (features.astype(np.float64) / temperature) @ slopes
    terms += intercepts / temperature + log_weights
    terms -= terms.max(axis=1, keepdims=True)
    np.maximum(terms, _LOG_TINY / 2, out=terms)  # subnormal numbers are slow
    return np.log(np.exp(terms, out=terms) @ response)


def mixture_temperature(
    features: Matrix, y: IntArray, packed_labels: IntArray, slopes: FloatArray
) -> float:
    """Average the temperature of the components over some of the draws.

    An average that independent features could well have given counts as 1.
    """
    estimates = []
    for d in range(0, len(packed_labels), 1 + len(packed_labels) // _TEMPERATURE_DRAWS):
        # Screening alone correlates features through y, so y's share is removed too.
        cells = 2 * np.unpackbits(packed_labels[d], count=y.size) + y
        _, groups, sizes = np.unique(cells, return_inverse=True, return_counts=True)
        ones = (groups == np.arange(sizes.size)[:, None]).astype(float) @ features
        within = np.sum(ones * (sizes[:, None] - ones) / sizes[:, None], axis=0)
        estimates.append(estimate_temperature(features, groups, slopes[..., d], within))
    temperature, freedom = float(np.mean(estimates)), max(y.size - 4, 1)
    return temperature if temperature * freedom > chdtri(freedom, _FALSE_ALARM) else 1.0


def sample_probabilities(
    draws: Draws, features: Matrix, temperature: float, rng: np.random.Generator
) -> FloatArray:
    """Draw P(y = 1 | x, phi, mixing weight), of shape (n_rows, n_draws).

    A new row is itself a case of its component, whose phi it moves towards x. So each
    draw first assigns the row to a component. All rows share the random numbers.
    """
    one, zero = draws.beta_parameters()
    # The mixing weight enters as the share of one gamma variate in the sum of two.
    weights = rng.gamma(draws.sizes + 1)
    joined_weights = weights + rng.exponential(size=weights.shape)
    # A Beta(a + x, b + 1 - x) variate is (A + x E) / (A + B + E), with E exponential.
    log_a, log_b = _log_gamma(one, rng), _log_gamma(zero, rng)
    log_sum = np.logaddexp(log_a, log_b)
    log_e = np.log(rng.exponential(size=one.shape))
    log_joined_sum = np.logaddexp(log_sum, log_e)

    def log_likelihood(log_one: FloatArray, log_zero: FloatArray) -> FloatArray:
        log_one, log_zero = (np.maximum(v[:-1], _LOG_TINY) for v in (log_one, log_zero))
        slopes = (log_one - log_zero).reshape(features.shape[1], weights.size)
        linear = (features.astype(np.float64) @ slopes).reshape(-1, *weights.shape)
        return (linear + log_zero.sum(axis=0)) / temperature

    expected = np.log(draws.sizes + 1) + log_likelihood(
        np.log(one / (one + zero)), np.log(zero / (one + zero))
    )
    apart = np.log(weights) + log_likelihood(log_a - log_sum, log_b - log_sum)
    joined = np.log(joined_weights) + log_likelihood(
        np.logaddexp(log_a, log_e) - log_joined_sum,
        np.logaddexp(log_b, log_e) - log_joined_sum,
    )
    in_second = expected[:, 1] - expected[:, 0] > rng.logistic(size=weights.shape[1])
    second = expit(
        np.where(in_second, joined[:, 1] - apart[:, 0], apart[:, 1] - joined[:, 0])
    )
    response = np.exp(log_a[-1] - log_sum[-1])
    return response[0] + second * (response[1] - response[0])


def _log_gamma(shape: FloatArray, rng: np.random.Generator) -> FloatArray:
    """Draw the logs of gamma variates, which may themselves be too small for floats."""
    return np.log(rng.gamma(shape + 1)) - rng.exponential(size=shape.shape) / shape
