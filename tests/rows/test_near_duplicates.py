"""Patients that nobody announced."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

from sklearn_bayes_hd._outcomes import Numbers
from sklearn_bayes_hd._rows import Rows, _near_duplicates, near_duplicates_of


def patients(n_patients, n_each, correlation, n_columns=1500, n_factors=0):
    rng = np.random.default_rng(0)
    own = rng.normal(size=(n_patients, n_columns))
    own += rng.normal(size=(n_patients, n_factors)) @ own[:n_factors] * 2
    noise = rng.normal(size=(n_patients * n_each, n_columns))
    X = np.sqrt(correlation) * own.repeat(n_each, 0) + np.sqrt(1 - correlation) * noise
    return X, np.arange(n_patients).repeat(n_each)


def found(X):
    return near_duplicates_of(Rows(X, Numbers(np.zeros(X.shape[0]))))


@pytest.mark.parametrize(
    "design",
    [(40, 3, 0.7, 200), (40, 3, 0.35), (10, 12, 0.6), (60, 2, 0.5, 1500, 3)],
    ids=["few columns", "weak", "many rows each", "strong factors"],
)
def test_patients_are_found(design):
    X, truth = patients(*design)
    assert_array_equal(found(X), truth)


@pytest.mark.parametrize("n_columns", [3, 100, 5000])
def test_independent_rows_have_none(n_columns):
    X, _ = patients(100, 1, 0, n_columns)
    assert_array_equal(found(X), np.arange(100))


def test_sparse_rows_with_gaps_and_odd_units():
    X, truth = patients(40, 2, 0.9, 30_000)
    X = np.where(X > 2, X, 0) * np.logspace(-9, 9, 30_000)
    X[::3, ::50] = np.nan
    assert_array_equal(found(sparse.csc_array(X)), truth)


def test_many_rows_are_compared_only_if_a_sample_has_twins(monkeypatch):
    monkeypatch.setattr(_near_duplicates, "_MANY_ROWS", 100)
    X, truth = patients(150, 2, 0.9, 200)
    assert_array_equal(found(X), truth)
    X[2:] = np.random.default_rng(1).normal(size=(298, 200))
    assert_array_equal(found(X), np.arange(300))
