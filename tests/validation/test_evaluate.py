"""A fitted model's figures are the usual ones, and their limits cover."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import optimize, sparse, stats
from sklearn import metrics
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC

from sklearn_bayes_hd import AutoBayesClassifier
from sklearn_bayes_hd._outcomes import count_pairs
from sklearn_bayes_hd._scoring import ObservedTimes, _limits, aalen_johansen, cox_slope
from sklearn_bayes_hd.validation import evaluate

from .data import OPTIONS, model_of, study, values_of


def fitted(kind):
    return model_of(kind).fit(*study(kind, seed=1))


def test_the_figures_at_a_threshold():
    (X, y), model = study("classes"), fitted("classes")
    report = evaluate(model, X, y, thresholds=0.3, pos_label="healthy")
    risk, is_case = model.predict_proba(X)[:, 0], y == "healthy"
    tn, fp, fn, tp = metrics.confusion_matrix(is_case, risk >= 0.3).ravel()
    shares = [tp / (tp + fn), tn / (tn + fp), tp / (tp + fp), tn / (tn + fn)]
    expected = [is_case.sum() / risk.sum(), *shares, (tp - fp * 3 / 7) / len(y)]
    assert_allclose(report.table["value"][4:], expected)
    assert_allclose(report.predictions, model.predict_proba(X))


def test_the_figures_of_numbers():
    (X, y), model = study("numbers"), fitted("numbers")
    p = model.predict(X)
    errors = [metrics.r2_score(y, p), metrics.root_mean_squared_error(y, p)]
    expected = [*errors, stats.linregress(p, y).slope, np.mean(y - p)]
    assert_allclose(evaluate(model, X, y).table["value"], expected)


def test_without_censoring_a_horizon_makes_two_classes():
    (X, y), model = study("causes"), fitted("causes")
    X, y = X[y[:, 0] > 0], y[y[:, 0] > 0]
    is_case = (y[:, 0] == 2) & (y[:, 1] <= 1)
    risk = model.predict_incidence(X, 1)[:, 1, 0]
    expected = [metrics.roc_auc_score(is_case, risk), metrics.r2_score(is_case, risk)]
    values = evaluate(model, X, y, times=1, pos_label=2).table["value"]
    assert_allclose(values[2:], [*expected, is_case.sum() / risk.sum()])


def test_the_concordance_is_the_score():
    (X, y), model = study("times"), fitted("times")
    assert_allclose(values_of(evaluate(model, X, y))["concordance"], model.score(X, y))


@given(st.lists(st.tuples(*[st.integers(0, 3)] * 2, st.booleans()), min_size=1))
def test_pairs_are_counted_as_by_a_table(rows):
    time, risks, event = map(np.array, zip(*rows, strict=True))
    is_later = (time[:, None] < time) | ((time[:, None] == time) & ~event)
    pairs = event[:, None] & is_later & (risks[:, None] > risks)
    weights = 1.0 + np.arange(len(time))
    counts = count_pairs(time, event, risks, weights)
    assert_allclose(counts, (pairs | pairs.T) @ weights)


def test_the_slope_maximizes_efrons_likelihood():
    X, y = study("times")
    x, event, time = X["a"].to_numpy(), y[:, 0] > 0, y[:, 1]

    def loss(slope):
        ratios, total = np.exp(slope * x), -slope * x[event].sum()
        for t in np.unique(time[event]):
            tied = ratios[event & (time == t)]
            gone = np.arange(len(tied)) * tied.mean()
            total += np.log(ratios[time >= t].sum() - gone).sum()
        return total

    expected = optimize.minimize_scalar(loss).x
    assert_allclose(cox_slope(time, event, x)[0], expected, rtol=1e-5)


def test_the_observed_incidence_is_aalen_johansens():
    cause, time = study("causes")[1].T
    times, shares = aalen_johansen(ObservedTimes(time, cause == 1, cause > 0))
    free, total = 1.0, 0.0
    for t in np.unique(time):
        total += free * np.mean(((time == t) & (cause == 1))[time >= t])
        free *= 1 - np.mean(((time == t) & (cause > 0))[time >= t])
        assert_allclose(shares[times <= t][-1], total)


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["classes", "numbers", "times"])
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_the_limits_cover(kind, monkeypatch):
    monkeypatch.setattr(_limits, "_MOST_DRAWS", 100)
    (X, y), model, counts = study(kind, 24_000), fitted(kind), 0
    options = OPTIONS[kind] | {"level": 0.9, "random_state": 0}
    truth = evaluate(model, X, y, **options).table["value"]
    for rows in np.split(np.arange(len(y)), 200):
        twice = rows.repeat(2)
        table = evaluate(model, X.iloc[twice], y[twice], groups=twice, **options).table
        counts += (table["lower"] < truth) & (truth < table["upper"])
    least, most = stats.binom.interval(0.9999, 200, 0.9)
    assert np.all((least <= counts) & (counts <= most))


def test_patients_are_compared_only_within_a_cohort():
    rng, cohorts = np.random.default_rng(0), np.arange(600) % 4
    X = rng.normal(2 * cohorts - 3, 0.5)[:, None]
    y = rng.random(600) < 0.2 * (1 + cohorts)
    model = LogisticRegression().fit(X, y)
    assert evaluate(model, X, y, random_state=0).table["lower"][0] > 0.65
    report = evaluate(model, X, y, cohorts=cohorts, random_state=0)
    assert report.table["lower"][0] < 0.5 < report.table["upper"][0]
    aucs = pd.DataFrame(report.by_cohort).query("metric == 'AUC'")
    each = [metrics.roc_auc_score(y[cohorts == k], X[cohorts == k]) for k in range(4)]
    assert_allclose(aucs["value"], each)
    assert_allclose(report.table["value"][0], np.mean(each))


def test_the_limits_allow_for_the_spread_of_cohorts():
    (X, y), cohorts = study("numbers", 400), np.arange(400) % 4
    report = evaluate(fitted("numbers"), X, y + 3 * cohorts, cohorts=cohorts)
    errors = report.by_cohort["value"][3::4]
    expected = stats.ttest_1samp(errors, 0).confidence_interval(0.95)
    assert_allclose([report.table[k][3] for k in ("lower", "upper")], expected)


@pytest.mark.parametrize("kind", OPTIONS)
def test_cohorts_too_small_to_judge_do_no_harm(kind):
    (X, y), cohorts = study(kind), np.append([0, 1, 1], 2 + np.arange(87) % 3)
    report = evaluate(fitted(kind), X, y, cohorts=cohorts, **OPTIONS[kind])
    assert np.isfinite([report.table[k] for k in ("value", "lower", "upper")]).all()
    assert np.isnan(report.by_cohort["value"][0])


@pytest.mark.parametrize(
    "convert",
    [pd.DataFrame, np.array, sparse.coo_array, pl.from_pandas, pa.Table.from_pandas],
)
def test_covariates_are_the_model_without_its_other_features(convert):
    X, y = study("classes")
    model = AutoBayesClassifier(["ridge"], always_include=[0], cv=2, random_state=0)
    report = evaluate(model.fit(convert(X), y), convert(X), y, against="covariates")
    values = values_of(report)
    alone = values["AUC"] - values["AUC difference"]
    assert_allclose(alone, metrics.roc_auc_score(y, X["age"]))


def test_y_in_another_order_warns():
    X, y = study("numbers")
    with pytest.warns(UserWarning, match="same index in different orders"):
        evaluate(fitted("numbers"), X, pd.Series(y)[::-1])


@pytest.mark.parametrize(
    ("kind", "options", "message"),
    [
        ("classes", {"against": "genes"}, "against must be an estimator"),
        ("classes", {"against": "covariates"}, "needs a model with always_include"),
        ("classes", {"pos_label": "sick"}, "pos_label must be one of"),
        ("classes", {"thresholds": 20}, "Each of thresholds"),
        ("classes", {"times": 5}, "only for a survival model"),
        ("classes", {"y": ["ill", "well"] * 45}, r"y holds \['well'\]"),
        ("numbers", {"thresholds": 0.2}, "only for a classifier"),
        ("numbers", {"cohorts": [1, 2]}, "cohorts must hold a value for each"),
        ("numbers", {"y": [1.0, 2.0]}, "inconsistent numbers"),
        (
            "times",
            {"y": [(k % 2 == 0, k) for k in range(90)], "times": 99},
            "ends at 89",
        ),
        ("causes", {}, "Set pos_label"),
        ("causes", {"pos_label": 3}, "no event of the cause"),
    ],
)
def test_bad_input(kind, options, message):
    X, y = study(kind)
    with pytest.raises(ValueError, match=message):
        evaluate(fitted(kind), X, **{"y": y} | options)


def test_a_classifier_needs_probabilities():
    X, y = study("classes")
    with pytest.raises(TypeError, match="CalibratedClassifierCV"):
        evaluate(LinearSVC().fit(X, y), X, y)


def test_cohorts_are_read_as_fit_reads_them():
    (X, y), model = study("times"), fitted("times")
    names = np.resize(["Oslo", "Lyon", "Turin"], len(y))
    with pytest.raises(ValueError, match="empty name"):
        evaluate(model, X, y, cohorts=np.where(names == "Turin", " ", names))
    with pytest.warns(UserWarning, match="both 'Oslo' and 'oslo'"):
        evaluate(model, X, y, cohorts=np.where(names == "Turin", "oslo", names))
