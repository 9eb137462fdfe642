"""The ridges' mathematics, against plain versions of it."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse, stats
from scipy.linalg import helmert
from scipy.special import softmax
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression, Ridge

from sklearn_bayes_hd import _memory
from sklearn_bayes_hd._outcomes import Classes
from sklearn_bayes_hd._rows import Rows
from sklearn_bayes_hd.ensemble import _ridge_regression, _table
from sklearn_bayes_hd.ensemble._linear_operators import scaled
from sklearn_bayes_hd.ensemble._ridges import squared_t
from sklearn_bayes_hd.ensemble._table import Table

wide_and_tall = pytest.mark.parametrize("shape", [(15, 40), (40, 9)])
containers = pytest.mark.parametrize(
    "container", [np.asarray, np.asfortranarray, sparse.csr_array, sparse.csc_array]
)


def awkward_table(shape):
    """Return zeros, gaps and a column with a large offset, and the gaps filled."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=shape) * (rng.random(shape) < 0.6)
    X[:, 1] += 1e7
    X[rng.random(shape) < 0.05] = np.nan
    return X, np.where(np.isnan(X), np.nanmean(X, axis=0), X)


def centred(X):
    """Return the design of X less its means, and the way back from its components."""
    table = Table(X)
    return table.design(table.sds)


@wide_and_tall
@containers
def test_a_design_is_the_scaled_table(shape, container):
    X, filled = awkward_table(shape)
    columns, rng = np.arange(1, shape[1]), np.random.default_rng(1)
    center, factor = filled.mean(axis=0)[columns], rng.uniform(1, 2, len(columns))
    rows = rng.permutation(len(X))[2:]
    design = scaled(container(X), rows, columns, center, factor)
    Z = (filled[rows][:, columns] - center) * factor
    coef, targets = rng.normal(size=(2, len(columns))), rng.normal(size=(2, len(Z)))
    for found, expected in [
        (design.predict(coef), coef @ Z.T),
        (design.correlate(targets), targets @ Z),
        (design.squares(axis=0), np.sum(Z**2, axis=0)),
        (design.squares(axis=1), np.sum(Z**2, axis=1)),
        (design.gram(axis=0), Z.T @ Z),
        (design.gram(axis=1), Z @ Z.T),
    ]:
        assert_allclose(found, expected, atol=1e-7)


@wide_and_tall
@containers
@pytest.mark.parametrize("is_large", [False, True])
def test_a_folds_components_are_those_of_its_own_rows(
    shape, container, is_large, monkeypatch
):
    if is_large:
        monkeypatch.setattr(_table, "_KEPT_VALUES", 0)
        monkeypatch.setattr(_memory, "BATCH_VALUES", 100)
    X, filled = awkward_table(shape)
    X = (
        X if shape[0] < shape[1] else filled
    )  # A tall fold fills gaps with its own means.
    rows, rng = np.r_[3 : len(X), 5], np.random.default_rng(1)
    table, scores = Table(container(X))[rows], stats.zscore(filled)
    assert_allclose(table.equal**2, 1 / shape[1])
    assert_allclose(table.center, filled[rows].mean(axis=0), atol=1e-8)
    for deviations in table.equal, np.arange(shape[1]) % 4 / 8:
        Z = (scores[rows] - scores[rows].mean(axis=0)) * deviations
        Z = Z[:, deviations > 0]
        design, unrotate = table.design(deviations)
        assert_allclose(design.gram(axis=1), Z @ Z.T, atol=1e-6)
        assert_allclose(design.gram(axis=0), np.diag(design.squares(axis=0)), atol=1e-6)
        coef = rng.normal(size=(2, design.shape[1]))
        assert_allclose(unrotate(coef) @ Z.T, design.predict(coef), atol=1e-6)


@containers
def test_t_statistics(container):
    X, filled = awkward_table((30, 6))
    X[:, 4], X[:, 5], y = 0.1, np.nan, np.arange(30) % 3 == 0
    table, filled = Table(container(X)), filled[:, :4]
    assert table.columns.tolist() == [0, 1, 2, 3]
    assert_allclose(table.center, filled.mean(axis=0))
    assert_allclose(table.sds, filled.std(axis=0))
    t = stats.ttest_ind(filled[y], filled[~y]).statistic
    assert_allclose(
        squared_t(Rows(table, Classes.of(y))), [t**2 * 30 / 28] * 2, atol=1e-6
    )


