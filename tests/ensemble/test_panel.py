"""The panel imitates its full model, and stands alone."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import log_loss
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier

from sklearn_bayes_hd import VotingGibbsClassifier
from sklearn_bayes_hd.ensemble import AutoBayesClassifier, PanelClassifier
from sklearn_bayes_hd.ensemble._panel._synthetic_rows import SyntheticRows
from tests.common.estimators import logistic, make_data, quick, short_chains

pytestmark = short_chains

VOTING = quick(VotingGibbsClassifier)
AUTO = AutoBayesClassifier("fast", cv=3)


class KnownFormula(ClassifierMixin, BaseEstimator):
    def __init__(self, weights):
        self.weights = weights

    def fit(self, X, y):
        self.classes_ = np.unique(y)
        return self

    def predict_proba(self, X):
        return softmax(X @ self.weights + np.arange(len(self.classes_)), axis=1)


def fit(X, y, estimator=VOTING, n_features=2, **parameters):
    return PanelClassifier(estimator, n_features, random_state=0, **parameters).fit(
        X, y
    )


def as_frame(X):
    return pd.DataFrame(X).add_prefix("g")


@pytest.mark.parametrize("n_classes", [2, 4])
def test_a_sparse_formula_is_recovered_from_many_columns(n_classes):
    rng = np.random.default_rng(0)
    units = np.geomspace(1e-3, 1e3, 2500)
    X = units * rng.normal(size=(60, 2500))
    weights = np.zeros((2500, n_classes))
    weights[[2400, 7, 900], [0, 1, -1]] = (
        np.array([2, -1.2, 0.6]) / units[[2400, 7, 900]]
    )
    model = fit(X, np.arange(60) % n_classes, KnownFormula(weights), 3)
    assert list(model.path_["feature"]) == ["x2400", "x7", "x900"]
    assert np.all(np.diff(model.path_["share"]) > 0)
    assert model.path_["share"][-1] > 0.999
    X_new = units * rng.normal(size=(30, 2500))
    expected = model.estimator_.predict_proba(X_new)
    assert_allclose(model.predict_proba(X_new), expected, atol=0.003)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_the_panel_predicts_from_its_own_columns(n_classes):
    X, y = make_data(60, 8, n_classes=n_classes)
    X, y = as_frame(10 * X + 100), np.array([*"abc"])[y]
    model = fit(X, y, always_include=["g6"], class_prior=softmax(range(n_classes)))
    assert list(model.panel_.feature_names_in_) == ["g0", "g1", "g6"]
    assert_array_equal(model.get_support(indices=True), [0, 1, 6])
    assert_array_equal(model.path_["forced"], [True, False, False])
    assert_array_equal(model.path_["n_features"], [0, 1, 2])

    stored = pickle.dumps(model.panel_)
    assert b"sklearn_bayes_hd" not in stored
    panel, measured = pickle.loads(stored), X.loc[:, model.get_support()]
    assert type(panel) is LogisticRegression
    assert_allclose(panel.predict_proba(measured), model.predict_proba(X))
    assert_array_equal(panel.predict(measured), model.predict(X))


def test_the_default_is_voting_gibbs_with_the_forced_columns():
    X, y = make_data()
    X = as_frame(X).assign(age=np.arange(40))
    model = fit(X, y, None, always_include=make_column_selector(dtype_include=int))
    expected = VotingGibbsClassifier(always_include=["age"], random_state=0).fit(X, y)
    assert_array_equal(model.estimator_.coef_, expected.coef_)
    assert model.get_support().sum() == 3


@pytest.mark.parametrize("estimator", [VOTING, LogisticRegression()])
def test_a_frozen_model_is_reused(estimator):
    X, y = make_data()
    expected = fit(X, y, estimator)
    frozen = FrozenEstimator(expected.estimator_)
    model = fit(X, y, frozen)
    assert model.estimator_ is expected.estimator_
    assert_allclose(model.predict_proba(X), expected.predict_proba(X), atol=1e-6)
    with pytest.raises(ValueError, match=r"classes \[0, 1\], but y holds \[1, 2\]"):
        fit(X, y + 1, frozen)


def test_no_place_goes_to_a_copy_or_a_constant():
    X, y = make_data(80, 3)
    X = np.column_stack([X[:, [0, 0, 0]], X[:, 1], np.ones(80)])
    assert_array_equal(fit(X, y).get_support(indices=True), [0, 3])
    assert_array_equal(fit(X, y, n_features=99).get_support(indices=True), range(4))


@pytest.mark.parametrize(
    "estimator", [AUTO, LogisticRegression(), DecisionTreeClassifier(max_depth=3)]
)
def test_a_model_that_remembers_noise_passes_on_little_confidence(estimator):
    X = np.random.default_rng(0).normal(size=(2060, 400))
    y = np.arange(2060) % 2
    model = fit(X[:60], y[:60], estimator, 10)
    assert log_loss(y[60:], model.predict_proba(X[60:])) < np.log(2) + 0.05


@pytest.mark.parametrize("estimator", [VOTING, AUTO])
def test_a_class_prior_shifts_the_log_odds_once(estimator):
    X, y = make_data()
    with_prior = type(estimator)(**estimator.get_params() | {"class_prior": [0.9, 0.1]})
    plain = fit(X, y, estimator).decision_function(X)
    for model, odds in [
        (fit(X, y, estimator, class_prior=[0.9, 0.1]), 1 / 9),
        (fit(X, y, with_prior), 1 / 9),
        (fit(X, y, with_prior, class_prior={1: 0.2, 0: 0.8}), 1 / 4),
    ]:
        assert_allclose(model.decision_function(X), plain + np.log(odds))
    assert model.estimator_.predict_proba(X)[:, 1].mean() < 0.48


def test_a_class_prior_is_found_inside_a_pipeline():
    X, y = make_data()
    steps = make_pipeline(StandardScaler(), quick(VotingGibbsClassifier))
    plain = fit(X, y, steps).decision_function(X)
    steps[-1].set_params(class_prior=[0.9, 0.1])
    assert_allclose(fit(X, y, steps).decision_function(X), plain - np.log(9))


@pytest.mark.parametrize("Frame", [pd.DataFrame, pl.DataFrame])
def test_a_pipeline_gets_names_and_gaps(Frame):
    X, y = make_data()
    X[::7, 0] = np.nan
    X = Frame({f"g{j}": column for j, column in enumerate(X.T)})
    chosen = make_column_transformer((SimpleImputer(), ["g3", "g0"]))
    model = fit(X, y, make_pipeline(chosen, LogisticRegression()))
    assert list(model.panel_.feature_names_in_) == ["g0", "g3"]
    complete = as_frame(X.to_numpy()).pipe(lambda frame: frame.fillna(frame.mean()))
    assert_allclose(model.predict_proba(X), model.predict_proba(complete))
    with pytest.raises(ValueError, match="NaN"):
        fit(X, y, LogisticRegression())


@pytest.mark.parametrize("estimator", [MultinomialNB(), LogisticRegression(tol=1e-9)])
def test_sparse_counts_give_the_same_panel(estimator):
    y = np.arange(60) % 2
    X = np.random.default_rng(0).poisson(0.2 + np.outer(y, np.arange(30) < 3))
    dense, thin = (fit(Z, y, estimator, 4) for Z in (X, sparse.csc_array(X)))
    assert_array_equal(dense.path_["feature"], thin.path_["feature"])
    assert_allclose(dense.predict_proba(X), thin.predict_proba(X), atol=1e-5)


def test_synthetic_rows_keep_values_and_strong_correlations():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(32, 200))
    X[:, 1] = 5 - 3 * X[:, 0]
    rows = SyntheticRows(X, X.mean(axis=0), X.std(axis=0), rng)
    synthetic = np.vstack(list(rows.batches()))
    assert_array_equal(
        np.sort(synthetic, axis=0), np.sort(X, axis=0).repeat(64, axis=0)
    )
    assert_array_equal(np.vstack(list(rows.batches([9, 4]))), synthetic[:, [9, 4]])
    before, after = np.corrcoef(X.T), np.corrcoef(synthetic.T)
    assert_allclose(after[0, 1], -1)
    assert np.median(np.abs(after)) < 0.75 * np.median(np.abs(before))


def test_groups_stay_in_one_inner_fold():
    X, y = make_data()
    groups, seen = np.arange(40) // 4, []

    class Spy(LogisticRegression):
        def fit(self, X, y, groups=None):
            seen.append(groups)
            return super().fit(X, y)

    PanelClassifier(Spy(), 1).fit(X, y, groups=groups)
    assert sorted(map(len, seen)) == [32] * 5 + [40]
    assert all(set(np.bincount(part)) <= {0, 4} for part in seen)
    with pytest.raises(ValueError, match="each of the 40 rows"):
        PanelClassifier(Spy()).fit(X, y, groups=groups[1:])
    with pytest.raises(ValueError, match="groups contains NaN"):
        PanelClassifier(Spy()).fit(X, y, groups=np.where(groups, groups, np.nan))


def test_copies_stay_in_one_inner_fold_though_their_groups_differ():
    X, y = make_data(20, 30)
    counts = []

    class Spy(LogisticRegression):
        def fit(self, X, y):
            counts.append(np.unique(X, axis=0, return_counts=True)[1])
            return super().fit(X, y)

    panel = PanelClassifier(Spy(), 1, random_state=0)
    panel.fit(np.vstack([X, X]), np.tile(y, 2), groups=np.arange(40))
    assert [part.tolist() for part in counts] == [[2] * 20] + [[2] * 16] * 5


@pytest.mark.parametrize(
    "estimator", ["auto", LinearSVC(), LinearRegression(), LogisticRegression]
)
def test_the_estimator_must_give_probabilities(estimator):
    with pytest.raises(TypeError, match="a classifier that has predict_proba"):
        PanelClassifier(estimator).fit(*make_data())


@pytest.mark.parametrize("estimator", [AutoBayesClassifier(["ridge"]), logistic(100)])
def test_a_covariate_is_not_lost_among_noise(estimator):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 1000))
    y = rng.logistic(X[:, 0]) > 0
    alone = logistic(1e-9).fit(X[:, :1], y).coef_[0, 0]
    model = fit(X, y, estimator, always_include=[0])
    assert_allclose(model.panel_.coef_[0, 0], alone, rtol=0.2)
    assert getattr(model.estimator_, "always_include", [0]) == [0]


@pytest.mark.parametrize(
    "estimator",
    [
        LinearDiscriminantAnalysis(priors=[0.95, 0.05]),
        LogisticRegression(class_weight={0: 19, 1: 1}),
        LogisticRegression(),
    ],
)
def test_a_class_prior_replaces_that_of_another_package(estimator):
    y = np.arange(400) % 2
    X = np.random.default_rng(0).normal(0.7 * y[:, None], size=(400, 2))
    risks = fit(X, y, estimator, class_prior=[0.95, 0.05]).predict_proba(X)[:, 1]
    assert_allclose(np.average(risks, weights=np.where(y, 1, 19)), 0.05, atol=0.005)


def test_groups_are_refused_where_rows_are_resampled():
    class Resampler(StandardScaler):
        def fit_resample(self, X, y):
            return X, y

    panel = PanelClassifier(make_pipeline(Resampler(), VOTING))
    with pytest.raises(ValueError, match="resamples"):
        panel.fit(*make_data(), groups=np.arange(40) // 2)
