"""The estimator as a user meets it."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal, assert_equal
from scipy.special import log_softmax, logsumexp, softmax
from sklearn.model_selection import GridSearchCV

from sklearn_bayes_hd import CompressedInteractionLogistic
from sklearn_bayes_hd.datasets import make_interactions, make_windows
from sklearn_bayes_hd.interactions._sampler import _storage
from tests.monte_carlo import assert_unbiased
from tests.reference.interactions import counts_by_rows, rows_by_pattern

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

both_priors = pytest.mark.parametrize("coef_prior", ["cauchy", "gaussian"])
both_structures = pytest.mark.parametrize("structure", ["all", "sequence"])


def quick(**parameters):
    chains = {"n_chains": 2, "n_warmup": 40, "n_draws": 60, "random_state": 0}
    return CompressedInteractionLogistic(**chains | parameters)


@pytest.mark.filterwarnings("error")
@both_priors
@both_structures
@pytest.mark.slow
def test_defaults_converge(structure, coef_prior):
    model = {"order": 3, "structure": structure, "coef_prior": coef_prior}
    X, y = make_interactions(150, 4, **model, random_state=0)
    fit = CompressedInteractionLogistic(**model, random_state=0).fit(X, y)
    scales = ["log_scale_1", "log_scale_2", "log_scale_3"]
    assert list(fit.diagnostics_) == ["log_likelihood", *scales, "chains"]
    # The stopping rule's first goal, in standard deviations of a label
    assert fit.diagnostics_["chains"]["errors"]["predictions"] < 0.09
    rates = fit.diagnostics_["chains"]["acceptance"]
    assert all(0.1 < rate < 1 for rate in rates.values())
    assert max(summary["r_hat"] for summary in fit.diagnostics_.values()) < 1.1


@both_structures
def test_counts_patterns_and_groups(structure):
    X, y = make_interactions(30, 5, random_state=0)
    merged, plain = (
        quick(order=99, structure=structure, compress=compress, n_draws=1).fit(X, y)
        for compress in (True, False)
    )
    assert merged.n_groups_ == len(counts_by_rows(X, 5, structure))
    assert merged.n_patterns_ == len(rows_by_pattern(X, 5, structure))
    assert plain.n_groups_ == plain.n_patterns_ == merged.n_patterns_


@both_priors
@both_structures
def test_a_deviation_of_zero_fixes_the_scales(structure, coef_prior):
    model = quick(structure=structure, coef_prior=coef_prior, log_scale_sd=0)
    model.set_params(prior_scales=[1, 0.5, 0.2, 9])
    model.fit(*make_interactions(40, 3, random_state=0))
    assert_array_equal(model.prior_scales_, [1, 0.5, 0.2])
    assert_allclose(model.scales_, [1, 0.5, 0.2])


@both_priors
@both_structures
def test_order_zero_predicts_the_class_frequencies(structure, coef_prior):
    X, y = np.zeros((400, 2)), np.arange(400) % 4 == 0
    model = quick(order=0, structure=structure, coef_prior=coef_prior).fit(X, y)
    assert_allclose(model.predict_proba([[0, 5]]), [[0.75, 0.25]], atol=0.02)
    assert len(model.top_patterns()["pattern"]) == 0


@both_priors
@both_structures
@pytest.mark.parametrize("scale", [1e-50, 1e6])
def test_extreme_priors_give_finite_results(structure, coef_prior, scale):
    X, y = make_interactions(60, 4, n_classes=3, random_state=0)
    model = quick(order=4, structure=structure, coef_prior=coef_prior, log_scale_sd=5)
    model.set_params(prior_scales=[scale] * 5).fit(X, y)
    assert np.isfinite(model.predict_log_proba(X + np.eye(60, 4, dtype=int))).all()
    assert np.isfinite(pickle.loads(pickle.dumps(model)).scales_).all()


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"prior_scales": [1, 1]}, "must have 3 entries"),
        ({"prior_scales": [1, 0, 1]}, "Each of prior_scales"),
        ({"max_groups": 20}, "highest order that fits is 1"),
        ({"n_chains": 10**7}, "Lower order or n_chains"),
    ],
)
def test_impossible_models_are_refused(parameters, message):
    with pytest.raises(ValueError, match=message):
        quick(**parameters).fit(*make_interactions(60, 4, random_state=0))


@pytest.mark.slow
def test_grid_search_finds_the_order_of_a_parity():
    X = np.random.default_rng(0).integers(2, size=(150, 5))
    y = X[:, :3].sum(axis=1) % 2
    grid = {"order": [1, 2, 3], "coef_prior": ["cauchy", "gaussian"]}
    search = GridSearchCV(quick(), grid, scoring="neg_log_loss", cv=3).fit(X, y)
    results = pd.DataFrame(search.cv_results_)
    enough = results["param_order"] == 3
    assert results["mean_test_score"][enough].min() > -0.2
    assert results["mean_test_score"][~enough].max() < -0.6


@pytest.mark.slow
def test_grid_search_finds_the_memory_of_a_sequence():
    X, y = make_windows("aaab" * 40, 4)
    grid = {"order": [1, 2, 3], "coef_prior": ["cauchy", "gaussian"]}
    search = GridSearchCV(quick(structure="sequence"), grid, scoring="neg_log_loss")
    assert search.fit(X, y).best_params_["order"] == 3
    assert search.score(X, y) > -0.05


@both_priors
@both_structures
@pytest.mark.slow
def test_intervals_cover_probabilities_drawn_from_the_prior(structure, coef_prior):
    rng = np.random.default_rng(0)
    model = {"order": 3, "structure": structure, "coef_prior": coef_prior}
    medians = np.array([0.5, 0.1, 0.1, 0.1] if coef_prior == "cauchy" else [0.5] * 4)
    coverage = []
    while len(coverage) < 100:
        scales = medians * np.exp(np.r_[0, rng.normal(0, 0.5, 3)])
        X, y, truth = make_interactions(
            60, 3, **model, scales=scales, return_params=True, random_state=rng
        )
        if y[:30].min() == y[:30].max():
            continue  # A choice by the training labels leaves the posterior as it is.
        fit = quick(**model, prior_scales=medians, log_scale_sd=0.5, random_state=rng)
        fit.set_params(n_chains=1, n_draws=600).fit(X[:30], y[:30])
        # The rarer class's probability does not round to 1.
        rarer = np.arange(30), truth.proba[30:].argmin(axis=1)
        true = truth.proba[30:][rarer].clip(np.exp(-600))
        limits = [fit.predict_interval(X[30:], level)[rarer].T for level in (0.5, 0.9)]
        coverage.append([np.mean((a <= true) & (true <= b)) for a, b in limits])
    assert_unbiased(coverage, [0.5, 0.9], max_error=0.025)


@both_priors
@both_structures
@pytest.mark.parametrize("budget", [10**8, 20_000], ids=["all draws", "thinned"])
def test_warm_start_equals_one_run(structure, coef_prior, budget, monkeypatch):
    monkeypatch.setattr(_storage, "MOST_BYTES", budget)
    X, y = make_interactions(80, 4, n_classes=3, random_state=0)
    model = {"order": 3, "structure": structure, "coef_prior": coef_prior}
    whole = quick(**model, n_draws=101).fit(X, y)
    resumed = quick(**model, warm_start=True)
    for n_draws in (5, 50, 101):
        resumed = pickle.loads(pickle.dumps(resumed))
        resumed.set_params(n_draws=n_draws).fit(X, y)

    assert_equal(resumed._traces_, whole._traces_)
    assert_equal(resumed._draws_, whole._draws_)
    assert_equal(resumed.diagnostics_, whole.diagnostics_)
    assert_array_equal(resumed.predict_proba(X), whole.predict_proba(X))
    assert sum(chain["sums"].nbytes for chain in whole._draws_) <= budget
    assert (len(whole._draws_[0]["numbers"]) < 101) == (budget < 10**8)


def test_a_fit_does_not_grow_with_repeated_rows_or_unused_columns():
    def size(X, y):
        return len(pickle.dumps(quick(structure="sequence").fit(X, y)))

    X, y = make_interactions(20_000, 10, structure="sequence", random_state=0)
    assert size(X, y) < 1.01 * size(X[:200], y[:200])


@pytest.mark.parametrize("prior", [[0.99, 0.01], [0.1, 0.2, 0.7]])
def test_a_class_prior_shifts_each_draw(prior):
    X, y = make_interactions(90, 3, n_classes=len(prior), random_state=1)
    plain, shifted = (quick(class_prior=p).fit(X, y) for p in (None, prior))
    assert_equal(shifted._draws_, plain._draws_)
    draws = plain._proba_drawer()(plain._check_new_rows(X))
    shifts = np.log(prior / (np.bincount(y) / len(y)))
    expected = softmax(np.log(draws) + shifts[:, None], axis=1)
    assert_allclose(shifted.predict_proba(X), expected.mean(axis=2))
    limits = np.moveaxis(np.quantile(expected, [0.05, 0.95], axis=2), 0, 2)
    assert_allclose(shifted.predict_interval(X), limits, atol=1e-12)


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("distance", [50, 700, 1e5])
def test_log_odds_are_accurate_however_far_out(n_classes, distance):
    y = np.arange(60) % n_classes
    model = quick(order=0).fit(np.zeros((60, 1)), y)
    for chain in model._draws_:
        chain["sums"][0, -1] += distance
    logits = np.zeros((n_classes, 120))
    sums = np.hstack([chain["sums"][0] for chain in model._draws_])
    logits[-len(sums) :] = sums
    totals = logsumexp(log_softmax(logits, axis=0), axis=1)
    expected = totals[-1] - logsumexp(totals[:-1])
    assert_allclose(np.ravel(model.decision_function([[0]]))[-1], expected)