@wide_and_tall
@pytest.mark.parametrize("rotate", [False, True])
def test_logistic_ridge_is_scikit_learns(shape, rotate, monkeypatch):
    monkeypatch.setattr(_ridge_regression, "_TOLERANCE", 1e-14)
    monkeypatch.setattr(_table, "_MOST_COMPONENTS", 100 * rotate)
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=shape), np.arange(shape[0]) % 5 % 3
    scales = rng.uniform(0.5, 2, len(y))
    design, unrotate = centred(X)
    coef, intercept = _ridge_regression.fit_likelihood(
        design, Classes.of(y), 2.0, scales
    )
    coef = unrotate(coef)
    # The default penalty of 1 on X / sqrt(2) is a penalty of 2 on X.
    peer = LogisticRegression(tol=1e-10, max_iter=1000)
    peer.fit((X - X.mean(axis=0)) * scales[:, None] / np.sqrt(2), y)
    assert_allclose(helmert(3).T @ coef, peer.coef_ / np.sqrt(2), atol=1e-5)
    assert_allclose(helmert(3).T @ intercept, peer.intercept_, atol=1e-5)


@wide_and_tall
@pytest.mark.parametrize("n_cohorts", [1, 4])
def test_closed_form_leave_one_out(shape, n_cohorts):
    rng, cohorts = np.random.default_rng(0), np.arange(shape[0]) % n_cohorts
    X, target = rng.normal(size=shape), rng.normal(size=shape[0])
    table, given = Table(X), cohorts if n_cohorts > 1 else None
    design, _ = table.design(table.sds, given)
    _, held_out = _ridge_regression.least_squares(
        design, target[None], np.array([3.0]), given
    )
    # Columns this large are not shrunk, so they act as the cohorts' intercepts.
    X = np.hstack([X, 1e6 * np.eye(n_cohorts)[cohorts]])
    for i, others in enumerate(~np.eye(len(X), dtype=bool)):
        refit = Ridge(alpha=3.0, solver="svd").fit(X[others], target[others])
        mean = target[others & (cohorts == cohorts[i])].mean()
        assert_allclose(held_out[0, i], refit.predict(X[[i]]) - mean, atol=1e-7)


def test_with_many_rows_the_discriminant_is_fishers():
    # The middle class is one that least squares alone would never predict.
    rng = np.random.default_rng(0)
    y = rng.choice(3, size=20_000, p=[0.5, 0.1, 0.4])
    X = rng.normal(size=(len(y), 3)) + np.array([[0, 0, 0], [3, 1, 0], [6, 0, 0]])[y]
    design, _ = centred(X)
    coef, intercept = _ridge_regression.fit_discriminant(design, y)
    proba = softmax((design.predict(coef).T + intercept) @ helmert(3), axis=1)
    peer = LinearDiscriminantAnalysis().fit(X, y)
    assert_allclose(proba, peer.predict_proba(X), atol=0.01)


@pytest.mark.parametrize("dtype", ["double", "single"])
def test_the_discriminant_finds_a_faint_band_under_a_spectrums_baseline(
    dtype, monkeypatch
):
    monkeypatch.setattr(_table, "_EXACT_VALUES", 10**9 * (dtype == "double"))
    rng, y = np.random.default_rng(0), np.arange(460) % 2
    bands = np.cos(np.outer(np.arange(30), np.linspace(0, np.pi, 100)))
    heights = rng.normal(size=(460, 30)) * np.maximum(0.3 ** np.arange(30), 0.002)
    heights[:, 29] = 0.002 * rng.normal(4 * y)
    X, table = heights @ bands, Table(heights[:60] @ bands)
    design, unrotate = table.design(table.equal)
    coef, intercept = _ridge_regression.fit_discriminant(design, y[:60])
    Z = scaled(X, np.arange(60, 460), **table.scaling(table.equal))
    scores = helmert(2).T @ (Z.predict(unrotate(coef)) + intercept)
    assert np.mean(scores.argmax(axis=0) == y[60:]) > 0.9
