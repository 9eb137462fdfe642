"""Incidences are the true ones, and the estimator goes where the others do."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_equal
from sklearn import config_context
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from sklearn_bayes_hd import CompetingRisks, _competing_risks, _memory
from sklearn_bayes_hd._scoring import ObservedTimes, aalen_johansen
from sklearn_bayes_hd.metrics import brier_skill_scorer

from .common.estimators import SURVIVAL, quick, short_chains
from .validation.data import model_of, study

X, Y = study("causes")


@pytest.fixture(scope="module")
def model():
    return model_of("causes").fit(X, Y)


@short_chains
@pytest.mark.parametrize("Model", SURVIVAL)
def test_the_incidences_are_the_true_ones(Model):
    options, errors = {"n_features": 3} if "Panel" in Model.__name__ else {}, []
    for X, y in (study("causes", 1000, seed) for seed in range(3)):
        model = CompetingRisks(quick(Model, **options)).fit(X, y)
        rates = np.exp([X["age"] / 2 + X["a"], -1 - X["b"]])
        # The times were rounded, and moved by 0.1.
        truth = rates / rates.sum(axis=0) * -np.expm1(-rates.sum(axis=0) * 0.95)
        errors.append(model.predict_incidence(X, 1.01)[:, :, 0] - truth.T)
    assert np.abs(errors).mean() < 0.03


@pytest.mark.parametrize("step", [0.1, 1])
def test_without_signal_the_curve_is_aalen_johansens(step):
    X, y = study("causes", 400)
    cause, time = y[:, 0], np.ceil(y[:, 1] / step)
    noise = X.sample(frac=1, random_state=0)
    model = model_of("causes").fit(noise, np.column_stack([cause, time]))
    times, shares = aalen_johansen(ObservedTimes(time, cause == 1, cause > 0))
    at = np.unique(time)[:-1]
    expected = shares[np.searchsorted(times, at, side="right") - 1]
    assert_allclose(
        model.predict_incidence(noise, at)[:, 0].mean(0), expected, atol=0.02
    )


def test_the_curves_are_probabilities_whatever_the_batches(model, monkeypatch):
    times = [2, 0, 1]
    incidence = model.predict_incidence(X, times)
    assert incidence.shape == (90, 2, 3)
    assert np.all(incidence[..., 1] == 0)
    assert np.all(incidence[..., 0] >= incidence[..., 2])
    assert_allclose(model.predict_survival(X, times) + incidence.sum(axis=1), 1)
    assert_allclose(model.predict_incidence(X[:1], 1)[0, :, 0], incidence[0, :, 2])
    monkeypatch.setattr(_memory, "BATCH_VALUES", 1000)
    assert_allclose(model.predict_incidence(X, times), incidence)


def test_y_may_be_kept_in_any_way():
    days, cause = (100 * Y[:, 1]).round().astype(int), Y[:, 0].astype(int)
    frame = pd.DataFrame({"days": days, "status": cause})
    nullable, records = frame.astype("Int64"), frame.to_records(index=False)
    deltas = frame.assign(days=pd.to_timedelta(days, "D"))
    for y in (
        frame,
        nullable,
        records,
        deltas,
        pl.from_pandas(frame),
        frame.values[:, ::-1],
    ):
        assert_equal(_competing_risks.read_causes(y), (days, cause))


@pytest.mark.parametrize("scoring", [None, brier_skill_scorer])
def test_a_search_over_a_pipeline(scoring):
    scaler = StandardScaler().set_output(transform="pandas")
    grid = {"competingrisks__estimator__always_include": [["age"], None]}
    pipeline = make_pipeline(scaler, model_of("causes"))
    search = GridSearchCV(pipeline, grid, cv=2, scoring=scoring).fit(
        *study("causes", 200)
    )
    assert search.best_score_ > (0 if scoring else 0.5) + 0.05  # Above chance


def test_a_pipeline_scores_under_routing():
    pipeline = make_pipeline(CompetingRisks(quick(SURVIVAL[0]))).fit(X, Y)
    with config_context(enable_metadata_routing=True):
        assert pipeline.score(X, Y) == pipeline[-1].score(X, Y)


def test_groups_reach_each_cause():
    groups = np.arange(90) // 3
    model = model_of("causes").fit(X, Y, groups=groups)
    alone = model_of("times").fit(X, np.c_[Y[:, 0] == 2, Y[:, 1]], groups=groups)
    assert_allclose(model.predict(X)[:, 1], alone.predict(X))


def test_cohorts_reach_each_cause():
    cohorts, second = np.arange(90) % 3, np.c_[Y[:, 0] == 2, Y[:, 1]]
    model = model_of("causes").fit(X, Y, cohorts=cohorts)
    alone = model_of("times").fit(X, second, cohorts=cohorts)
    for both, own in [
        (model.for_cohort(1), alone.for_cohort(1)),
        (model.for_new_cohort(X + 0.3, Y), alone.for_new_cohort(X + 0.3, second)),
    ]:
        both = pickle.loads(pickle.dumps(both))
        assert_allclose(both.predict(X)[:, 1], own.predict(X))
        assert not np.allclose(
            both.predict_incidence(X, 1), model.predict_incidence(X, 1)
        )


def test_a_stored_fit_has_a_format(model):
    loaded = pickle.loads(pickle.dumps(model))
    assert_equal(loaded.predict_incidence(X, 1), model.predict_incidence(X, 1))
    assert_equal(loaded.feature_names_in_, X.columns)
    loaded._format_version_ += 1
    with pytest.raises(ValueError, match="Upgrade"):
        pickle.loads(pickle.dumps(loaded))


@pytest.mark.parametrize(
    ("y", "message"),
    [
        (Y[:, 0], "two columns"),
        (Y + 0.5, "whole number"),
        (pd.DataFrame({"status": "dead", "time": Y[:, 1]}), "Convert text"),
        (Y * [0, 1], "no event"),
        (Y * [1, -1], "not negative"),
    ],
)
def test_bad_input_leaves_it_unfitted(y, message):
    model = CompetingRisks()
    with pytest.raises(ValueError, match=message):
        model.fit(X, y)
    with pytest.raises(NotFittedError):
        model.predict(X)


def test_another_kind_of_estimator_is_refused():
    with pytest.raises(TypeError, match="survival model of this package"):
        CompetingRisks(Ridge()).fit(X, Y)
