"""The regressor against its posterior by brute force."""

from itertools import product

import numpy as np
import pytest
from scipy import sparse

from sklearn_bayes_hd.voting_gibbs import VotingGibbsRegressor
from sklearn_bayes_hd.voting_gibbs._gaussian import _posterior

from ...monte_carlo import assert_unbiased
from ...reference.regressor import (
    dense_shares,
    log_scale_density,
    posterior,
    shift_grid,
)

SCALES = {"coef_scale": 2.0, "dense_scale": 1.5, "noise_scale": 2.5}
N_FITS = 10

pytestmark = pytest.mark.filterwarnings("ignore:y is wild")


@pytest.fixture(autouse=True)
def many_dense_draws(monkeypatch):
    """A fit keeps too few of them to show a small bias in its limits."""
    monkeypatch.setattr(_posterior, "LEAST_DENSE_DRAWS", 1600)


def make_problem(n_samples, n_features, density=1.0):
    """Return correlated columns in varied units, an outcome, and new rows."""
    rng = np.random.default_rng(n_samples)
    X = rng.normal(size=(n_samples + 3, n_features))
    X[:, 1] = X[:, 0] + 0.3 * X[:, 1]
    X = (X + 0.5) * rng.uniform(0.5, 2, n_features)
    if density < 1:
        X[:-3] *= rng.random((n_samples, n_features)) < density
        X[np.arange(n_features) % n_samples, np.arange(n_features)] += 3
    signal = X[:, 0] / X[:-3, 0].std() - X[:, 2] / X[:-3, 2].std()
    y = 10 + 6 * signal / np.sqrt(n_samples) + 2.5 * rng.normal(size=len(X))
    return X[:-3], y[:-3], X[-3:]


def replicate(X, y, sample_weight=None, **params):
    params = {"n_chains": 1, "n_warmup": 20, "n_draws": 800, "outlier_prob": 0} | params
    return [
        VotingGibbsRegressor(**params, random_state=seed).fit(
            X, y, sample_weight=sample_weight
        )
        for seed in range(N_FITS)
    ]


def assert_matches(fits, exact, X_new, *, with_limits=True):
    def check(estimate, value, max_error):
        assert_unbiased(list(map(estimate, fits)), value, max_error=max_error)

    spread = exact.std()
    check(lambda f: f.inclusion_probabilities_, exact.mean_of(exact.subsets), 0.01)
    check(lambda f: f.coef_, exact.mean_of(exact.coefs), 0.05)
    check(
        lambda f: np.divide(f.predict(X_new, return_std=True), spread),
        [exact.mean_of(exact.means) / spread, np.ones(len(spread))],
        0.02,
    )
    if not with_limits:
        return
    limits = np.column_stack([exact.quantile(0.1), exact.quantile(0.9)])
    check(
        lambda f: f.predict_interval(X_new, 0.8) / spread[:, None],
        limits / spread[:, None],
        0.02,
    )


@pytest.mark.parametrize("dense_scale", [pytest.param(0, marks=pytest.mark.slow), 1.5])
@pytest.mark.parametrize(
    ("shape", "density", "params"),
    [
        ((7, 8), 1, {}),
        (
            (40, 6),
            1,
            {"always_include": [3], "forced_scale": 0.4, "subset_prior": "uniform"},
        ),
        (
            (6, 7),
            1,
            {"always_include": [0, 5], "forced_scale": 2, "standardize": False},
        ),
        (
            (11, 6),
            0.5,
            {
                "subset_prior": "bernoulli",
                "inclusion_prob": np.linspace(0.1, 0.7, 6),
                "standardize": False,
            },
        ),
        ((60, 5), 0.05, {}),
        ((9, 9), 0.0, {"always_include": [4]}),
    ],
    ids=["wide", "tall", "forced", "half zeros", "tall and sparse", "wide and sparse"],
)
def test_fixed_scales(shape, density, params, dense_scale):
    X, y, X_new = make_problem(*shape, density)
    scales = SCALES | {"dense_scale": dense_scale}
    exact = posterior(X, y, X_new, [(0, *scales.values())], **params)
    if density < 1:
        X, X_new = sparse.csr_array(X), sparse.csc_array(X_new)
    assert_matches(replicate(X, y, **scales, **params), exact, X_new)


@pytest.mark.parametrize(
    "learned",
    [["coef_scale"], ["dense_scale"], ["noise_scale"], ["dense_scale", "noise_scale"]],
    ids=" and ".join,
)
@pytest.mark.slow
def test_learned_scales(learned):
    X, y, X_new = make_problem(14, 3)
    grid = np.geomspace(1e-3, 1e2, 30)
    n_distinct = 1 / dense_shares(X, None).max()
    masses = {
        "coef_scale": log_scale_density(grid, 0, 1 / np.sqrt(14), 1),
        "dense_scale": log_scale_density(grid, 2, 1e-5, np.sqrt(n_distinct / 14) / 4),
        "noise_scale": log_scale_density(grid, 1, 1e-5, 1),
    }
    axes = [
        list(zip(masses[name], grid * y.std(), strict=True))
        if name in learned
        else [(0, value)]
        for name, value in SCALES.items()
    ]
    points = [(sum(m for m, _ in at), *(s for _, s in at)) for at in product(*axes)]
    fits = replicate(X, y, **SCALES | dict.fromkeys(learned, "auto"))
    assert_matches(fits, posterior(X, y, X_new, points), X_new)


