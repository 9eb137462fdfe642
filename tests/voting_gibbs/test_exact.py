"""The fitted classifier against the sum over all subsets."""

import numpy as np
import pytest
from scipy import sparse

from sklearn_bayes_hd import VotingGibbsClassifier
from sklearn_bayes_hd.voting_gibbs._jump import _estimator, _jumps
from sklearn_bayes_hd.voting_gibbs._jump._tuning import Tuning
from sklearn_bayes_hd.voting_gibbs._totals import Total
from tests.monte_carlo import assert_unbiased
from tests.reference.voting_gibbs import posterior_means

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

N_FITS = 16
N_SCRAMBLES = 6


def correlated(n_rows, n_features, n_classes=2):
    rng = np.random.default_rng(0)
    y = np.arange(n_rows) % n_classes
    X = rng.normal(size=(n_rows + 2, n_features))
    X[:n_rows, 0] += y
    X[:, 1] += X[:, 0]
    return X[:n_rows], y, X[n_rows:]


def with_rare_columns():
    X, y, X_test = correlated(16, 4)
    X[:, 2:] = 0
    X[[1, 3], 2] = 2.0, 1.0
    X[0, 3] = 3.0
    return X, y, X_test


def assert_matches_enumeration(
    X, y, X_test, *, convert=np.asarray, max_error=0.025, weights=None, **parameters
):
    estimator = VotingGibbsClassifier(
        coef_scale=1.5, intercept_scale=1.0, n_chains=1, n_warmup=20, n_draws=400
    ).set_params(**parameters)
    estimates = []
    for seed in range(N_FITS):
        estimator.set_params(random_state=seed).fit(
            convert(X), y, sample_weight=weights
        )
        proba = estimator.predict_proba(convert(X_test))
        coef = estimator.coef_draws(range(X.shape[1])).mean(axis=(0, 1)) * X.std(axis=0)
        parts = estimator.inclusion_probabilities_, coef, proba
        estimates.append(np.concatenate(parts, axis=None))
    exact = [
        posterior_means(estimator, X, y, X_test, s, weights) for s in range(N_SCRAMBLES)
    ]
    assert_unbiased(
        estimates,
        np.mean(exact, axis=0),
        exact_error=np.std(exact, axis=0, ddof=1) / np.sqrt(N_SCRAMBLES),
        max_error=max_error,
    )
    return estimator


@pytest.mark.parametrize(
    "prior",
    [
        {"subset_prior": "sparse"},
        {"subset_prior": "uniform"},
        {"coef_scale": "auto", "signal_scale": 2.0},
        {"coef_scale": "auto", "signal_scale": 0.8, "always_include": [2]},
        {"coef_scale": "auto", "always_include": [2]},
        {"forced_scale": 0.6, "always_include": [0, 2]},
        {"coef_scale": "auto", "subset_prior": "uniform"},
        {"subset_prior": "bernoulli", "inclusion_prob": 0.3},
        {
            "subset_prior": "bernoulli",
            "inclusion_prob": [0.1, 0.6, 1.0, 0.0],
            "forced_scale": 1.5,
        },
    ],
    ids=str,
)
def test_each_prior(prior):
    assert_matches_enumeration(*correlated(12, 4), **prior)


@pytest.mark.parametrize("has_two_values", [False, True])
@pytest.mark.slow
def test_a_learnt_forced_scale(has_two_values):
    X, y, X_test = correlated(12, 3)
    X[:, 0] = 5 * (X[:, 0] > 1) if has_two_values else X[:, 0]
    assert_matches_enumeration(X, y, X_test, always_include=[0], n_draws=800)


@pytest.mark.slow
def test_subsets_larger_than_the_number_of_rows():
    assert_matches_enumeration(
        *correlated(3, 6), subset_prior="bernoulli", inclusion_prob=0.8
    )


def test_three_classes():
    assert_matches_enumeration(*correlated(6, 2, n_classes=3), subset_prior="uniform")


