"""What users of the regressor rely on, beyond what every estimator must do."""

import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse, stats
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning

from sklearn_bayes_hd._rows import Rows
from sklearn_bayes_hd.datasets import make_sparse_regression
from sklearn_bayes_hd.voting_gibbs import VotingGibbsRegressor, _regressor
from sklearn_bayes_hd.voting_gibbs._gaussian._problem import SCALE_NAMES, build_model

from ...reference.regressor import posterior

short_chains = pytest.mark.filterwarnings("ignore:The chains disagree")
either_model = pytest.mark.parametrize("dense_scale", [0, "auto"])


def quick(**params):
    lengths = {"n_chains": 2, "n_warmup": 30, "n_draws": 60, "random_state": 0}
    return VotingGibbsRegressor(**lengths | params)


@pytest.fixture(scope="module")
def data():
    return make_sparse_regression(
        60, 90, n_informative=2, sparse_share=0.9, return_params=True, random_state=0
    )


@pytest.fixture(scope="module")
def fitted(data):
    return VotingGibbsRegressor(random_state=0).fit(*data[:2])


def test_defaults_find_the_causes_and_settle(data, fitted):
    X, _, truth = data
    assert_array_equal(fitted.get_support(indices=True), truth.support)
    assert {int(s["features"][0]) for s in fitted.credible_sets(X)} == {*truth.support}
    assert fitted.diagnostics_["chains"]["settled"]
    assert {"flip", "birth", "swap"} <= {*fitted.diagnostics_["chains"]["acceptance"]}
    assert_allclose(fitted.predict(X), X @ fitted.coef_ + fitted.intercept_, atol=1e-12)


@pytest.mark.slow
def test_intervals_cover_new_outcomes():
    covered = []
    for seed in range(12):
        X, y = make_sparse_regression(
            160, 100, sparse_share=0.3, dense_share=0.5, random_state=seed
        )
        regressor = VotingGibbsRegressor(n_chains=2, random_state=0).fit(X[:60], y[:60])
        lower, upper = regressor.predict_interval(X[60:], 0.8).T
        covered.append(np.mean((lower < y[60:]) & (y[60:] < upper)))
    assert abs(np.mean(covered) - 0.8) < 4 * stats.sem(covered) < 0.1


@short_chains
@pytest.mark.parametrize(("factor", "shift"), [(2.0**-500, 0), (2.0**500, 0), (3, 1e6)])
def test_predictions_follow_the_units_of_y(data, factor, shift):
    X, y, _ = data
    plain, moved = quick().fit(X, y), quick().fit(X, factor * y + shift)
    assert_allclose((moved.predict(X) - shift) / factor, plain.predict(X), atol=1e-5)
    limits = (moved.predict_interval(X) - shift) / factor
    assert_allclose(limits, plain.predict_interval(X), atol=1e-5)


@either_model
@pytest.mark.parametrize("value", [0.0, -7.3e20])
def test_constant_outcome(data, value, dense_scale):
    X = data[0]
    regressor = quick(dense_scale=dense_scale).fit(X, np.full(len(X), value))
    assert_allclose(regressor.predict(X + 1), value, rtol=1e-4, atol=1e-4)
    assert np.isfinite(regressor.predict_interval(X)).all()
    assert not regressor.get_support().any()


@either_model
@pytest.mark.parametrize("n_samples", [40, 400])
def test_noiseless_outcome_with_a_copied_column(n_samples, dense_scale):
    X = np.random.default_rng(0).normal(size=(n_samples + 5, 50))
    X[:, 1] = X[:, 0]
    y = 3 * X[:, 0] - X[:, 2] + 4
    regressor = VotingGibbsRegressor(dense_scale=dense_scale, random_state=0)
    means, spreads = regressor.fit(X[5:], y[5:]).predict(X[:5], return_std=True)
    assert_allclose(means, y[:5], atol=1e-3)
    assert np.all((spreads > 0) & (spreads < 1e-2))
    first, second = regressor.inclusion_probabilities_[:2]
    assert abs(first - second) < 8 * regressor.inclusion_errors_[0]


@short_chains
@pytest.mark.parametrize(
    "name", ["coef_scale", "dense_scale", "noise_scale", "forced_scale"]
)
@pytest.mark.parametrize("value", [1e-25, 1e25])
def test_extreme_scales_give_finite_answers(data, name, value):
    X, y, _ = data
    regressor = quick(n_warmup=5, n_draws=10, always_include=[3], **{name: value})
    regressor.fit(X[:, :20], y)
    assert np.isfinite(regressor.predict_interval(X[:, :20])).all()
    assert np.isfinite(regressor.inclusion_probabilities_).all()


@either_model
def test_finds_a_pair_that_works_only_together(dense_scale):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(150, 1500))
    X[:, 900] = 0.97 * X[:, 5] + 0.24 * X[:, 900]
    y = X[:, 5] - X[:, 900] + 0.15 * rng.normal(size=150)
    regressor = VotingGibbsRegressor(dense_scale=dense_scale, random_state=0).fit(X, y)
    assert_array_equal(regressor.get_support(indices=True), [5, 900])


def test_many_equal_effects_do_not_stay_in_the_dense_part():
    X, y, truth = make_sparse_regression(
        5000, 40, n_informative=20, sparse_share=0.9, return_params=True, random_state=0
    )
    regressor = VotingGibbsRegressor(random_state=0).fit(X, y)
    assert_array_equal(regressor.get_support(indices=True), truth.support)


