"""The table's values are scikit-learn's, and its limits cover."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from scipy.special import expit, logit, softmax
from sklearn.metrics import log_loss, roc_auc_score

from sklearn_bayes_hd._scoring import _limits
from sklearn_bayes_hd.metrics import performance_table
from tests.common.estimators import logistic


def expected_values(y, proba):
    is_class = y[:, None] == np.unique(y)
    is_binary = proba.shape[1] == 2
    log_odds, labels = logit(proba)[:, int(is_binary) :], is_class[:, int(is_binary) :]
    fit = logistic(1e-12, tol=1e-10)
    slope = fit.fit(log_odds.reshape(-1, 1), labels.ravel()).coef_.item()
    brier = np.sum((is_class - proba) ** 2) / len(y) / (1 + is_binary)
    return [roc_auc_score(is_class, proba), log_loss(y, proba), brier, slope]


def cohort(rng, n_patients, n_rows=1):
    patients = np.arange(n_patients).repeat(n_rows)
    signal = 1.5 * rng.normal(size=n_patients)
    y = rng.logistic(signal) > 0
    return y[patients], expit(rng.normal(signal[patients], 0.2)), patients


@pytest.mark.parametrize("n_classes", [2, 4])
def test_the_values_are_the_usual_ones(n_classes):
    rng = np.random.default_rng(0)
    logits = rng.integers(3, size=(80, n_classes)) * 1.3
    y = np.array([*"abcd"])[rng.gumbel(logits).argmax(axis=1)]
    proba, other = softmax([2 * logits, rng.normal(logits)], axis=2)
    table = performance_table(y, proba, against=other, random_state=0)
    own, others = np.array([expected_values(y, p) for p in (proba, other)])
    assert_allclose(table["value"][:8], [*own, *(own - others)], atol=1e-5)
    ratios = np.unique_counts(y).counts / proba.sum(axis=0)
    assert_allclose(table["value"][8:].reshape(2, -1)[0], ratios[n_classes == 2 :])
    assert list(table["metric"][[0, 5]]) == ["AUC", "log loss difference"]
    alone = performance_table(y, proba, random_state=0)
    assert_allclose(alone["lower"][:4], table["lower"][:4], atol=0.01)


@pytest.mark.parametrize(("n_patients", "n_rows"), [(60, 1), (30, 3)])
@pytest.mark.slow
def test_the_limits_cover(n_patients, n_rows, monkeypatch):
    monkeypatch.setattr(_limits, "_MOST_DRAWS", 100)
    rng, n_cohorts, counts = np.random.default_rng(0), 300, 0
    y, p, _ = cohort(rng, 100_000)
    truth = [*expected_values(y, np.column_stack([1 - p, p])), y.mean() / p.mean()]
    for _ in range(n_cohorts):
        y, p, groups = cohort(rng, n_patients, n_rows)
        table = performance_table(y, p, groups=groups, random_state=rng)
        counts += (table["lower"] < truth) & (truth < table["upper"])
    least, most = stats.binom.interval(0.9999, n_cohorts, 0.9)
    assert np.all((least <= counts) & (counts <= most))


def test_three_cases_that_all_rank_first_prove_little():
    y, proba = np.arange(60) >= 57, np.linspace(0.01, 0.4, 60)
    table = performance_table(y, proba, random_state=0)
    assert_array_equal(table["value"][[0, 3]], [1, np.inf])
    assert table["lower"][0] < 0.8


def test_differences_are_paired():
    y, p, _ = cohort(np.random.default_rng(0), 100)
    table = performance_table(y, p, against=expit(0.9 * logit(p)), random_state=0)
    widths = table["upper"] - table["lower"]
    assert widths[4] == 0
    assert 0 < widths[5] < widths[1] / 4


def test_a_wrong_mean_risk_shows():
    rng = np.random.default_rng(0)
    risk = rng.normal(-2.8, 1, 2000)
    table = performance_table(rng.logistic(risk) > 0, expit(risk + 2.2), random_state=0)
    assert table["lower"][3] < 1 < table["upper"][3]
    assert table["metric"][4] == "observed / expected"
    assert table["upper"][4] < 0.3


@pytest.mark.parametrize(("n_groups", "widest"), [(4, 0.15), (10, 0.08)])
def test_a_few_arbitrary_groups_cost_little(n_groups, widest):
    y, p, rows = cohort(np.random.default_rng(0), 2000)
    table = performance_table(y, p, groups=rows % n_groups, random_state=0)
    assert 0 < table["upper"][0] - table["lower"][0] < widest


def test_text_labels_find_their_columns():
    y, p, _ = cohort(np.random.default_rng(0), 100)
    labels, frame = np.where(y, "case", "control"), pd.DataFrame({"control": 1 - p})
    expected = performance_table(y, p)["value"]
    for proba in p, frame.assign(case=p):
        table = performance_table(labels, proba, pos_label="case")
        assert_allclose(table["value"], expected)
    with pytest.raises(ValueError, match="Set pos_label"):
        performance_table(labels, p)


def test_a_probability_of_0_for_the_truth_is_named():
    with pytest.warns(UserWarning, match=r"probability of 0 at positions \[2\]"):
        performance_table([0, 0, 1, 1], [0, 0.5, 0, 1])


@pytest.mark.filterwarnings("ignore:The true class has a probability of 0")
@given(
    st.lists(st.sampled_from([0, 1e-300, 1e-9, 0.3, 0.5, 1]), min_size=2, max_size=9)
)
def test_any_probabilities_have_limits(proba):
    y = np.arange(len(proba)) % 2
    table = performance_table(y, proba, random_state=0)
    is_known = [True] * 3 + [np.ptp(proba) > 1e-200, True]
    assert_array_equal(table["lower"] <= table["value"], is_known)
    assert_array_equal(table["value"] <= table["upper"], is_known)


@pytest.mark.parametrize(
    ("y", "options", "message"),
    [
        ([1, 1, 1], {}, "Every class needs a row"),
        ([0, 1, 2], {}, "proba is of 2 classes"),
        ([0, 1], {}, "inconsistent numbers"),
        ([0, 1, 1], {"against": [0, 1, 2]}, "against must hold probabilities"),
        ([0, 1, 1], {"against": [0, 1, np.nan]}, "against contains NaN"),
        ([0, 1, 1], {"groups": [*"aaa"]}, "at least two patients"),
        ([0, 1, 1], {"level": 90}, "level must be"),
    ],
)
def test_bad_input(y, options, message):
    with pytest.raises(ValueError, match=message):
        performance_table(y, [0.2, 0.5, 0.7], **options)
