import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.calibration import calibration_curve

from sklearn_bayes_hd.metrics import (
    calibration_table,
    expected_error_rate,
    voting_error,
)
from tests.monte_carlo import assert_unbiased


def test_expected_error_rate():
    assert_allclose(expected_error_rate([[0.2, 0.3, 0.5], [0.9, 0.1, 0]]), 0.3)
    assert_allclose(expected_error_rate([0.2, 0.6]), 0.3)


@pytest.mark.parametrize("n_votes", [1, 2, 3, 8, 51])
def test_voting_error_matches_simulated_votes(n_votes):
    rng = np.random.default_rng(0)
    proba = np.array([0, 0.1, 0.4, 0.5, 0.7])
    shape = (100_000, proba.size)
    tie_break = rng.uniform(-0.1, 0.1, shape)
    verdicts = rng.binomial(n_votes, proba, shape) + tie_break > n_votes / 2
    errors = verdicts != (rng.random(shape) < proba)
    assert_unbiased(errors.mean(axis=1), voting_error(proba, n_votes), max_error=1e-3)


@given(n_votes=st.integers(1, 10_000))
def test_voting_error_obeys_the_bound_of_ng_and_jordan(n_votes):
    # The excess is largest about 1 / sqrt(n_votes) away from even odds.
    for proba in 0.5 + np.linspace(0, 0.5, 11) / np.sqrt(n_votes):
        excess = voting_error([proba], n_votes) - expected_error_rate([proba])
        assert -1e-15 <= excess <= 1 / np.sqrt(np.e * n_votes)


def test_calibration_table_agrees_with_scikit_learn():
    rng = np.random.default_rng(0)
    proba = np.append(rng.uniform(0, 0.6, 200), [0, 0.25, 0.5, 1])
    y = np.where(rng.random(proba.size) < proba, "yes", "no")
    actual, predicted = calibration_curve(
        y, proba, pos_label="yes", n_bins=8, strategy="uniform"
    )
    for y_proba in (proba, np.column_stack([1 - proba, proba])):
        table = calibration_table(y, y_proba, n_bins=8)
        filled = table["count"] > 0
        assert_array_equal(filled, [1, 1, 1, 1, 1, 0, 0, 1])
        assert table["count"].sum() == proba.size
        assert_allclose(table["actual"][filled], actual)
        assert_allclose(table["predicted"][filled], predicted)
        assert np.isnan(table["actual"][~filled]).all()
        assert_allclose(table["upper"] - table["lower"], 1 / 8)


@pytest.mark.parametrize(
    ("y", "y_proba", "pos_label", "predicted", "actual"),
    [
        (["a", "b", "c"], [[0.5, 0.2, 0.3]] * 3, "b", 0.2, 1 / 3),
        ([0, 0, 1], [[0.7, 0.3]] * 3, 0, 0.7, 2 / 3),
        ([0, 0, 1], [0.7] * 3, 0, 0.7, 2 / 3),
        ([0, 0], [[0.7, 0.3]] * 2, None, 0.3, 0),
        ([True, True], [0.3] * 2, None, 0.3, 1),
        (["a", "a"], [0.3] * 2, "b", 0.3, 0),
        (np.array([0, 0, 1], dtype=object), [0.3] * 3, None, 0.3, 1 / 3),
    ],
)
def test_calibration_table_finds_the_class(y, y_proba, pos_label, predicted, actual):
    table = calibration_table(y, y_proba, n_bins=1, pos_label=pos_label)
    assert_allclose([*table["predicted"], *table["actual"]], [predicted, actual])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: expected_error_rate([1.2]), "between 0 and 1"),
        (lambda: expected_error_rate([np.nan]), "NaN"),
        (lambda: expected_error_rate([[0.2, 0.2]]), "sum to 1"),
        (lambda: expected_error_rate([[1.0]]), "one-dimensional"),
        (lambda: voting_error([0.5], 0), "n_votes"),
        (lambda: voting_error(np.eye(3), 1), "two classes"),
        (lambda: calibration_table([0, 1], [0.5]), "inconsistent"),
        (lambda: calibration_table(["a", None], [0.5] * 2), "missing value"),
        (lambda: calibration_table(["a", np.nan], [0.5] * 2), "missing value"),
        (lambda: calibration_table([0, 1], [0.5] * 2, n_bins=0), "n_bins"),
        (lambda: calibration_table([0, 1], [0.5] * 2, pos_label=2), "pos_label"),
        (lambda: calibration_table([0, 1, 2], np.eye(3)), "Set pos_label"),
        (lambda: calibration_table([0, 1, 1], np.eye(3)), "3 columns"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ValueError, match=message):
        call()
