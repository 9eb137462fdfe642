"""The posterior under Cox's partial likelihood, against brute force."""

from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, sparse, stats

from sklearn_bayes_hd import VotingGibbsSurvival
from sklearn_bayes_hd._mcmc import Schedule
from sklearn_bayes_hd._outcomes import RiskSets, Survival
from sklearn_bayes_hd._rows import Rows
from sklearn_bayes_hd.datasets import make_sparse_survival
from sklearn_bayes_hd.voting_gibbs._jump._chain import JumpChain
from sklearn_bayes_hd.voting_gibbs._jump._sampler import Sampler

from ..common.estimators import short_chains
from ..monte_carlo import assert_unbiased
from ..reference.survival import (
    by_listing_orders,
    mean_survival,
    partial_log_likelihood,
)
from ..reference.voting_gibbs import prior_of_sizes, prior_of_subsets
from ..voting_gibbs.test_joint_distribution import current_coefficients

HORIZON = 2.0


def enumerate_subsets(model, X, time, event, weights):
    """Return the inclusion probabilities, the coefficients, and two rows' survival."""
    means = np.average(X, axis=0, weights=weights)
    sds = np.sqrt(np.average((X - means) ** 2, axis=0, weights=weights))
    units = sds if model.standardize else np.ones(3)
    grid = np.linspace(-4.5, 4.5, 19)
    evidence = totals = 0
    for subset in map(np.array, product([False, True], repeat=3)):
        normals = np.array([*product(*[grid if taken else [0] for taken in subset])])
        masses = np.exp(-np.sum(normals**2, axis=1) / 2)
        masses *= prior_of_subsets(subset[None], model) / masses.sum()
        coef = model.coef_scale * normals / units
        scores = coef @ (X - means).T
        masses *= np.exp(partial_log_likelihood(scores, time, event, weights))
        curves = mean_survival(scores, scores[:, :2], time, event, HORIZON, weights)
        evidence += masses.sum()
        totals += np.r_[masses.sum() * subset, masses @ coef * sds, masses @ curves]
    return totals / evidence, sds


@short_chains
@pytest.mark.parametrize(
    ("convert", "is_weighted", "standardize"),
    [
        (np.asarray, False, True),
        (sparse.csr_array, True, True),
        (np.asarray, False, False),
    ],
    ids=["plain", "sparse and weighted", "unscaled"],
)
def test_tied_times_match_enumeration(convert, is_weighted, standardize):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(20, 3))
    X[:, 1] += X[:, 0] + 30 * (not standardize)
    X[2:, 2] = 0
    time = np.ceil(3 * rng.exponential(np.exp(-0.7 * X[:, 0]))).clip(max=6)
    event = rng.random(20) < 0.7
    time[-1], event[-1] = 0.5, False
    time[3], event[3] = 1.5, True
    event[time == 6] = not standardize  # The last tie may leave nobody.
    weights = rng.uniform(0.2, 2, 20) if is_weighted else np.ones(20)
    model = VotingGibbsSurvival(
        coef_scale=0.8, subset_prior="uniform", standardize=standardize
    )
    exact, sds = enumerate_subsets(model, X, time, event, weights)
    estimates = []
    for seed in range(16):
        model.set_params(n_chains=1, n_warmup=20, n_draws=500, random_state=seed)
        model.fit(convert(X), np.c_[event, time], sample_weight=weights)
        survival = model.predict_survival(X[:2], HORIZON)[:, 0]
        estimates.append(
            np.r_[model.inclusion_probabilities_, model.coef_ * sds, survival]
        )
    assert_unbiased(estimates, exact, max_error=0.015)


