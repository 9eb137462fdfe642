"""What the mixture's draws say of a new case."""

from collections.abc import Callable

import numpy as np
from scipy.special import expit

from ..._mcmc import Arrays
from ..._typing import FloatArray, Matrix
from ._draws import Draws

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


def joint_by_draw(tables: Arrays, features: Matrix, temperature: float) -> FloatArray:
    """Return P(x, y | draw) by row, class and draw, up to a factor for each row."""
    terms = _component_terms(tables, features, temperature)
    by_component = terms.reshape(len(terms), 2, 1, -1)
    response = tables["response"].transpose(0, 2, 1)
    return by_component[:, 0] * response[0] + by_component[:, 1] * response[1]


def log_joint(
    tables: Arrays, features: Matrix, temperature: float, log_prior_ratio: FloatArray
) -> FloatArray:
    """Return the log of the posterior mean of P(x, y), up to a constant in each row."""
    if not log_prior_ratio.any():
        terms = _component_terms(tables, features, temperature)
        return np.log(terms @ tables["response"].reshape(-1, 2))
    joint = joint_by_draw(tables, features, temperature)
    # Each draw's logits shift, and the draw keeps its weight P(x | draw).
    shifted = shift_prior(joint, log_prior_ratio) * joint.sum(axis=1, keepdims=True)
    return np.log(shifted.sum(axis=2))


def shift_prior(proba: FloatArray, log_prior_ratio: FloatArray) -> FloatArray:
    """Shift the logits of probabilities by row, class and draw, and normalise them."""
    shifted = proba * np.exp(log_prior_ratio)[:, None]
    return shifted / shifted.sum(axis=1, keepdims=True)


def _component_terms(tables: Arrays, X: Matrix, temperature: float) -> FloatArray:
    """Return P(x, z | draw) for each row, flattened, up to a factor for the row."""
    intercepts, log_weights = (tables[k].ravel() for k in ("intercepts", "log_weights"))
    slopes = tables["slopes"].reshape(X.shape[1], intercepts.size)
    terms = (X.astype(np.float64) / temperature) @ slopes
    terms += intercepts / temperature + log_weights
    terms -= terms.max(axis=1, keepdims=True)
    np.maximum(terms, _LOG_TINY / 2, out=terms)  # subnormal numbers are slow
    return np.exp(terms, out=terms)


def probability_drawer(
    draws: Draws, temperature: float, rng: np.random.Generator
) -> Callable[[Matrix], FloatArray]:
    """Return a function from rows to draws of P(y = 1 | x, phi, mixing weight).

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

    threshold = rng.logistic(size=weights.shape[1])
    response = np.exp(log_a[-1] - log_sum[-1])

    def linear_form(
        mixing: FloatArray, log_one: FloatArray, log_zero: FloatArray
    ) -> FloatArray:
        """Return the slopes of log P(x, z) by component and draw, then intercepts."""
        log_one, log_zero = (np.maximum(v[:-1], _LOG_TINY) for v in (log_one, log_zero))
        intercepts = np.log(mixing) + log_zero.sum(axis=0) / temperature
        return np.concatenate([(log_one - log_zero) / temperature, intercepts[None]])

    total = one + zero
    expected = linear_form(draws.sizes + 1, np.log(one / total), np.log(zero / total))
    apart = linear_form(weights, log_a - log_sum, log_b - log_sum)
    joined = linear_form(
        joined_weights,
        np.logaddexp(log_a, log_e) - log_joined_sum,
        np.logaddexp(log_b, log_e) - log_joined_sum,
    )
    # Log odds of component 1: to assign the row, and once it has joined 0 or 1.
    contrasts = [(expected, expected), (apart, joined), (joined, apart)]
    forms = [second[:, 1] - first[:, 0] for second, first in contrasts]

    def draw(features: Matrix) -> FloatArray:
        X = features.astype(np.float64)
        assigning, in_first, in_second = (X @ form[:-1] + form[-1] for form in forms)
        second = expit(np.where(assigning > threshold, in_second, in_first))
        return response[0] + second * (response[1] - response[0])

    return draw


def _log_gamma(shape: FloatArray, rng: np.random.Generator) -> FloatArray:
    """Draw the logs of gamma variates, which may themselves be too small for floats."""
    return np.log(rng.gamma(shape + 1)) - rng.exponential(size=shape.shape) / shape
