"""NaN in the Gaussian model, as a value that says nothing."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse, stats
from scipy.special import logsumexp, softmax
from sklearn.metrics import log_loss

from sklearn_bayes_hd import BiasCorrectedGaussianNB
from tests.reference.naive_bayes import LOG_G, log_marginal


def with_gaps(X, share, seed=1):
    return np.where(np.random.default_rng(seed).random(X.shape) < share, np.nan, X)


def brute_force(X, y, row):
    """Return the row's class probabilities, from each column's observed rows."""
    joint = np.tile(stats.norm.logpdf(LOG_G, scale=3), (3, 1))
    for column, value in zip(X.T, row, strict=True):
        seen = ~np.isnan(column)
        sizes = np.bincount(y[seen])
        for c in range(3):
            values, classes = np.append(column[seen], value), np.append(y[seen], c)
            known = ~np.isnan(values)
            joint[c] += log_marginal(values[known, None], classes[known], sizes)[:, 0]
    return softmax(logsumexp(joint, axis=1) + np.log(np.bincount(y) + 1))


def test_matches_the_marginal_likelihood_of_the_observed_values():
    y = np.arange(14) % 3
    X = np.random.default_rng(0).normal(size=(14, 5)) + 0.7 * y[:, None]
    X[[0, 1, 3, 5, 5, 12, 12, 13], [0, 0, 1, 1, 2, 0, 4, 2]] = np.nan
    fit = BiasCorrectedGaussianNB("all", temperature=1).fit(X[:12], y[:12])
    expected = [brute_force(X[:12], y[:12], row) for row in X[12:]]
    assert_allclose(fit.predict_proba(X[12:]), expected, atol=1e-5)


def test_scattered_gaps_cost_little_and_an_empty_row_gets_the_prior():
    y = np.arange(400) % 3
    X = np.random.default_rng(0).normal(size=(400, 500))
    X[:, :20] += 0.7 * y[:, None]
    losses = []
    for data in (X, with_gaps(X, 0.05)):
        fit = BiasCorrectedGaussianNB(30, temperature=1).fit(data[:100], y[:100])
        losses.append(log_loss(y[100:], fit.predict_proba(data[100:])))
    assert losses[1] < losses[0] + 0.05
    assert_allclose(fit.predict_proba(np.full((1, 500), np.nan))[0], fit.class_prior_)


@pytest.mark.parametrize("n_classes", [2, 4])
def test_columns_with_few_values_are_not_favoured(n_classes):
    X = np.random.default_rng(0).normal(size=(60, 8000))
    X[:, :4000] = with_gaps(X[:, :4000], 0.75)
    fit = BiasCorrectedGaussianNB(400).fit(X, np.arange(60) % n_classes)
    assert 150 < fit.get_support()[:4000].sum() < 240


def test_columns_that_cannot_compare_classes_are_ignored():
    X, y = np.random.default_rng(0).normal(size=(20, 6)), np.arange(20) % 2
    X[:, 0] = X[y == 0, 1] = X[2:, 2] = X[0, 3] = np.nan
    X[1:, 3] = 7
    fit = BiasCorrectedGaussianNB("all").fit(X, y)
    assert_array_equal(fit.get_support(indices=True), [4, 5])
    alone = BiasCorrectedGaussianNB("all").fit(X[:, 4:], y)
    assert_allclose(fit.predict_proba(X), alone.predict_proba(X[:, 4:]))


@pytest.mark.parametrize("container", [sparse.csr_array, sparse.csc_array])
def test_sparse_input_gives_the_dense_model_and_is_not_changed(container):
    rng, y = np.random.default_rng(0), np.arange(40) % 3
    X = rng.normal(y[:, None], size=(40, 300)) * (
        rng.random((40, 300)) < rng.random(300)
    )
    X = with_gaps(X, 0.1)
    given = container(X)
    dense, other = (BiasCorrectedGaussianNB("all").fit(Z, y) for Z in (X, given))
    assert_allclose(
        other.predict_log_proba(given), dense.predict_log_proba(X), atol=1e-9
    )
    assert_array_equal(given.toarray(), X)
