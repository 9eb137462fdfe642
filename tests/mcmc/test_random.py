import numpy as np
import pytest
from polyagamma import random_polyagamma

from sklearn_bayes_hd._mcmc._random import fill_polya_gamma
from tests.monte_carlo import assert_distributed_as, assert_unbiased


def draw(logit, size):
    out = np.empty(size)
    fill_polya_gamma(np.random.SFC64(0), np.full(size, float(logit)), out)
    return out


@pytest.mark.parametrize("logit", [0, 0.5, -2, 3.1, 3.2, 8, 30])
def test_polya_gamma_matches_an_independent_sampler(logit):
    reference = random_polyagamma(1, logit, size=100_000, random_state=1)
    assert_distributed_as(draw(logit, 100_000), reference)


@pytest.mark.parametrize("logit", [1e-9, 1, 4, 23, 25, 1e3, 1e9, 1e90, 1e300])
def test_polya_gamma_has_the_exact_mean(logit):
    mean = np.tanh(logit / 2) / (2 * logit)
    assert_unbiased(draw(logit, 400_000) / mean, 1, max_error=2e-3)


def test_polya_gamma_returns_at_logits_that_are_not_finite():
    assert draw(np.inf, 1)[0] == 0
    assert np.isnan(draw(np.nan, 1)[0])