@pytest.mark.parametrize("coef_scale", ["auto", 1.5])
@pytest.mark.slow
def test_three_classes_that_share_features(coef_scale):
    data = correlated(6, 2, n_classes=3)
    assert_matches_enumeration(*data, coef_scale=coef_scale, max_error=0.04)


@pytest.mark.slow
def test_more_rows_than_one_product_of_likelihoods_holds():
    X, y, X_test = correlated(530, 2)
    X[:, 0] -= 0.8 * y
    X[:, 1] -= 0.8 * y
    assert_matches_enumeration(
        X, y, X_test, coef_scale=0.2, intercept_scale=0.1, n_draws=80
    )


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.slow
def test_features_off_the_shortlist(monkeypatch, n_classes):
    revise = Tuning.revise
    monkeypatch.setattr(Tuning, "revise", lambda *arguments: revise(*arguments)[:0])
    # The draws are no multiple of the 25 in which the features take turns.
    assert_matches_enumeration(
        *correlated(6, 6 - 2 * (n_classes - 1), n_classes), n_draws=1010, max_error=0.03
    )


@pytest.mark.slow
def test_a_pair_that_works_only_together(monkeypatch):
    monkeypatch.setattr(_jumps, "JUMPS_PER_ROUND", 1)
    rng = np.random.default_rng(0)
    X = rng.normal(size=(18, 3))
    X[:, 1] = X[:, 0] + 0.5 * X[:, 1]
    estimator = assert_matches_enumeration(
        X[2:],
        (X[2:, 1] > X[2:, 0]).astype(int),
        X[:2],
        coef_scale="auto",
        signal_scale=2.5,
        n_draws=3000,
        max_error=0.04,
    )
    assert estimator.diagnostics_["chains"]["acceptance"]["pair"] > 0.1


@pytest.mark.slow
def test_a_total_against_its_parts(monkeypatch):
    monkeypatch.setattr(_jumps, "JUMPS_PER_ROUND", 1)
    monkeypatch.setattr(_jumps, "TOTALS_PER_ROUND", 3)
    # So few rows would not convince the search.
    monkeypatch.setattr(_estimator, "find_totals", lambda *_: [Total(2, [0, 1], 0.0)])
    rng = np.random.default_rng(0)
    X = rng.normal(size=(42, 3))
    X[:, 2] = X[:, 0] + X[:, 1] + 0.5 * X[:, 2]
    y = 3 * (X[2:, 0] + X[2:, 1]) > rng.logistic(size=40)
    estimator = assert_matches_enumeration(
        X[2:],
        1 * y,
        X[:2],
        coef_scale="auto",
        signal_scale=2.0,
        subset_prior="bernoulli",
        inclusion_prob=[0.1, 0.1, 0.005],
        n_draws=2000,
        max_error=0.04,
    )
    assert estimator.diagnostics_["chains"]["acceptance"]["total"] > 0.1


@pytest.mark.parametrize(
    ("data", "parameters"),
    [
        (correlated(12, 4), {"coef_scale": "auto", "always_include": [2]}),
        (correlated(6, 2, n_classes=3), {"subset_prior": "uniform", "n_draws": 2000}),
        (with_rare_columns(), {"convert": sparse.csr_array, "n_draws": 1000}),
    ],
    ids=["dense", "three classes", "rare columns"],
)
@pytest.mark.slow
def test_weights_are_powers_of_the_likelihood(data, parameters):
    weights = np.resize([0.1, 2.5, 0.6, 1.0, 0.3], len(data[1]))
    assert_matches_enumeration(*data, weights=weights, **parameters)


@pytest.mark.slow
def test_always_include_without_standardizing():
    assert_matches_enumeration(
        *correlated(12, 4), always_include=[2], standardize=False
    )


@pytest.mark.parametrize("standardize", [True, False])
@pytest.mark.slow
def test_sparse_input_with_rare_columns(standardize):
    assert_matches_enumeration(
        *with_rare_columns(),
        convert=sparse.csr_array,
        subset_prior="uniform",
        standardize=standardize,
        n_draws=1200,
    )
