"""No fit sees the rows that judge it, and each gets what it takes."""

import numpy as np
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_equal
from scipy import sparse, stats
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import Ridge
from sklearn.model_selection import (
    GridSearchCV,
    KFold,
    RepeatedKFold,
    ShuffleSplit,
    cross_val_predict,
)
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from sklearn_bayes_hd import AutoBayesClassifier
from sklearn_bayes_hd._scoring import _limits
from sklearn_bayes_hd.validation import cross_evaluate

from .data import OPTIONS, model_of, study, values_of


class Witness(RegressorMixin, BaseEstimator):
    """X holds the patient and the cohort. Predicts how many of them the fit knows."""

    def __init__(self, unused=0):
        self.unused = unused

    def fit(self, X, y, *, groups=None, cohorts=None):
        assert_equal(groups, X[:, 0])
        self.groups_, self.cohorts_ = groups, [] if cohorts is None else cohorts
        assert cohorts is None or np.all(cohorts == X[:, 1])
        return self

    def predict(self, X):
        known = 1.0 * np.isin(X[:, 0], self.groups_) + np.isin(X[:, 1], self.cohorts_)
        return known + 10 * bool(len(self.cohorts_))


@pytest.mark.parametrize("has_cohorts", [False, True])
@pytest.mark.parametrize(
    "estimator",
    [
        Witness(),
        make_pipeline("passthrough", Witness()),
        GridSearchCV(make_pipeline(Witness()), {"witness__unused": [0]}, cv=2),
    ],
)
def test_groups_and_cohorts_reach_the_splits_and_the_fit(estimator, has_cohorts):
    patients, cohorts = np.arange(60) // 3, np.arange(60) // 20  # Two patients span.
    X, y = np.column_stack([patients, cohorts]), np.arange(60.0)
    given = {"groups": patients, "cohorts": cohorts if has_cohorts else None}
    report = cross_evaluate(estimator, X, y, n_repeats=2, **given)
    assert_equal(report.predictions, 10 * has_cohorts)
    assert report.details["Splits"] == (3 if has_cohorts else 10)


def test_the_figures_are_the_mean_of_the_repeats():
    (X, y), cv = study("numbers"), RepeatedKFold(n_repeats=2, random_state=0)
    splits, report = list(cv.split(X)), cross_evaluate(Ridge(), X, y, cv=cv)
    runs = [cross_val_predict(Ridge(), X, y, cv=s) for s in (splits[:5], splits[5:])]
    assert_allclose(report.predictions, np.mean(runs, axis=0))
    assert_allclose(
        values_of(report)["RMSE"], np.mean(np.mean((y - runs) ** 2, 1) ** 0.5)
    )


def test_n_jobs_changes_nothing(capsys):
    X, y = study("numbers")
    options = {"n_repeats": 2, "random_state": 0, "against": Ridge()}
    one, two = (
        cross_evaluate(ExtraTreesRegressor(3), X, y, n_jobs=n, verbose=n - 1, **options)
        for n in (1, 2)
    )
    assert_equal(one.table, two.table)
    assert "100%" in capsys.readouterr().out


@pytest.mark.parametrize("kind", ["times", "causes"])
@pytest.mark.parametrize("cohorts", [None, np.arange(200) % 4])
@pytest.mark.slow
def test_genes_add_to_the_covariates_of_a_survival_model(kind, cohorts):
    (X, y), scaler = study(kind, 200), StandardScaler().set_output(transform="pandas")
    pipeline = make_pipeline(scaler, model_of(kind))
    options = OPTIONS[kind] | {"cv": 2, "n_repeats": 1, "random_state": 0}
    report = cross_evaluate(
        pipeline, X, y, against="covariates", cohorts=cohorts, **options
    )
    assert values_of(report)["concordance difference"] > 0.05


@pytest.mark.parametrize(
    "convert", [sparse.coo_array, pl.from_pandas, pa.Table.from_pandas]
)
def test_the_container_does_not_matter(convert):
    X, y = study("classes")
    model = AutoBayesClassifier(["ridge"], always_include=[0], cv=2)
    options = {"against": "covariates", "cv": 2, "n_repeats": 1, "random_state": 0}
    plain, other = (cross_evaluate(model, x, y, **options) for x in (X, convert(X)))
    assert_allclose(other.table["value"], plain.table["value"], atol=0.01)


@pytest.mark.slow
def test_the_limits_cover_what_the_whole_fit_scores(monkeypatch):
    monkeypatch.setattr(_limits, "_MOST_DRAWS", 200)
    rng, n_covered, model = np.random.default_rng(0), 0, Ridge(30)
    for _ in range(150):
        X = rng.normal(size=(2060, 100))
        y = rng.normal(size=2060)
        truth = model.fit(X[:60], y[:60]).score(X[60:], y[60:])
        options = {"n_repeats": 2, "level": 0.9, "random_state": rng}
        table = cross_evaluate(model, X[:60], y[:60], **options).table
        n_covered += table["lower"][0] < truth < table["upper"][0]
    assert n_covered >= stats.binom.ppf(1e-4, 150, 0.9)


def test_a_frozen_model_warns():
    X, y = study("numbers")
    with pytest.warns(UserWarning, match="not fitted again"):
        cross_evaluate(FrozenEstimator(Ridge().fit(X, y)), X, y)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"cv": KFold(), "groups": np.arange(90) % 9}, "both sides"),
        ({"cv": ShuffleSplit(random_state=0)}, "equally often"),
        ({"cohorts": np.zeros(90)}, "at least two"),
        ({"n_repeats": 0}, "n_repeats must be"),
    ],
)
def test_bad_input(options, message):
    with pytest.raises(ValueError, match=message):
        cross_evaluate(Ridge(), *study("numbers"), **options)
