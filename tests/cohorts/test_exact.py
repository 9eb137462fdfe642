"""The cohorts' intercepts and baseline hazards, against brute force."""

from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit, log_expit, softmax
from scipy.stats import norm
from sklearn_bayes_hd.voting_gibbs._jump._cohort_intercepts import SDS

from sklearn_bayes_hd import VotingGibbsClassifier, VotingGibbsSurvival
from sklearn_bayes_hd._outcomes import Classes, RiskSets, Survival, random_intercepts
from sklearn_bayes_hd._rows import Rows

from ..common.estimators import short_chains
from ..monte_carlo import assert_unbiased

pytestmark = short_chains
PRIOR = {
    "coef_scale": 1.0,
    "forced_scale": 1.0,
    "standardize": False,
    "subset_prior": "uniform",
}


def sampled(Model, X, outcome, n_seeds=12, **parameters):
    """Return each seed's inclusion of column 1, and mean and square of weight 0."""
    results = []
    for seed in range(n_seeds):
        model = Model(always_include=[0], n_chains=1, n_warmup=30, n_draws=600)
        model.set_params(**PRIOR, **parameters, random_state=seed)
        model._fit_checked(Rows(X, outcome))
        weights = model.coef_draws([0])
        results.append(
            [model.inclusion_probabilities_[1], weights.mean(), np.mean(weights**2)]
        )
    return results


def exact(log_evidence):
    """The same, given the log-likelihood of two weights."""
    grid = np.linspace(-4, 4, 33)
    others = np.append([0], grid)
    masses = softmax(norm.logpdf(grid))
    prior = np.outer(masses, np.append([1], masses))
    logs = np.reshape(
        [log_evidence(np.array(w)) for w in product(grid, others)], prior.shape
    )
    posterior = softmax(np.log(prior) + logs)
    return posterior[:, 1:].sum(), posterior.sum(1) @ grid, posterior.sum(1) @ grid**2


def confounded(n_rows, n_cohorts):
    rng = np.random.default_rng(1)
    cohorts = np.arange(n_rows) % n_cohorts
    levels = np.linspace(-1.5, 1.5, n_cohorts)[cohorts]
    X = rng.normal(levels[:, None] / 2, size=(n_rows, 2))
    return X, cohorts, levels + X[:, 0] / 2, rng


def test_classes_with_an_intercept_for_each_cohort():
    X, cohorts, scores, rng = confounded(40, 4)
    y = 1 * (rng.random(40) < expit(scores))
    intercepts = np.linspace(-12, 12, 241)
    priors = softmax(norm.logpdf(intercepts, scale=SDS[:, None]), axis=1)

    def log_evidence(weights):
        logs = log_expit((2 * y - 1)[:, None] * ((X @ weights)[:, None] + intercepts))
        by_cohort = np.exp(np.eye(4)[cohorts].T @ logs)
        return np.log(np.prod(priors @ by_cohort.T, axis=1).mean())

    outcome = Classes(y, np.arange(2), cohorts=cohorts, n_cohorts=4)
    results = sampled(VotingGibbsClassifier, X, outcome, intercept_scale=1e-9)
    assert_unbiased(results, exact(log_evidence), max_error=0.03)


def test_times_in_cohorts_that_share_a_baseline():
    X, cohorts, scores, rng = confounded(24, 2)
    time = rng.exponential(np.exp(-scores))
    risk_sets, gaps = RiskSets(time, time < 2), np.linspace(-10, 10, 201)
    prior = softmax(norm.logpdf(gaps, scale=np.sqrt(2) * SDS[:, None]), axis=1).mean(0)

    def log_evidence(weights):
        logs = risk_sets.log_likelihood(X @ weights + np.outer(gaps, cohorts))
        return np.log(prior @ np.exp(logs))

    y = Survival.read(np.c_[time < 2, time], None)
    results = sampled(VotingGibbsSurvival, X, Survival(y, cohorts=cohorts, n_cohorts=2))
    assert_unbiased(results, exact(log_evidence), max_error=0.03)


def test_times_with_a_baseline_for_each_cohort():
    X, cohorts, scores, rng = confounded(150, 3)
    time = rng.exponential(np.exp(-scores)) ** (1 + cohorts)
    event = np.arange(150) % 10 > 0
    strata = [
        (own, RiskSets(time[own], event[own]))
        for own in np.eye(3, dtype=bool)[:, cohorts]
    ]
    X /= 4

    def log_evidence(weights):
        return sum(sets.log_likelihood(X[own] @ weights) for own, sets in strata)

    y = Survival.read(np.c_[event, time], None)
    results = sampled(VotingGibbsSurvival, X, Survival(y, cohorts=cohorts, n_cohorts=3))
    assert_unbiased(results, exact(log_evidence), max_error=0.1)


@pytest.mark.parametrize("n_visits", [3, 1000])
@pytest.mark.parametrize("seed", range(3))
def test_strata_add_up_their_own_likelihoods(seed, n_visits):
    rng = np.random.default_rng(seed)
    time, event = 1.0 + rng.integers(n_visits, size=40), rng.random(40) < 0.7
    strata, scores, weights = (
        rng.choice([0, 2, 5], 40),
        rng.normal(size=40),
        rng.random(40) + 0.5,
    )
    event &= strata != seed  # A stratum may have no event.
    whole, total = RiskSets(time, event, weights, strata), 0
    for own in strata == np.unique(strata)[:, None]:
        part = RiskSets(time[own], event[own], weights[own])
        total += part.log_likelihood(scores[own])
        assert_allclose(
            whole.expected_events(scores)[own], part.expected_events(scores[own])
        )
    assert_allclose(whole.log_likelihood(scores), total)


def test_the_intercepts_converge_where_two_of_many_classes_are_confused():
    rng, cohorts = np.random.default_rng(0), np.arange(600) % 3
    y = rng.integers(10, size=600)
    scores = 8 * np.eye(10)[:, y]
    scores[:2] = scores[:2].sum(axis=0)
    outcome = Classes(y, labels=np.arange(10))
    means = random_intercepts(outcome, scores, cohorts, 3, 1.0).means
    contrasts = outcome.own_contrasts
    proba = softmax(scores + (contrasts.T @ means)[:, cohorts], axis=0)[:2]
    # At the mode, as many rows are expected in each class as it has.
    assert_allclose(proba.sum(axis=1), np.bincount(y)[:2], atol=1)