@short_chains
@pytest.mark.parametrize("n_tied", [1, 3])
@pytest.mark.slow
def test_a_strong_effect_has_its_whole_spread(n_tied):
    """The baseline then depends on the effect, and so must be drawn, not estimated."""
    x = stats.zscore(np.arange(12.0))
    time = stats.rankdata(-x + 0.3 * np.random.default_rng(0).normal(size=12))
    time = np.ceil(time / n_tied)
    grid, event = np.linspace(-2, 14, 400), np.ones(12, dtype=bool)
    log_masses = partial_log_likelihood(np.outer(grid, x), time, event) - grid**2 / 18
    masses = np.exp(log_masses) / np.exp(log_masses).sum()
    model = VotingGibbsSurvival(
        coef_scale=3, forced_scale=3, always_include=[0], n_chains=32, n_draws=10_000
    )
    draws = (
        model.set_params(random_state=0)
        .fit(x[:, None], np.c_[event, time])
        .coef_draws([0])
    )
    deviations, exact = draws[:, :, 0, 0] - masses @ grid, grid - masses @ grid
    moments = [
        deviations.mean(axis=1),
        (deviations**2).mean(axis=1) / (masses @ exact**2),
    ]
    assert_unbiased(np.transpose(moments), [0, 1], max_error=0.03)


def ranked(scores, rng, sizes):
    """Draw an order of events, and tie them in runs of these sizes."""
    ranks = np.argsort(np.argsort(rng.exponential(size=len(scores)) / np.exp(scores)))
    times = 1.0 + np.searchsorted(np.cumsum(sizes), ranks, side="right")
    return Survival(
        Survival.read(np.c_[times <= len(sizes), times.clip(max=len(sizes))], None)
    )


@pytest.mark.slow
@pytest.mark.parametrize("runs", [[1] * 6, [3, 1, 2], [4, 4]], ids=str)
def test_a_learned_scale_keeps_the_joint_distribution(runs):
    """Steps that alternate with fresh times must leave the prior intact."""
    rng = np.random.default_rng(0)
    X = stats.zscore(rng.normal(size=(8, 5)) + rng.normal(size=(8, 1)))
    estimator = VotingGibbsSurvival(
        always_include=[4], subset_prior="uniform", forced_scale=0.7
    )
    estimator.n_features_in_ = 5
    model = estimator._build_model(Rows(X, ranked(np.zeros(8), rng, runs)))[-1]
    mode, spread, _ = estimator._signal_prior()
    deviations = []
    for _ in range(16):
        chain = JumpChain(model, 1, Schedule(20, 1), rng.bit_generator, None)
        chain.advance(0, 20)
        summaries = []
        for _ in range(300):
            coef = current_coefficients(chain, 5)[0, :5]
            outcome, scale = ranked(X @ coef, rng, runs), chain._state.scale[0]
            moved = model._replace(outcome=outcome)
            Sampler(moved, chain._state, chain._tuning, rng.bit_generator).run(
                0, 2, False
            )
            size, z = np.count_nonzero(coef[:4]), np.log(scale / mode) / spread
            excess = size * (coef[:4] @ coef[:4] / scale**2 - 1) / 4
            sizes = (np.arange(5) == size) - prior_of_sizes("uniform", 4)
            forced = coef[4] / 0.7
            summaries.append(
                [*sizes, z, (z**2 - 1) / 2, excess, forced, (forced**2 - 1) / 2]
            )
        deviations.append(np.mean(summaries[20:], axis=0))
    assert_unbiased(deviations, 0, max_error=0.04)


@pytest.mark.slow
def test_forced_effects_in_tall_data_are_those_of_maximum_likelihood():
    X, y = make_sparse_survival(2000, 3, correlation=0.5, random_state=0)
    y["time"] = y["time"].round(1).clip(max=3)
    model = VotingGibbsSurvival(always_include=[0, 1, 2], n_draws=600, random_state=0)
    model.fit(X, y)

    def loss(coef):
        return -partial_log_likelihood(coef @ X.T, y["time"], y["event"])

    steps = 1e-3 * np.eye(3)
    best = optimize.minimize(loss, model.coef_, tol=1e-3).x
    corners = [
        loss(best + a * steps[:, None] + b * steps) * a * b
        for a, b in product([-1, 1], repeat=2)
    ]
    errors = np.sqrt(np.diag(np.linalg.inv(np.sum(corners, axis=0) / 4e-6)))
    limits = best[:, None] + np.outer(errors, stats.norm.ppf([0.05, 0.95]))
    assert_allclose(model.coef_, best, atol=errors.min() / 5)
    assert_allclose(model.coef_interval(), limits, atol=errors.min() / 3)


