"""The weights' posterior, against quadrature."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from scipy.special import expit, log_expit, softmax

from sklearn_bayes_hd._outcomes import Classes
from sklearn_bayes_hd.ensemble import _stacking
from sklearn_bayes_hd.ensemble._sequential_monte_carlo import draw_posterior

from ..monte_carlo import assert_unbiased

CONCENTRATIONS = np.array([0.3, 0.6])
# The two models as one source, as two, and with a slope of its own for the second.
PRIORS = {
    "models": _stacking.Prior(CONCENTRATIONS, np.ones(1), np.array([0, 0])),
    "sources": _stacking.Prior(np.ones(2), CONCENTRATIONS, np.array([0, 1])),
    "own slope": _stacking.Prior(np.array([1, np.inf]), np.ones(1), np.array([0, -1])),
}


def two_models(n_cases, intercept=-0.5):
    """Return the log odds of two models, and their held-out scores."""
    rng = np.random.default_rng(0)
    odds = rng.normal(size=(2, n_cases))
    y = (intercept + [0.5, 2.0] @ odds > rng.logistic(size=n_cases)).astype(np.intp)
    scores = np.stack([np.zeros_like(odds), odds], axis=1)
    log_shares = log_expit([-intercept, intercept])
    outcome, rows = Classes(y, np.arange(2)), np.arange(n_cases)
    return odds, _stacking.HeldOut(
        scores, outcome, np.ones(n_cases), rows, rows // 2, log_shares
    )


def exact_posterior(odds, y, prior="models"):
    """Return a grid of weights and their masses."""
    z = np.linspace(-5, 5, 201)
    slope = _stacking.slope_at(z)
    if prior == "own slope":
        weights = np.dstack(
            np.broadcast_arrays(slope[:, None], _stacking.own_slope_at(z))
        )
        log_prior = -(z[:, None] ** 2 + z**2) / 2
    else:
        share = stats.beta(*CONCENTRATIONS).ppf((np.arange(200) + 0.5) / 200)
        weights = slope[:, None, None] * np.c_[share, 1 - share]
        log_prior = np.repeat(-(z**2) / 2, len(share))
    weights = weights.reshape(-1, 2)
    log_likelihood = log_expit((weights @ odds - 0.5) * (2 * y - 1)).sum(axis=1)
    return weights, softmax(log_likelihood + log_prior.ravel())


def replicates(held_out, prior="models", n=40):
    for seed in range(n):
        yield _stacking.draw_weights(
            held_out, PRIORS[prior], np.random.default_rng(seed)
        )


# Few cases need one rise of the likelihood's power, and many need several.
@pytest.mark.parametrize("n_cases", [5, 120])
@pytest.mark.parametrize("prior", PRIORS)
def test_draws_follow_the_posterior(n_cases, prior):
    odds, held_out = two_models(n_cases)
    weights, masses = exact_posterior(odds, held_out.outcome.y, prior)
    moments = [np.c_[w, w**2].mean(axis=0) for w in replicates(held_out, prior)]
    assert_unbiased(moments, masses @ np.c_[weights, weights**2], max_error=0.02)


def test_tempering_finds_a_narrow_posterior_in_many_dimensions():
    # The first five of 60 standard normals are each observed to be 2, give or take 0.1.
    def log_likelihood(z):
        return -50 * np.sum((z[:, :5] - 2) ** 2, axis=1)

    rngs = map(np.random.default_rng, range(8))
    draws = np.vstack([draw_posterior(log_likelihood, 60, rng) for rng in rngs])
    seen, unseen = draws[:, :5], draws[:, 5:]
    assert_allclose([seen.mean(), seen.std()], [200 / 101, 101**-0.5], atol=0.02)
    assert_allclose([unseen.mean(), unseen.std()], [0, 1], atol=0.1)


def test_a_held_out_mean_is_that_of_a_posterior_without_the_split():
    odds, held_out = two_models(8)
    weights, masses = exact_posterior(odds[:, 2:], held_out.outcome.y[2:])
    found = [
        _stacking.held_out_means(w[None], held_out)[0, 1, 0]
        for w in replicates(held_out)
    ]
    assert_unbiased(found, masses @ expit(weights @ odds[:, 0] - 0.5), max_error=0.002)


def test_a_sample_of_many_cases_keeps_the_rare_class_and_the_shares(monkeypatch):
    monkeypatch.setattr(_stacking, "_MOST_CASES", 1000)
    _, held_out = two_models(20_000, intercept=-6)
    samples = [
        _stacking._thinned(held_out, np.random.default_rng(s)) for s in range(10)
    ]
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