@pytest.mark.parametrize("coef_scale", [2.0, "auto"])
@pytest.mark.slow
def test_many_forced_columns_have_a_learned_scale_of_their_own(coef_scale):
    X, y, X_new = make_problem(9, 8)
    params = {"always_include": [2, 3, 4, 5, 6]}
    grid, whole = np.geomspace(1e-2, 1e2, 24), 1 / np.sqrt(5)
    forced = zip(
        log_scale_density(grid, 1, whole / 10, whole), grid * y.std(), strict=True
    )
    coef = zip(log_scale_density(grid, 0, 1 / 3, 1), grid * y.std(), strict=True)
    axes = coef if coef_scale == "auto" else [(0, coef_scale)], forced
    points = [(a + b, s, 1.5, 2.5, f) for (a, s), (b, f) in product(*axes)]
    exact = posterior(X, y, X_new, points, forced_scale=1, **params)
    fits = replicate(X, y, **SCALES | {"coef_scale": coef_scale}, **params)
    assert_matches(fits, exact, X_new)


LAYOUTS = pytest.mark.parametrize(
    ("shape", "density", "dense_scale"),
    [
        ((30, 5), 1, 0),
        ((30, 5), 1, 1.5),
        ((7, 7), 1, 0),
        ((7, 7), 1, 1.5),
        ((9, 6), 0.3, 0),
        ((9, 9), 0, 1.5),
    ],
    ids=["tall", "tall, dense", "wide", "wide, dense", "sparse", "sparse, dense"],
)


@LAYOUTS
@pytest.mark.slow
def test_weighted_rows_and_flat_forced_columns(shape, density, dense_scale):
    X, y, X_new = make_problem(*shape, density)
    forced = [1, 3]
    X[0, forced] += 1  # So that in sparse data too they are tied to a candidate.
    weights = np.random.default_rng(0).uniform(0.3, 2.5, len(y))
    roots, n = np.sqrt(weights), weights.sum() - len(forced)
    F = np.column_stack([np.ones(len(y)), X[:, forced]]) * roots[:, None]
    unit = np.sqrt(np.linalg.lstsq(F, y * roots)[1][0] / n)
    grid = np.geomspace(0.03, 1e3, 24)
    masses = log_scale_density(grid, 0, 1 / np.sqrt(n), 1)
    points = [
        (m, s * unit, dense_scale, 2.5) for m, s in zip(masses, grid, strict=True)
    ]
    params = {"always_include": forced, "standardize": density == 1}
    if not params["standardize"]:
        spreads = np.diag(np.cov(np.delete(X, forced, 1).T, aweights=weights, ddof=0))
        points = [(m, s / spreads.mean() ** 0.5, *rest) for m, s, *rest in points]
    exact = posterior(X, y, X_new, points, weights=weights, **params)
    X = X if density == 1 else sparse.csr_array(X)
    fits = replicate(X, y, weights, dense_scale=dense_scale, noise_scale=2.5, **params)
    assert_matches(fits, exact, X_new)

    means = exact.mean_of(exact.coefs[:, forced])
    sds = np.sqrt(
        exact.mean_of(exact.coef_variances + (exact.coefs[:, forced] - means) ** 2)
    )
    scores = [(fit.coef_draws(forced)[0, :, 0] - means) / sds for fit in fits]
    moments = [[z.mean(axis=0), (z**2).mean(axis=0)] for z in scores]
    assert_unbiased(moments, [[0, 0], [1, 1]], max_error=0.05)


@pytest.mark.parametrize(
    ("density", "dense_scale"), [(1, 0), (1, 1.5), (0.3, 0), (0, 1.5)], ids=str
)
@pytest.mark.slow
def test_outliers_at_a_given_rate(density, dense_scale):
    X, y, X_new = make_problem(9, 3, density)
    y[[2, 6]] += [12, -7]
    scales, params = (
        SCALES | {"dense_scale": dense_scale},
        {"always_include": [1], "forced_scale": 2},
    )
    fits = replicate(
        X if density == 1 else sparse.csr_array(X),
        y,
        outlier_prob=0.2,
        **scales,
        **params,
    )
    shifts = shift_grid(9, 2, 3 * fits[0]._posterior.units.scale, 2e5, 8e5)
    exact = posterior(X, y, X_new, [(0, *scales.values())], shifts=shifts, **params)
    assert_matches(fits, exact, X_new, with_limits=False)
    chances = exact.mean_of(exact.is_outlier)
    found = [f.outlier_probabilities_ for f in fits]
    # The replicates' spread cannot show states too rare for any of them to visit.
    assert_unbiased(found, chances, max_error=0.01, exact_error=1e-5)


@pytest.mark.slow
def test_outliers_at_a_learned_rate():
    X, y, X_new = make_problem(8, 3)
    y[2] += 70
    weights = np.where(np.arange(8) < 4, 0.8, 1)
    scales = SCALES | {"noise_scale": "auto"}
    fits = replicate(X, y, weights, outlier_prob="auto", **scales)
    unit, grid = fits[0]._posterior.units.scale, np.geomspace(1e-3, 30, 24)
    masses = log_scale_density(grid, 1, 1e-5, 1)
    points = [(m, 2.0, 1.5, s * unit) for m, s in zip(masses, grid, strict=True)]
    shifts = shift_grid(8, 2, 3 * unit, 0.25, 12.25)
    exact = posterior(X, y, X_new, points, shifts=shifts, weights=weights)
    chances = exact.mean_of(exact.is_outlier)
    assert 0.2 < chances[2] < 0.95
    assert_unbiased([f.outlier_probabilities_ for f in fits], chances, max_error=0.03)
    assert_unbiased([f.coef_ for f in fits], exact.mean_of(exact.coefs), max_error=0.05)
