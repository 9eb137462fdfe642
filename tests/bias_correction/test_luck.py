"""The formula for luck, which stands alone where features were dropped before `fit`."""

from itertools import combinations

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from sklearn_bayes_hd import BiasCorrectedGaussianNB, BiasCorrectedNaiveBayes
from sklearn_bayes_hd.bias_correction._shared._luck import (
    _hypergeometric_law,
    _permuted_scores,
)
from tests.bias_correction.test_prevalidation import excess_loss, noise

BINARY, GAUSSIAN = BiasCorrectedNaiveBayes, BiasCorrectedGaussianNB


@pytest.mark.parametrize(
    ("Model", "law", "sizes"),
    [
        (BINARY, "normal", (30, 30)),
        (BINARY, "counts", (54, 6)),
        (GAUSSIAN, "lognormal", (48, 6, 6)),
        (GAUSSIAN, "counts", (54, 6)),
    ],
)
def test_noise_that_misleads_the_model_gives_the_class_frequencies(Model, law, sizes):
    assert excess_loss(Model(n_discarded=1), law, sizes) < 0.05
    assert excess_loss(Model(n_discarded=1, temperature=1), law, sizes) > 0.05


@pytest.mark.parametrize("Model", [BINARY, GAUSSIAN])
def test_strong_markers_are_not_taken_for_luck(Model):
    X, y = noise("normal", 100), np.arange(100) % 2
    X[:, :3] += 3 * y[:, None]
    assert Model(3, n_discarded=1).fit(X, y).temperature_ < 1.3


def test_signal_that_shows_only_in_ties_survives():
    # Hundreds of noise columns reach the best score that a median split can have.
    X, y = noise("normal", 60), np.arange(60) < 6
    X[y, :200] += 3
    fit = BINARY(n_discarded=1).fit(X, y)
    assert np.ptp(fit.scores_[fit.get_support()]) == 0
    assert fit.temperature_ < 2


@pytest.mark.parametrize("Model", [BINARY, GAUSSIAN])
def test_it_needs_only_the_number_of_discards(Model):
    X, y = noise("counts", 60), np.arange(60) < 6
    X = X[:, X.any(axis=0)]
    fit = Model(n_discarded=1).fit(X, y)
    assert fit.temperature_ > 2
    best = fit.scores_ > 0.9 * fit.gamma_
    other = Model(n_discarded=1 + np.sum(~best)).fit(X[:, best], y)
    assert_allclose(other.temperature_, fit.temperature_, rtol=1e-6)


def scores_of_all_labellings(X, n_positive):
    rows = np.arange(len(X))
    labels = np.array([np.isin(rows, c) for c in combinations(rows, n_positive)])
    return (stats.zscore(labels, axis=1) @ stats.zscore(X) / len(X)).ravel() ** 2


def test_hypergeometric_law_is_that_of_all_labellings():
    totals = np.array([1, 3, 3, 6, 9, 11])
    exact = scores_of_all_labellings(np.arange(12)[:, None] < totals, 4)
    scores, tail = _hypergeometric_law(totals, np.array([8, 4]))
    last_of_its_value = np.diff(scores, append=-1) < -1e-9
    expected = np.mean(exact > scores[:, None] - 1e-9, axis=1)
    assert_allclose(tail[last_of_its_value], expected[last_of_its_value])


def test_permuted_scores_follow_the_law_of_all_labellings():
    X = np.random.default_rng(0).lognormal(size=(12, 1))
    exact = scores_of_all_labellings(X, 4)
    draws = _permuted_scores(X, np.array([8, 4]), 20_000).ravel()
    assert stats.ks_2samp(draws.round(9), exact.round(9)).statistic < 2 / 20_000**0.5
