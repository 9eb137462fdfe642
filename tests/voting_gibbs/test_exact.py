"""The fitted classifier against the sum over all subsets."""

import numpy as np
import pytest
from scipy import sparse

from sklearn_bayes_hd import VotingGibbsClassifier
from tests.monte_carlo import assert_unbiased
from tests.reference.voting_gibbs import posterior_means

N_FITS = 20
N_SCRAMBLES = 8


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


def assert_matches_enumeration(X, y, X_test, *, convert=np.asarray, **parameters):
    estimator = VotingGibbsClassifier(
        coef_scale=1.5, intercept_scale=1.0, n_chains=1, n_warmup=50, **parameters
    )
    estimates = []
    for seed in range(N_FITS):
        estimator.set_params(random_state=seed).fit(convert(X), y)
        proba = estimator.predict_proba(convert(X_test))
        coef = estimator.coef_ * X.std(axis=0)
        parts = estimator.inclusion_probabilities_, coef, proba
        estimates.append(np.concatenate(parts, axis=None))
    exact = [posterior_means(estimator, X, y, X_test, s) for s in range(N_SCRAMBLES)]
    assert_unbiased(
        estimates,
        np.mean(exact, axis=0),
        exact_error=np.std(exact, axis=0, ddof=1) / np.sqrt(N_SCRAMBLES),
        max_error=0.025,
    )


@pytest.mark.parametrize(
    "prior",
    [
        {"subset_prior": "sparse"},
        {"subset_prior": "uniform"},
        {"subset_prior": "bernoulli", "inclusion_prob": 0.3},
        {"subset_prior": "bernoulli", "inclusion_prob": [0.1, 0.6, 1.0, 0.0]},
    ],
    ids=str,
)
def test_each_prior(prior):
    assert_matches_enumeration(*correlated(12, 4), **prior)


def test_subsets_larger_than_the_number_of_rows():
    assert_matches_enumeration(
        *correlated(3, 6), subset_prior="bernoulli", inclusion_prob=0.8
    )


def test_three_classes():
    assert_matches_enumeration(*correlated(6, 2, n_classes=3), subset_prior="uniform")


def test_always_include_without_standardizing():
    assert_matches_enumeration(
        *correlated(12, 4), always_include=[2], standardize=False
    )


@pytest.mark.parametrize("standardize", [True, False])
def test_sparse_input_with_rare_columns(standardize):
    assert_matches_enumeration(
        *with_rare_columns(),
        convert=sparse.csr_array,
        subset_prior="uniform",
        standardize=standardize,
    )