@short_chains
def test_nan_is_the_mean_of_its_column(data):
    X, y, _ = data
    gaps = np.where(np.random.default_rng(0).random(X.shape) < 0.05, np.nan, X)
    regressor = quick().fit(gaps, y)
    filled = np.where(np.isnan(gaps), np.nanmean(gaps, axis=0), X)
    for rows in (gaps, sparse.csr_array(gaps)):
        assert_allclose(
            regressor.predict(rows, return_std=True),
            regressor.predict(filled, return_std=True),
        )
    assert regressor.score(gaps, y) > 0.7


@short_chains
def test_priors_by_name(data):
    X, y, _ = data
    frame = pd.DataFrame(X[:, :3], columns=["a", "b", "c"])
    rates = {"c": 1.0, "b": 0.5, "a": 0.0}
    regressor = quick(subset_prior="bernoulli", inclusion_prob=rates).fit(frame, y)
    assert_array_equal(regressor.inclusion_probabilities_[[0, 2]], [0, 1])
    assert regressor.coef_[0] == 0


@short_chains
@either_model
@pytest.mark.slow
def test_sparse_input_is_never_dense(dense_scale):
    X = sparse.random_array((400, 20_000), density=0.004, format="csr", random_state=0)
    y = np.random.default_rng(0).normal(size=400)
    tracemalloc.start()
    regressor = quick(dense_scale=dense_scale, n_chains=1, n_warmup=2, n_draws=4).fit(
        X, y
    )
    regressor.predict(X[:20], return_std=True)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    # The dense draws have a number for each column, however many rows there are.
    draws = regressor._training_["dense_draws"].get("coef", np.empty(0))
    assert len(draws) <= 128
    assert peak - draws.nbytes < 8 * X.shape[0] * X.shape[1] / 2


def test_a_dense_part_that_is_too_large_is_refused():
    X = sparse.eye_array(7000, format="csr")
    with pytest.raises(ValueError, match="dense_scale=0"):
        VotingGibbsRegressor().fit(X, np.arange(7000))


@pytest.mark.parametrize(
    "params",
    [
        {"coef_scale": 0},
        {"dense_scale": -1},
        {"noise_scale": np.inf},
        {"noise_scale": 1e-40},
        {"coef_scale": "learn"},
        {"forced_scale": 0},
    ],
)
def test_bad_scales(data, params):
    with pytest.raises((ValueError, TypeError), match=f"{next(iter(params))} must be"):
        quick(**params).fit(*data[:2])


@short_chains
@either_model
def test_warm_start_equals_one_run(data, dense_scale):
    X, y, _ = data
    resumed = quick(dense_scale=dense_scale, n_draws=21, warm_start=True).fit(X, y)
    resumed = pickle.loads(pickle.dumps(resumed)).set_params(n_draws=60).fit(X, y)
    whole = clone(resumed).fit(X, y)
    assert_array_equal(resumed.coef_, whole.coef_)
    assert_array_equal(resumed.inclusion_errors_, whole.inclusion_errors_)


def test_scale_summary_reports_the_noise_and_warns_if_unmixed(data, fitted):
    table = fitted.scale_summary(0.999)
    assert table["scale"][2] == "noise_scale"
    assert table["lower"][2] < data[2].noise_scale < table["upper"][2]
    unmixed = pickle.loads(pickle.dumps(fitted))
    unmixed.diagnostics_["dense_scale"]["r_hat"] = 1.5
    with pytest.warns(ConvergenceWarning, match="the scales"):
        unmixed.scale_summary()


def test_az_loo_is_refused(data, fitted):
    with pytest.raises(ValueError, match="by cross-validation"):
        fitted.to_arviz(*data[:2])


@short_chains
@pytest.mark.parametrize("convert", [np.array, sparse.csr_array])
def test_held_out_means_leave_each_row_out(convert):
    X, y = make_sparse_regression(8, 4, n_informative=1, random_state=0)
    scales = {"coef_scale": 1e-9, "dense_scale": 2.0, "noise_scale": 0.5}
    params = {"standardize": False, "always_include": [2]}
    regressor = quick(outlier_prob=0, **scales, **params).fit(convert(X), y)
    exact = posterior(X[1:], y[1:], X[:1], [(0, *scales.values())], **params)
    means = regressor._held_out_means(Rows(convert(X), regressor._outcome.of(y)))
    assert_allclose(means[0, :1], exact.mean_of(exact.means), 1e-4)


@short_chains
@pytest.mark.parametrize(
    "name", ["coef_scale", "dense_scale", "noise_scale", "forced_scale"]
)
def test_a_number_for_one_scale_changes_no_other_prior(name, monkeypatch):
    X, y = make_sparse_regression(40, 6, n_informative=1, random_state=0)
    X[:, 1] = X[:, 0]
    built = []
    monkeypatch.setattr(
        _regressor,
        "build_model",
        lambda *args: built.append(build_model(*args)) or built[-1],
    )
    forced = None if name == "forced_scale" else [5]
    for params in ({}, {name: 0.7}):
        quick(always_include=forced, **params).fit(X, y)
    auto, given = (model for model, _ in built)
    assert_array_equal(given.dense_shares, auto.dense_shares)
    assert_array_equal(given.shift_prior[0], auto.shift_prior[0])
    assert given.n_features == auto.n_features
    changed = [
        a != b for a, b in zip(auto.scale_priors, given.scale_priors, strict=True)
    ]
    assert changed == [name == other for other in SCALE_NAMES] + [False]
