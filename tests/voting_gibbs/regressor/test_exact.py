"""The regressor against its posterior by brute force."""

from itertools import product

import numpy as np
import pytest
from scipy import sparse

from sklearn_bayes_hd.voting_gibbs import VotingGibbsRegressor

from ...monte_carlo import assert_unbiased
from ...reference.regressor import log_scale_density, posterior

SCALES = {"coef_scale": 2.0, "dense_scale": 1.5, "noise_scale": 2.5}
N_FITS = 10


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


def replicate(X, y, **params):
    regressor = VotingGibbsRegressor(n_chains=1, n_warmup=20, n_draws=800, **params)
    return [
        VotingGibbsRegressor(**regressor.get_params() | {"random_state": seed}).fit(
            X, y
        )
        for seed in range(N_FITS)
    ]


def assert_matches(fits, exact, X_new):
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
    limits = np.column_stack([exact.quantile(0.1), exact.quantile(0.9)])
    check(
        lambda f: f.predict_interval(X_new, 0.8) / spread[:, None],
        limits / spread[:, None],
        0.02,
    )


@pytest.mark.parametrize("dense_scale", [0, 1.5])
@pytest.mark.parametrize(
    ("shape", "density", "params"),
    [
        ((7, 8), 1, {}),
        ((40, 6), 1, {"always_include": [3], "subset_prior": "uniform"}),
        ((6, 7), 1, {"always_include": [0, 5], "standardize": False}),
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
def test_learned_scales(learned):
    X, y, X_new = make_problem(14, 3)
    grid = np.geomspace(1e-3, 1e2, 30)
    masses = {
        "coef_scale": log_scale_density(grid, 0, 1 / np.sqrt(14), 1),
        "dense_scale": log_scale_density(grid, 2, 1e-5, np.sqrt(3 / 14) / 4),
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
