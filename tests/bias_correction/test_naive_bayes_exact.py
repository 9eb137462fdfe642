"""Both naive Bayes classifiers against brute-force integration."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from sklearn_bayes_hd import BiasCorrectedGaussianNB, BiasCorrectedNaiveBayes
from sklearn_bayes_hd.datasets import make_naive_bayes
from tests.reference import naive_bayes as reference

TOLERANCE = 1e-5
SCREENS = [
    {"k": 1},
    {"k": 7},
    {"k": 60},
    {"k": 60, "n_discarded": 500},
    {"k": 7, "n_discarded": 1_000_000},
    {"gamma": 0.4},
    {"gamma": 0.01, "n_discarded": 40},
    {"k": 1, "correct_bias": False},
    {"k": 20, "correct_bias": False},
]


def binary_data(sizes, alpha, n_features=60):
    X, y = make_naive_bayes(200, n_features, alpha=alpha, random_state=0)
    train = np.concatenate([np.flatnonzero(y == c)[: sizes[c]] for c in (0, 1)])
    X_new = np.vstack([X[-6:], np.zeros(n_features), np.ones(n_features)])
    return X[train], y[train], X_new


def gaussian_data(sizes, g, n_features=60):
    rng = np.random.default_rng(0)
    y = np.repeat(np.arange(len(sizes)), sizes)
    effects = rng.normal(size=(n_features, len(sizes))) * np.sqrt(g / np.array(sizes))
    X = effects.T[np.append(y, [0, 1])] + rng.normal(size=(len(y) + 2, n_features))
    X = X * rng.uniform(0.1, 10, n_features) + 3
    # Halfway between two classes, where a probability is the most sensitive.
    return X[:-2], y, np.vstack([X[-1], X[-2:].mean(axis=0)])


def assert_matches_binary(X, y, X_new, **params):
    params = {"temperature": 1, **params}
    fit = BiasCorrectedNaiveBayes(**params).fit(X, y)
    proba, masses, temperature = reference.binary(X, y, X_new, **params)
    assert_allclose(fit.predict_proba(X_new), proba, atol=TOLERANCE)
    assert_allclose(fit.temperature_, temperature, rtol=TOLERANCE)
    assert_allclose(
        fit.alpha_posterior_ @ (1 / (1 + fit.alpha_grid_)),
        masses @ (1 / (1 + np.exp(reference.LOG_ALPHA))),
        rtol=1e-4,
    )
    return fit


def assert_matches_gaussian(X, y, X_new, **params):
    params = {"temperature": 1, **params}
    fit = BiasCorrectedGaussianNB(**params).fit(X, y)
    proba, masses, temperature = reference.gaussian(X, y, X_new, **params)
    assert_allclose(fit.predict_proba(X_new), proba, atol=TOLERANCE)
    assert_allclose(fit.temperature_, temperature, rtol=TOLERANCE)
    mean_log_g = fit.g_posterior_ @ np.log(fit.g_grid_)
    assert_allclose(mean_log_g, masses @ reference.LOG_G, atol=1e-3)
    return fit


@pytest.mark.parametrize("params", SCREENS, ids=str)
@pytest.mark.parametrize(
    ("sizes", "alpha"), [((8, 8), 8), ((3, 14), 3), ((9, 7), 1e9), ((1, 2), 1)]
)
def test_binary_model(sizes, alpha, params):
    assert_matches_binary(*binary_data(sizes, alpha), **params)


@pytest.mark.parametrize(("shape", "scale"), [(0.001, 0.01), (3, 0.5), (200, 2000)])
@pytest.mark.parametrize("alpha", [3, 1e9])
def test_binary_model_with_other_priors(shape, scale, alpha):
    data = binary_data((7, 9), alpha)
    assert_matches_binary(*data, k=10, alpha_shape=shape, alpha_scale=scale)


@pytest.mark.parametrize("params", [{"gamma": 0}, {"k": 58}, {"k": 3000}], ids=str)
def test_binary_model_at_a_threshold_of_zero(params):
    n_features = max(60, params.get("k", 0))
    fit = assert_matches_binary(*binary_data((6, 6), 20, n_features), **params)
    assert fit.gamma_ == 0


@pytest.mark.parametrize(
    ("params", "corrected", "uncorrected"),
    [
        ({"k": 2}, [0.59821, 0.37454], [0.65047, 0.30790]),
        ({"gamma": 0.4}, [0.59821, 0.37454], [0.65047, 0.30790]),
        ({"k": 3}, [0.58418, 0.40401], [0.66110, 0.31591]),
    ],
)
def test_known_values(params, corrected, uncorrected):
    codes = np.array([0x166, 0x44C, 0x315, 0x8B2, 0xD8B, 0xE25, 0xAD6, 0xC78])
    X, y = codes[:, None] >> np.arange(12)[::-1] & 1, np.repeat([0, 1], 4)
    for correct_bias, expected in [(True, corrected), (False, uncorrected)]:
        fit = BiasCorrectedNaiveBayes(
            **params, correct_bias=correct_bias, temperature=1
        )
        proba = fit.fit(X, y).predict_proba([[1] * 12, [0] * 12])
        assert_allclose(proba[:, 1], expected, atol=1e-5)


@pytest.mark.parametrize("params", SCREENS, ids=str)
@pytest.mark.parametrize(
    ("sizes", "g"), [((6, 6), 1), ((2, 10), 2), ((5, 6), 0), ((1, 4, 6), 1)]
)
def test_gaussian_model(sizes, g, params):
    assert_matches_gaussian(*gaussian_data(sizes, g), **params)


def test_gaussian_model_with_ties_and_many_tiles():
    X, y, X_new = gaussian_data((4, 5), 0.3, n_features=150)
    assert_matches_gaussian(np.tile(X, 2), y, np.tile(X_new, 2), k=261)


# Without the correction, "auto" only measures correlation.
@pytest.mark.parametrize(
    "params", [{"temperature": "auto", "correct_bias": False}, {"temperature": 2.5}]
)
@pytest.mark.parametrize(
    ("assert_matches", "data"),
    [
        (assert_matches_binary, binary_data((6, 10), 5)),
        (assert_matches_gaussian, gaussian_data((3, 4, 5), 1)),
    ],
)
def test_temperature(assert_matches, data, params):
    X, y, X_new = data
    X, X_new = np.tile(X, 3), np.tile(X_new, 3)
    fit = assert_matches(X, y, X_new, k=30, **params)
    assert fit.temperature_ > 1.5
