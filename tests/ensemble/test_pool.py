"""The weights' posterior, against quadrature."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from scipy.special import expit, log_expit, softmax

from sklearn_bayes_hd._outcomes import Classes
from sklearn_bayes_hd.ensemble import _pool

from ..monte_carlo import assert_unbiased

CONCENTRATIONS = np.array([0.3, 0.6])


def two_models(n_cases, intercept=-0.5):
    """Return the log odds of two models, and their held-out scores."""
    rng = np.random.default_rng(0)
    odds = rng.normal(size=(2, n_cases))
    y = (intercept + [0.5, 2.0] @ odds > rng.logistic(size=n_cases)).astype(np.intp)
    scores = np.stack([np.zeros_like(odds), odds], axis=1)
    log_shares = log_expit([-intercept, intercept])
    return odds, _pool.HeldOut(
        scores, Classes(y, np.arange(2)), np.ones(n_cases), log_shares
    )


def exact_posterior(odds, y):
    """Return a grid of weights and their masses."""
    share = stats.beta(*CONCENTRATIONS).ppf((np.arange(200) + 0.5) / 200)
    z = np.linspace(-5, 5, 81)
    slope = _pool.slope_at(z)
    weights = (slope[:, None, None] * np.c_[share, 1 - share]).reshape(-1, 2)
    log_likelihood = log_expit((weights @ odds - 0.5) * (2 * y - 1)).sum(axis=1)
    return weights, softmax(log_likelihood - np.repeat(z**2 / 2, len(share)))


def replicates(held_out, n=10):
    for seed in range(n):
        yield _pool.draw_weights(held_out, CONCENTRATIONS, np.random.default_rng(seed))


# The prior serves as the proposal for few cases, and must be adapted for many.
@pytest.mark.parametrize("n_cases", [5, 120])
def test_draws_follow_the_posterior(n_cases):
    odds, held_out = two_models(n_cases)
    weights, masses = exact_posterior(odds, held_out.outcome.y)
    moments = [np.c_[w, w**2].mean(axis=0) for w in replicates(held_out)]
    assert_unbiased(moments, masses @ np.c_[weights, weights**2], max_error=0.02)


def test_leave_one_out_equals_a_posterior_without_the_case():
    odds, held_out = two_models(8)
    weights, masses = exact_posterior(odds[:, 1:], held_out.outcome.y[1:])
    found = [_pool.leave_one_out_means(w, held_out)[1, 0] for w in replicates(held_out)]
    assert_unbiased(found, masses @ expit(weights @ odds[:, 0] - 0.5), max_error=0.002)


def test_a_sample_of_many_cases_keeps_the_rare_class_and_the_shares(monkeypatch):
    monkeypatch.setattr(_pool, "_MOST_CASES", 1000)
    _, held_out = two_models(20_000, intercept=-6)
    samples = [_pool._thinned(held_out, np.random.default_rng(s)) for s in range(10)]
    sizes = np.bincount(held_out.outcome.y)
    assert all(
        len(s.outcome.y) < 1000 and s.outcome.y.sum() == sizes[1] for s in samples
    )
    counted = [np.bincount(s.outcome.y, s.counts) for s in samples]
    assert_unbiased(counted, sizes, max_error=500)


def test_a_case_that_is_held_out_twice_counts_once():
    _, once = two_models(30)
    twice = once.take(np.arange(60) % 30)._replace(counts=np.full(60, 0.5))
    assert_allclose(*(next(replicates(held_out)) for held_out in (once, twice)))
