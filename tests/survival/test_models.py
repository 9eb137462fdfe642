"""What users of the two survival models rely on."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse, stats
from sklearn.model_selection import GridSearchCV, StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from sklearn_bayes_hd import AutoBayesSurvival, PanelSurvival, VotingGibbsSurvival
from sklearn_bayes_hd.datasets import make_sparse_survival
from sklearn_bayes_hd.metrics import brier_skill, brier_skill_scorer, concordance_index

from ..common.estimators import SURVIVAL, quick, short_chains

either_model = pytest.mark.parametrize("Model", SURVIVAL)
TIMES = np.array([0.3, 0.6, 1.0])
X, Y, TRUTH = make_sparse_survival(500, 100, return_params=True, random_state=0)
CURVES = np.exp(-np.outer(np.exp(X @ TRUTH.coef + TRUTH.intercept), TIMES**1.5))


def kaplan_meier(y):
    times = stats.CensoredData.right_censored(y["time"], ~y["event"])
    curve = stats.ecdf(times).sf
    return curve.quantiles, curve.probabilities


def test_the_generator_has_the_stated_hazard_and_censoring():
    X, y, truth = make_sparse_survival(
        4000, 3, signal_scale=2, censored_share=0, return_params=True, random_state=0
    )
    scores = X @ truth.coef + truth.intercept
    assert_allclose(scores.std(), 2)
    assert stats.kstest(np.exp(scores) * y["time"] ** 1.5, "expon").pvalue > 1e-4
    events = make_sparse_survival(4000, 3, censored_share=0.7, random_state=0)[1][
        "event"
    ]
    assert stats.binomtest(events.sum(), 4000, 0.3).pvalue > 1e-4


@pytest.mark.parametrize("Model", [VotingGibbsSurvival, AutoBayesSurvival])
def test_defaults_find_the_curves_and_their_features(Model):
    model = Model(random_state=0).fit(X[:200], Y[:200])
    assert_array_equal(
        np.sort(model.feature_importances_.argsort()[-3:]), TRUTH.support
    )
    survival = model.predict_survival(X[200:], TIMES)
    assert np.abs(survival - CURVES[200:]).mean() < 0.06
    lower, upper = np.moveaxis(model.predict_interval(X[200:], TIMES), 2, 0)
    assert np.all(lower < upper)
    assert np.mean((lower < CURVES[200:]) & (CURVES[200:] < upper)) > 0.75
    assert np.mean(upper - lower) < 0.3
    assert abs(model.predict(X[:200].mean(axis=0, keepdims=True))[0]) < 0.05


@pytest.mark.slow
def test_limits_cover_where_the_prior_holds():
    rng, covered = np.random.default_rng(0), []
    for _ in range(150):
        X = rng.normal(size=(110, 6))
        scores = X @ (rng.normal(0, 0.6, 6) * (rng.random(6) < 0.5))
        time, end = rng.exponential(np.exp(-scores)), rng.uniform(0, 4, 110)
        model = VotingGibbsSurvival(
            subset_prior="bernoulli", coef_scale=0.6, n_draws=200
        )
        model.set_params(random_state=0).fit(
            X[:100], np.c_[time < end, np.minimum(time, end)][:100]
        )
        lower, upper = np.moveaxis(model.predict_interval(X[100:], TIMES), 2, 0)
        truth = np.exp(-np.outer(np.exp(scores[100:]), TIMES))
        covered.append(np.mean((lower < truth) & (truth < upper)))
    assert abs(np.mean(covered) - 0.9) < 4 * stats.sem(covered) < 0.06


@pytest.mark.parametrize("step", [0.001, 0.7], ids=["days", "years"])
@either_model
@pytest.mark.slow
def test_noise_gives_the_kaplan_meier_curve(Model, step):
    X, y = make_sparse_survival(300, 1000, n_informative=0, random_state=0)
    y["time"] = np.ceil(y["time"] / step)
    model = Model(random_state=0).fit(X[:100], y[:100])
    times, curve = kaplan_meier(y[:100])
    assert np.abs(model.predict_survival(X[100:], times) - curve).mean() < 0.04
    mean_curve = model.predict_survival(X[100:], times[curve > 0.2]).mean(axis=0)
    assert_allclose(mean_curve, curve[curve > 0.2], atol=0.02)


@short_chains
@either_model
def test_functions_arrays_and_times_agree(Model):
    model = quick(Model).fit(X[:60, :9], Y[:60])
    assert_array_equal(model.unique_times_, np.unique(Y["time"][:60]))
    table = model.predict_survival_function(X[:3, :9], return_array=True)
    assert_allclose(table, model.predict_survival(X[:3, :9], model.unique_times_))
    functions = model.predict_survival_function(X[:3, :9])
    assert_array_equal([f.y for f in functions], table)
    assert_allclose(
        [f(TIMES) for f in functions], model.predict_survival(X[:3, :9], TIMES)
    )
    assert np.ndim(functions[0](0.5)) == 0


@short_chains
@either_model
def test_searches_pipelines_and_scorers(Model):
    few, y = X[:120, [*TRUTH.support, 0]], Y[:120]
    # A panel must have room for the three causes.
    room = {"n_features": 3} if Model is PanelSurvival else {}
    model = make_pipeline(StandardScaler(), quick(Model, **room))
    assert cross_val_score(model, few, y, cv=2).min() > 0.65
    grid = {f"{model.steps[-1][0]}__always_include": [None, [0]]}
    folds = [*StratifiedKFold(2).split(few, y["event"])]
    search = GridSearchCV(model, grid, scoring=brier_skill_scorer, cv=folds).fit(few, y)
    assert search.best_score_ > 0.1
    assert np.isfinite(brier_skill_scorer(search, few[~y["event"]], y[~y["event"]]))


@short_chains
@either_model
def test_the_scorer_is_the_skill_against_the_training_curve(Model):
    train, test = Y[:60], Y[60:120]
    model = quick(Model).fit(X[:60], train)
    horizons = np.quantile(train["time"][train["event"]], np.arange(2, 9) / 10)
    times, curve = kaplan_meier(train)
    reference = curve[np.searchsorted(times, horizons, side="right") - 1]
    survival = model.predict_survival(X[60:120], horizons)
    expected = brier_skill(test, survival, horizons, reference=reference)
    assert_allclose(brier_skill_scorer(model, X[60:120], test), expected)


@either_model
@pytest.mark.slow
def test_named_covariates_beside_sparse_columns_with_gaps(Model):
    rng = np.random.default_rng(0)
    noise = rng.normal(size=(500, 500)) * (rng.random((500, 500)) < 0.1)
    both = np.hstack([X[:, TRUTH.support], noise])
    both[rng.random(both.shape) < 0.02] = np.nan
    both = sparse.csr_array(both)
    model = Model(always_include=[0, 1, 2], random_state=0).fit(both[:150], Y[:150])
    best = concordance_index(Y[150:], X[150:] @ TRUTH.coef)
    assert model.score(both[150:], Y[150:]) > best - 0.025


@pytest.mark.slow
def test_the_pool_reports_its_held_out_risks_and_blocks():
    frame = pd.DataFrame(X[:200]).add_prefix("gene")
    first, *others = frame.columns[TRUTH.support]
    model = AutoBayesSurvival("fast", always_include=[first], blocks={"few": others})
    model.set_params(random_state=0).fit(frame, Y[:200])
    alone, both = (
        concordance_index(Y[:200], r)
        for r in (model.covariate_cv_risk_, model.cv_risk_)
    )
    assert 0.55 < alone < both - 0.05
    assert model.block_weights_["few"] > 0.5


@either_model
@pytest.mark.slow
def test_a_patients_rows_do_not_turn_noise_into_risks(Model):
    rng = np.random.default_rng(0)
    X, y = make_sparse_survival(140, 500, n_informative=0, random_state=0)
    patient = np.repeat(np.arange(40), 3)
    rows = X[patient] + 0.65 * rng.normal(size=(120, 500))
    model = Model(random_state=0).fit(rows, y[patient], groups=patient)
    assert model.predict(X[40:]).std() < 0.3


@pytest.mark.slow
def test_weights_of_the_score_are_repeated_rows():
    model, weights = VotingGibbsSurvival(random_state=0).fit(X, Y), np.arange(500) % 3
    rows = np.repeat(np.arange(500), weights)
    assert_allclose(model.score(X, Y, weights), model.score(X[rows], Y[rows]))


def test_findings_are_log_hazard_ratios():
    model = VotingGibbsSurvival(random_state=0).fit(X, Y)
    table = pd.DataFrame(model.summary(3, level=0.999)).sort_values("feature")
    true = TRUTH.coef[[int(name[1:]) for name in table["feature"]]]
    assert np.all((table["lower"] < true) & (true < table["upper"]))
    assert {found["features"][0] for found in model.credible_sets(X)} == {
        *TRUTH.support
    }
    assert_allclose(model.predict(X), X @ model.coef_ + model.intercept_, atol=1e-9)
    with pytest.raises(ValueError, match="partial likelihood"):
        model.to_arviz(X, Y)
