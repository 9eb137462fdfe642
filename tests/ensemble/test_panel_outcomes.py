"""Panels for numbers and times, and what every panel passes to its full model."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import get_config
from sklearn.base import clone
from sklearn.ensemble import AdaBoostClassifier, RandomForestClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from sklearn_bayes_hd import (
    AutoBayesClassifier,
    AutoBayesSurvival,
    PanelClassifier,
    PanelRegressor,
    PanelSurvival,
    VotingGibbsRegressor,
)
from sklearn_bayes_hd.datasets import make_sparse_survival

from ..common.estimators import (
    PANELS,
    fit_to,
    for_each,
    make_data,
    predictions,
    quick,
    short_chains,
)

pytestmark = short_chains


def as_frame(X):
    return pd.DataFrame(X).add_prefix("g")


@pytest.mark.parametrize(("unit", "origin"), [(1, 0), (1e-9, 0), (1e6, 1e12)])
def test_a_linear_formula_is_recovered_in_any_units(unit, origin):
    X = as_frame(np.random.default_rng(0).normal(5, 3, size=(60, 12)))
    y = origin + unit * (2 * X["g3"] - X["g8"])
    model = PanelRegressor(LinearRegression(), 2, random_state=0).fit(X, y)
    stored = pickle.dumps(model.panel_)
    assert b"sklearn_bayes_hd" not in stored
    panel = pickle.loads(stored)
    assert_allclose(panel.coef_ / unit, [2, -1], rtol=1e-3)
    assert_allclose(panel.predict(X[["g3", "g8"]]), model.predict(X))
    assert_allclose((model.predict(X) - y) / unit, 0, atol=0.02)


@pytest.mark.parametrize(
    "estimator", [Ridge(), quick(VotingGibbsRegressor, dense_scale=1, noise_scale=0.3)]
)
def test_a_regressor_that_remembers_noise_passes_on_little_of_it(estimator):
    X, y = np.split(np.random.default_rng(0).normal(size=(1060, 301)), [300], axis=1)
    model = PanelRegressor(estimator, random_state=0).fit(X[:60], y[:60, 0])
    assert model.predict(X[60:]).var() < 0.05


def test_a_regressors_held_out_means_need_no_refit(monkeypatch):
    """Some of its draws have next to no noise, and all but interpolate the rows."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1080, 300))
    y = rng.normal(0.4 * X[:, :30] @ rng.normal(size=30))
    full = quick(VotingGibbsRegressor, n_warmup=200, n_draws=200).fit(X[:80], y[:80])
    monkeypatch.delattr(VotingGibbsRegressor, "_fit")
    model = PanelRegressor(FrozenEstimator(full), random_state=0).fit(X[:80], y[:80])
    assert model.score(X[80:], y[80:]) > full.score(X[80:], y[80:]) - 0.15


@pytest.mark.parametrize("typed", [1e4, 1e9])
def test_a_wild_outcome_does_not_reach_the_formula(typed):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(60, 100))
    y = rng.normal(3 * X[:, 0], 0.5)
    y[7] = typed
    with pytest.warns(UserWarning, match="y is wild in row 7"):
        model = PanelRegressor(n_features=1, random_state=0).fit(X, y)
    assert_allclose([*model.panel_.coef_, model.panel_.intercept_], [3, 0], atol=0.3)


@pytest.mark.parametrize(
    ("Estimator", "Full"),
    [(PanelClassifier, AutoBayesClassifier), (PanelSurvival, AutoBayesSurvival)],
)
def test_a_wild_row_does_not_reach_the_formula(Estimator, Full):
    X, y = make_data(100, 40)
    X_new, spoiled = make_data(200, 40, seed=1)[0], X.copy()
    spoiled[7] = -999
    model = quick(Estimator, estimator=quick(Full))
    expected = predictions(fit_to(model, X, y), X_new)
    with pytest.warns(UserWarning, match="training rows at positions"):
        fit_to(model, spoiled, y)
    assert np.abs(predictions(model, X_new) - expected).mean() < 0.04