def test_the_reference_sums_over_the_orders_of_tied_events():
    scores, time = np.random.default_rng(0).normal(size=6), np.r_[1, 1, 1, 1, 2, 2]
    expected = by_listing_orders(np.exp(scores[:4]), np.exp(scores[4:]).sum())
    assert_allclose(np.exp(partial_log_likelihood(scores, time, time == 1)), expected)


def profile_log_likelihood(scores, time, event, weights):
    """Tied events have a complementary log-log model, with its best intercept."""
    total, ratios = 0, np.exp(scores)
    for at in np.unique(time[event]):
        now = event & (time == at)
        others = ratios @ (weights * (time >= at) * ~now)

        def loss(u, now=now, others=others):
            chances = -np.expm1(-ratios[now] * np.exp(u))
            return others * np.exp(u) - weights[now] @ np.log(chances)

        if weights[now].sum() > 1:
            total -= optimize.minimize_scalar(loss, bounds=(-9, 9)).fun
        else:
            total += partial_log_likelihood(scores, time, now, weights)
    return total


@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.parametrize("n_times", [3, 8, 10**6])
def test_the_outcome_gives_the_partial_likelihood_and_its_slopes(is_weighted, n_times):
    rng = np.random.default_rng(0)
    time, event = rng.integers(n_times, size=12) * 1.0, rng.random(12) < 0.6
    event[time == time.max()] = True
    outcome = Survival(Survival.read(np.c_[event, time], None))
    scores, mix = rng.normal(size=(1, 12, 2)), rng.normal(size=(2, 3))
    weights = rng.uniform(0.3, 2, 12) ** is_weighted
    expected = [
        profile_log_likelihood(s, time, event, weights) for s in (scores[0] @ mix).T
    ]
    assert_allclose(outcome.total_log_likelihood(scores, mix, weights), expected)
    loss, slopes = outcome.loss(scores[..., 0])
    nudged = [outcome.loss(scores[..., 0] + step)[0] for step in 1e-6 * np.eye(12)]
    assert_allclose(slopes[0], (np.array(nudged) - loss) / 1e-6, atol=1e-4)


def test_tied_rows_of_equal_risk_get_the_kaplan_meier_curve():
    time = np.repeat([1.0, -1, 2, 3, -3], [5, 2, 4, 3, 2])
    risk_sets = RiskSets(np.abs(time), time > 0)
    survival = np.exp(-np.exp(risk_sets.log_hazards(np.zeros(16))))
    assert_allclose(survival, np.cumprod([1, 11 / 16, 5 / 9, 2 / 5]))


@short_chains
@pytest.mark.parametrize("grouped", [False, True])
def test_two_visits_leave_an_effect_and_its_curves_whole(grouped):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(1500, 1))
    visit = np.ceil(rng.exponential(np.exp(-x[:, 0])))
    rows = np.arange(1500).repeat(1 + grouped)
    model = VotingGibbsSurvival(n_chains=1, n_warmup=20, n_draws=60, random_state=0)
    y = np.c_[visit <= 2, visit.clip(max=2)]
    model.fit(x[rows], y[rows], groups=rows if grouped else None)
    assert abs(model.coef_[0] - 1) < 0.15  # That is 3.5 standard errors.
    survival = np.exp(-np.outer(np.exp([-1, 0, 1]), [1, 2]))
    assert_allclose(
        model.predict_survival([[-1], [0], [1]], [1, 2]), survival, atol=0.06
    )
