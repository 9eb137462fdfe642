"""The limits that AutoBayesClassifier gives for a row's true probability."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.special import expit, logit, ndtr, softmax
from scipy.stats import norm
from sklearn.model_selection import PredefinedSplit

from sklearn_bayes_hd import AutoBayesClassifier, AutoBayesSurvival, _memory
from sklearn_bayes_hd.datasets import make_sparse_survival
from sklearn_bayes_hd.ensemble import _stacked_model
from sklearn_bayes_hd.ensemble._intervals import error_variance, log_odds_limits

from ..common.estimators import make_data, quick

X, y = make_data(45, 40, n_classes=3)
# One fit's coverage has a standard deviation of up to 0.1: this is 0.9 less 3 SE.
LEAST_COVERAGE = 0.78


@pytest.fixture(scope="module")
def model():
    return quick(AutoBayesClassifier, members="all").fit(X, y)


@pytest.mark.parametrize("variance", [0.01, 0.5, 4])
def test_a_normal_posterior_is_recovered_from_its_influence(variance):
    residuals = np.array([-1, 0.2, 1.5])
    noise = np.array([0.5, 1, 2])
    influences = residuals * variance / (variance + noise)
    found = error_variance(influences, residuals / noise, 1 / noise, 1e-9, 4)
    assert_allclose(found, variance, rtol=1e-5)


def test_rows_that_could_detect_nothing_leave_the_prior_variance():
    assert_allclose(error_variance(np.zeros(3), np.ones(3), np.ones(3), 1e9, 4), 4)


@pytest.mark.parametrize("variance", [0.01, 0.5, 4])
def test_the_limits_are_quantiles_about_a_mean_probability(variance):
    normals = norm.ppf((np.arange(100_000) + 0.5) / 100_000)
    p = ndtr(np.array([[-1], [0.2], [1.5]]) + np.sqrt(variance) * normals)
    limits = log_odds_limits(logit(p.mean(axis=1)), np.full(3, variance), (0.05, 0.95))
    assert_allclose(expit(limits), np.quantile(p, [0.05, 0.95], axis=1).T, atol=1e-3)


def interval_score(lower, upper, truth):
    """Return the width plus 20 times the miss, which true 90% limits make least."""
    misses = np.maximum(lower - truth, 0) + np.maximum(truth - upper, 0)
    return np.mean(upper - lower + 20 * misses)


def assess(members, shape, n_relevant, n_classes):
    rng, (n_rows, n_columns) = np.random.default_rng(0), shape
    results = []
    for _ in range(6):
        rows = rng.normal(size=(n_rows + 200, n_columns))
        coef = rng.normal(0, 1.5 / np.sqrt(n_relevant), (n_relevant, n_classes))
        logits = rows[:, :n_relevant] @ coef
        labels = np.argmax(logits + rng.gumbel(size=logits.shape), axis=1)
        fit = AutoBayesClassifier(members, random_state=0)
        fit.fit(rows[:n_rows], labels[:n_rows])
        lower, upper = np.moveaxis(fit.predict_interval(rows[n_rows:]), 2, 0)
        truth = softmax(logits[n_rows:], axis=1)
        # No limits that are the same for all rows score better than these.
        constant = np.quantile(truth, [0.05, 0.95], axis=0)
        gain = interval_score(*constant, truth) - interval_score(lower, upper, truth)
        coverage = np.mean((lower <= truth) & (truth <= upper))
        results.append([coverage, np.mean(upper - lower), gain])
    return np.mean(results, axis=0)


@pytest.mark.parametrize(
    ("shape", "n_relevant", "n_classes", "most_width"),
    [
        ((150, 30), 30, 2, 0.65),
        pytest.param((300, 6), 6, 3, 0.3, marks=pytest.mark.slow),
    ],
)
def test_the_limits_hold_the_true_probability(shape, n_relevant, n_classes, most_width):
    coverage, width, gain = assess("fast", shape, n_relevant, n_classes)
    assert coverage > LEAST_COVERAGE
    assert width < most_width
    assert gain > 0


@pytest.mark.slow
def test_the_limits_hold_a_signal_too_thin_to_detect():
    assert assess("all", (60, 500), 500, 2)[0] > 0.85


def test_a_wild_row_does_not_move_the_limits_of_survival():
    rows, times = make_sparse_survival(160, 100, random_state=0)
    folds = np.arange(100) % 3

    def width(kept):
        model = AutoBayesSurvival(["ridge"], cv=PredefinedSplit(folds[kept]))
        model.set_params(random_state=0).fit(rows[kept], times[kept])
        return np.diff(model.predict_interval(rows[100:], np.median(times["time"])))

    without = width(np.arange(1, 100)).mean()
    for code in -999, 999:
        rows[0] = code
        with pytest.warns(UserWarning, match="left out"):
            assert_allclose(width(np.arange(100)).mean(), without, atol=0.02)


@pytest.mark.slow
def test_the_sparse_member_narrows_the_limits_of_a_sparse_signal():
    coverage, width, _ = assess("all", (150, 100), 3, 2)
    assert coverage > LEAST_COVERAGE
    assert width < assess("fast", (150, 100), 3, 2)[1]


@pytest.mark.filterwarnings("ignore:.*(new rows|stray value)")
def test_the_limits_are_nested_and_hold_the_prediction(model):
    rows = np.vstack([X, 1e6 * X[:3], np.full((1, 40), np.nan)])
    narrow, wide = (model.predict_interval(rows, level) for level in (0.01, 0.99))
    proba = model.predict_proba(rows)
    ordered = [wide[..., 0], narrow[..., 0], proba, narrow[..., 1], wide[..., 1]]
    assert np.all(np.diff(ordered, axis=0) >= 0)
    assert np.diff(wide).mean() > 2 * np.diff(narrow).mean()


def test_a_rows_limits_do_not_depend_on_the_others(model, monkeypatch):
    at_once = model.predict_interval(X)
    assert_allclose(model.predict_interval(X[7:8]), at_once[7:8], atol=1e-12)
    monkeypatch.setattr(_stacked_model, "_PREDICTED_ROWS", 20)
    monkeypatch.setattr(_memory, "CACHED_VALUES", 5000)
    assert_allclose(model.predict_interval(sparse.csc_array(X)), at_once, atol=1e-9)


def test_a_class_prior_moves_the_limits_with_the_prediction():
    rows, labels = make_data(200, 3)
    plain, rare = (
        quick(AutoBayesClassifier, class_prior=prior).fit(rows, labels)
        for prior in (None, [0.99, 0.01])
    )
    rows = rows / 10
    limits = rare.predict_interval(rows)
    assert_allclose(limits[:, 0], 1 - limits[:, 1, ::-1], atol=1e-12)
    shifts = logit(limits[:, 1]) - logit(plain.predict_interval(rows)[:, 1])
    moved = rare.decision_function(rows) - plain.decision_function(rows)
    assert_allclose(shifts, np.c_[moved, moved], atol=1e-9)
    # Each draw of the weights moves by exactly this, and their mean nearly so.
    assert_allclose(moved.mean(), logit(0.01), atol=0.05)
