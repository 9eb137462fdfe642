"""The part of the automatic temperature that checks the model against permutations."""

from itertools import combinations

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse, stats
from sklearn.calibration import CalibratedClassifierCV
from sklearn.metrics import log_loss

from sklearn_bayes_hd import BiasCorrectedGaussianNB, BiasCorrectedNaiveBayes
from sklearn_bayes_hd.bias_correction.shared._luck import (
    _hypergeometric_law,
    _permuted_scores,
)
from sklearn_bayes_hd.datasets import make_naive_bayes

BINARY, GAUSSIAN = BiasCorrectedNaiveBayes, BiasCorrectedGaussianNB
LAWS = {
    "normal": lambda rng, shape: rng.normal(size=shape),
    "lognormal": lambda rng, shape: rng.lognormal(size=shape),
    "counts": lambda rng, shape: rng.poisson(0.1, shape),
    "rare": lambda rng, shape: rng.random(shape) < 0.02,
    "coins": lambda rng, shape: rng.random(shape) < 0.5,
}


def noise(law, n_rows, seed=0):
    return LAWS[law](np.random.default_rng(seed), (n_rows, 10_000))


def excess_loss(model, law, sizes):
    """Return the log loss on noise less that of the class frequencies, over seeds."""
    y = np.repeat(np.arange(len(sizes)), sizes)
    losses = []
    for seed in range(4):
        X = noise(law, y.size + 100, seed)
        proba = model.fit(X[: y.size], y).predict_proba(X[y.size :])
        losses.append(stats.entropy([sizes], proba, axis=1).mean())
    return np.mean(losses)


@pytest.mark.parametrize(
    ("Model", "law", "sizes"),
    [
        (BINARY, "normal", (20, 20)),
        (BINARY, "normal", (30, 30)),
        (BINARY, "rare", (54, 6)),
        (BINARY, "counts", (54, 6)),
        (GAUSSIAN, "lognormal", (54, 6)),
        (GAUSSIAN, "lognormal", (48, 6, 6)),
        (GAUSSIAN, "counts", (54, 6)),
        (GAUSSIAN, "rare", (180, 20)),
    ],
)
def test_noise_that_misleads_the_model_gives_the_class_frequencies(Model, law, sizes):
    assert excess_loss(Model(), law, sizes) < 0.05
    assert excess_loss(Model(temperature=1), law, sizes) > 0.05


@pytest.mark.parametrize(
    ("Model", "law", "sizes"),
    [
        (BINARY, "normal", (10, 10)),
        (BINARY, "coins", (10, 10)),
        (GAUSSIAN, "coins", (10, 10)),
        (GAUSSIAN, "rare", (54, 6)),
    ],
)
def test_noise_at_the_limits_that_the_manual_states(Model, law, sizes):
    plain = excess_loss(Model(temperature=1), law, sizes)
    assert excess_loss(Model(), law, sizes) < plain / 4
    assert excess_loss(CalibratedClassifierCV(Model()), law, sizes) < 0.1


@pytest.mark.parametrize("Model", [BINARY, GAUSSIAN])
@pytest.mark.parametrize("k", [3, 100])
def test_three_strong_markers_survive(Model, k):
    X, y = noise("normal", 400), np.arange(400) % 2
    X[:, :3] += 3 * y[:, None]
    tempered, plain = (
        log_loss(y[100:], model.fit(X[:100], y[:100]).predict_proba(X[100:]))
        for model in (Model(k), Model(k, temperature=1))
    )
    assert tempered < min(plain + 0.03, 0.65)


def test_signal_that_shows_only_in_ties_survives():
    # Hundreds of noise columns reach the best score that a median split can have.
    X, y = noise("normal", 60), np.arange(60) < 6
    X[y, :200] += 3
    fit = BINARY().fit(X, y)
    assert np.ptp(fit.scores_[fit.get_support()]) == 0
    assert fit.temperature_ < 2


@pytest.mark.parametrize("k", [10, 100, 1000])
def test_data_from_the_model_are_hardly_tempered(k):
    data = (make_naive_bayes(200, 10_000, alpha=300, random_state=s) for s in range(5))
    assert np.median([BINARY(k).fit(X, y).temperature_ for X, y in data]) < 1.3


@pytest.mark.parametrize("Model", [BINARY, GAUSSIAN])
def test_temperature_does_not_depend_on_how_the_data_are_given(Model):
    X, y = noise("counts", 60), np.arange(60) < 6
    X = X[:, X.any(axis=0)]
    fit = Model().fit(X, y)
    assert fit.temperature_ > 2

    rows = np.random.default_rng(0).permutation(60)
    best = fit.scores_ > 0.9 * fit.gamma_
    for other in (
        Model().fit(X[rows], y[rows]),
        Model().fit(X, ~y),
        Model().fit(sparse.csr_array(X), y),
        Model().fit(3 * X + 7, y),
        Model(n_discarded=np.sum(~best)).fit(X[:, best], y),
    ):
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