def test_the_printed_signature_is_the_prediction():
    X, y = make_sparse_survival(120, 20, random_state=0)
    X = as_frame(10 * X + 3)
    model = quick(PanelSurvival, n_features=3, always_include=["g0"]).fit(X, y)
    panel, measured = (
        pickle.loads(pickle.dumps(model.panel_)),
        X.loc[:, model.coef_ != 0],
    )
    assert list(panel.feature_names_in_) == list(measured)
    risks = measured.to_numpy() @ panel.coef_ + panel.intercept_
    assert_allclose(model.predict(X), risks)
    assert_allclose(risks.mean(), 0, atol=1e-12)
    curves = panel.baseline_survival_ ** np.exp(risks[:, None])
    assert_allclose(model.predict_survival_function(X, return_array=True), curves)
    assert_allclose(panel.predict_survival(measured, panel.unique_times_), curves)


@pytest.mark.parametrize(
    ("Panel", "estimator", "message"),
    [
        (PanelRegressor, LogisticRegression(), "None or a regressor"),
        (PanelSurvival, Ridge(), "None or a survival model"),
    ],
)
def test_the_full_model_must_be_of_the_same_outcome(Panel, estimator, message):
    with pytest.raises(TypeError, match=message):
        Panel(estimator).fit(*make_sparse_survival(20, 5, random_state=0))


@for_each(PANELS)
def test_the_full_model_gets_the_cores(Estimator):
    X, y = make_data()
    one, two = (fit_to(quick(Estimator, n_jobs=n), X, y) for n in (None, 2))
    assert (two.estimator.n_jobs, two.estimator_.n_jobs) == (None, 2)
    assert_array_equal(predictions(one, X), predictions(two, X))


class Spy(LogisticRegression):
    def fit(self, X, y, groups=None):
        self.groups_ = groups
        return super().fit(X, y)


@pytest.mark.parametrize(
    "estimator",
    [
        make_pipeline(StandardScaler(), Spy()),
        GridSearchCV(Spy(), {"tol": [1e-4]}, cv=2),
        GridSearchCV(make_pipeline(Spy()), {"spy__tol": [1e-4]}, cv=GroupKFold(2)),
    ],
)
def test_groups_reach_a_wrapped_model(estimator):
    (X, y), groups = make_data(), np.arange(40) // 2
    model = PanelClassifier(estimator, 1).fit(X, y, groups=groups).estimator_
    model = getattr(model, "best_estimator_", model)
    assert_array_equal((model if isinstance(model, Spy) else model[-1]).groups_, groups)
    assert not get_config()["enable_metadata_routing"]


@pytest.mark.parametrize(
    "estimator",
    [
        GridSearchCV(LogisticRegression(), {"tol": [1e-4]}, cv=GroupKFold(2)),
        make_pipeline(StandardScaler(), LogisticRegression()),
        make_pipeline(AdaBoostClassifier(LogisticRegression(), n_estimators=2)),
    ],
)
def test_groups_suit_models_that_take_none(estimator):
    X, y = make_data()
    model = PanelClassifier(estimator, 2, random_state=0)
    assert model.fit(X, y, groups=np.arange(40) // 2).score(X, y) > 0.8


def test_a_frozen_pool_is_fitted_again_only_for_other_rows(monkeypatch):
    X, y = make_data()
    X, pool, n_fits = as_frame(X), quick(AutoBayesClassifier), []
    expected = PanelClassifier(pool, 2, random_state=0).fit(X, y)
    frozen = PanelClassifier(FrozenEstimator(expected.estimator_), 2, random_state=0)
    fit = AutoBayesClassifier._fit
    monkeypatch.setattr(
        AutoBayesClassifier, "_fit", lambda *given: n_fits.append(fit(*given))
    )
    assert_array_equal(clone(frozen).fit(X, y).panel_.coef_, expected.panel_.coef_)
    assert not n_fits
    assert clone(frozen).fit(X[::-1], y[::-1]).score(X, y) > 0.8
    assert len(n_fits) == 5
    with pytest.raises(ValueError, match="same order"):
        frozen.fit(X.iloc[:, ::-1], y)


def test_one_seed_gives_one_panel_of_a_frozen_model():
    X, y = make_data()
    frozen = FrozenEstimator(RandomForestClassifier(5).fit(X, y))
    first, second = (
        PanelClassifier(frozen, 2, n_jobs=n, random_state=0).fit(X, y) for n in (1, 2)
    )
    assert_array_equal(first.panel_.coef_, second.panel_.coef_)


def test_a_covariate_keeps_its_weight_though_the_full_model_shrinks_it():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(100, 600))
    y = rng.normal(50 + 10 * X[:, 0], 5)
    model = PanelRegressor(Ridge(), 2, always_include=[0], random_state=0).fit(X, y)
    # Four standard errors
    assert_allclose(model.panel_.coef_[0], 10, atol=2)
