"""The latent variables under which the logistic likelihood is normal."""

import numpy as np
import pytest
from polyagamma import random_polyagamma
from scipy.special import expit

from sklearn_bayes_hd._outcomes import Classes
from tests.kernels import row_loops
from tests.monte_carlo import assert_distributed_as, assert_unbiased


def normal_form(logit, size, weight=None):
    weights = None if weight is None else np.full(size, weight)
    likelihood = Classes(np.ones(size, np.intp), np.arange(2)).likelihood(weights)
    logits = np.full(size, float(logit))
    return row_loops.normal_form(likelihood, logits, np.random.SFC64(0))


@pytest.mark.parametrize("weight", [None, 3])
@pytest.mark.parametrize("logit", [0, 0.5, -2, 3.1, 8, 30])
def test_the_curvatures_match_an_independent_sampler(logit, weight):
    reference = random_polyagamma(
        weight or 1, logit, size=100_000, method="devroye", random_state=1
    )
    assert_distributed_as(normal_form(logit, 100_000, weight)[1], reference)


@pytest.mark.parametrize("weight", [0.05, 0.4, 1, 250])
@pytest.mark.parametrize("logit", [-3, 0.5, 6])
def test_the_normal_form_averages_to_the_likelihood(logit, weight):
    slopes, curvatures = normal_form(logit, 400_000, weight)
    shifts = np.array([[-1.5], [-0.5], [1]]) / max(weight, 1)
    ratios = np.exp(shifts * slopes - shifts**2 * curvatures / 2)
    exact = (expit(logit + shifts) / expit(logit)) ** weight
    assert_unbiased((ratios / exact).T, 1, max_error=2e-3)


@pytest.mark.parametrize("logit", [1e-9, 1, 4, 23, 25, 1e3, 1e9, 1e30])
def test_the_curvatures_have_the_exact_mean(logit):
    mean = np.tanh(logit / 2) / (2 * logit)
    curvatures = normal_form(logit, 400_000)[1] / mean
    assert_unbiased(curvatures, 1, max_error=2e-3, exact_error=np.finfo(np.float32).eps)


def test_logits_that_are_not_finite_end_the_draw():
    assert normal_form(np.inf, 1)[1] == 0
    assert np.isnan(normal_form(np.nan, 1)[0])
