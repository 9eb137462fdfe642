"""The ridges' mathematics, against plain versions of it."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse, stats
from scipy.linalg import helmert
from scipy.special import softmax
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression, Ridge

from sklearn_bayes_hd._outcomes import Classes
from sklearn_bayes_hd._rows import Rows
from sklearn_bayes_hd.ensemble import _linear_operators, _ridge_regression
from sklearn_bayes_hd.ensemble._linear_operators import (
    PrincipalComponents,
    scaled_columns,
)
from sklearn_bayes_hd.ensemble._screening import squared_t, varying_columns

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
    n_columns = X.shape[1]
    return scaled_columns(X, np.arange(n_columns), X.mean(axis=0), np.ones(n_columns))


@wide_and_tall
@containers
def test_a_design_is_the_scaled_table(shape, container, monkeypatch):
    for constant in "_TILE_VALUES", "_KEPT_VALUES", "_LEAST_TILE_LENGTH":
        monkeypatch.setattr(_linear_operators, constant, 7)
    X, filled = awkward_table(shape)
    columns, rng = np.arange(1, shape[1]), np.random.default_rng(1)
    center, factor = filled.mean(axis=0)[columns], rng.uniform(1, 2, len(columns))
    design = scaled_columns(container(X), columns, center, factor)
    Z = (filled[:, columns] - center) * factor
    coef, targets = rng.normal(size=(2, len(columns))), rng.normal(size=(2, len(Z)))
    for found, expected in [
        (design.predict(coef), coef @ Z.T),
        (design.correlate(targets), targets @ Z),
        (design.squares(axis=0), np.sum(Z**2, axis=0)),
        (design.squares(axis=1), np.sum(Z**2, axis=1)),
        (design.absolute_sums(), np.abs(Z).sum(axis=0)),
        (design.gram(), min(Z @ Z.T, Z.T @ Z, key=len)),
    ]:
        assert_allclose(found, expected, atol=1e-7)


@containers
def test_t_statistics(container):
    X, filled = awkward_table((30, 6))
    X[:, 4], X[:, 5], y = 0.1, np.nan, np.arange(30) % 3 == 0
    rows = Rows(container(X), Classes.of(y))
    columns, means, sds = varying_columns(rows)
    filled = filled[:, :4]
    assert columns.tolist() == [0, 1, 2, 3]
    assert_allclose(means, filled.mean(axis=0))
    assert_allclose(sds, filled.std(axis=0))
    t = stats.ttest_ind(filled[y], filled[~y]).statistic
    assert_allclose(squared_t(rows), [t**2 * 30 / 28] * 2, atol=1e-6)


@wide_and_tall
@pytest.mark.parametrize("rotate", [False, True])
def test_logistic_ridge_is_scikit_learns(shape, rotate, monkeypatch):
    monkeypatch.setattr(_ridge_regression, "_LBFGS", {"ftol": 1e-14, "gtol": 1e-9})
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=shape), np.arange(shape[0]) % 5 % 3
    scales = rng.uniform(0.5, 2, len(y))
    design = PrincipalComponents(centred(X)) if rotate else centred(X)
    coef, intercept = _ridge_regression.fit_likelihood(
        design, Classes.of(y), 2.0, scales
    )
    coef = design.unrotate(coef) if rotate else coef
    # The default penalty of 1 on X / sqrt(2) is a penalty of 2 on X.
    peer = LogisticRegression(tol=1e-10, max_iter=1000)
    peer.fit((X - X.mean(axis=0)) * scales[:, None] / np.sqrt(2), y)
    assert_allclose(helmert(3).T @ coef, peer.coef_ / np.sqrt(2), atol=1e-5)
    assert_allclose(helmert(3).T @ intercept, peer.intercept_, atol=1e-5)


@wide_and_tall
def test_closed_form_leave_one_out(shape):
    rng = np.random.default_rng(0)
    X, target = rng.normal(size=shape), stats.zscore(rng.normal(size=shape[0]))
    design = PrincipalComponents(centred(X))
    _, held_out = _ridge_regression.least_squares(
        design, target[None], np.array([0.5, 3.0])
    )
    for i, others in enumerate(~np.eye(len(X), dtype=bool)):
        refit = Ridge(alpha=3.0).fit(X[others], target[others]).predict(X[[i]])
        assert_allclose(held_out[1, 0, i], refit - target[others].mean())


def test_with_many_rows_the_discriminant_is_fishers():
    # The middle class is one that least squares alone would never predict.
    rng = np.random.default_rng(0)
    y = rng.choice(3, size=20_000, p=[0.5, 0.1, 0.4])
    X = rng.normal(size=(len(y), 3)) + np.array([[0, 0, 0], [3, 1, 0], [6, 0, 0]])[y]
    design = PrincipalComponents(centred(X))
    coef, intercept = _ridge_regression.fit_discriminant(design, y)
    proba = softmax((design.predict(coef).T + intercept) @ helmert(3), axis=1)
    peer = LinearDiscriminantAnalysis().fit(X, y)
    assert_allclose(proba, peer.predict_proba(X), atol=0.01)
