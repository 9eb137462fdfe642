"""The kernels' loops over rows, against NumPy."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.special import expit, log_expit

from sklearn_bayes_hd._outcomes import Classes
from sklearn_bayes_hd._rows import standardization_of
from sklearn_bayes_hd.voting_gibbs._design import padded_length, prepare
from tests.kernels import row_loops

# The loops work in single precision: a few roundings of each term.
ROUNDING = 4 * np.finfo(np.float32).eps


def assert_sums_to(total, terms):
    terms = np.asarray(terms, dtype=np.float64)
    bound = ROUNDING * np.abs(terms).sum(axis=-1) + 1e-15 * terms.shape[-1]
    assert np.all(np.abs(total - terms.sum(axis=-1)) <= bound)


def along_line(margins, changes, u, weights=None):
    """Give the rows both labels, and scores that make these the margins."""
    y = np.arange(len(margins)) % 3 // 2
    likelihood, signs = Classes(y, np.arange(2)).likelihood(weights), 2 * y - 1
    changes = np.pad(np.float32(signs * changes), (0, -len(y) % 8))
    return row_loops.along_line(likelihood, signs * margins, changes, u)


@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.parametrize("n_rows", [5, 512, 520, 20_000])
@pytest.mark.parametrize("scale", [1e-3, 3, 1e6])
def test_log_likelihood_and_its_derivatives(n_rows, scale, is_weighted):
    rng = np.random.default_rng(0)
    margins = rng.normal(scale=scale, size=n_rows)
    changes = rng.standard_normal(n_rows, dtype=np.float32)
    weights = rng.integers(1, 64, n_rows) / 16 if is_weighted else None
    moved = margins + 0.01 * changes.astype(np.float64)
    terms = (weights if is_weighted else 1) * np.array(
        [
            log_expit(moved),
            changes * expit(-moved),
            changes**2 * expit(moved) * expit(-moved),
        ]
    )
    value, direct, projected = along_line(margins, changes, 0.01, weights)
    assert_sums_to(value, terms[0])
    assert_sums_to(direct, terms)
    assert_sums_to(projected, terms)


def test_a_difference_of_log_likelihoods_on_tall_data():
    rng = np.random.default_rng(0)
    margins = rng.normal(1, 2, size=200_000)
    changes = rng.standard_normal(len(margins), dtype=np.float32)
    before, after = (along_line(margins, changes, u)[0] for u in (0, 0.01))
    exact = log_expit(margins + 0.01 * np.float64(changes)) - log_expit(margins)
    # Roundings are unbiased, so they add up like a random walk.
    assert abs(after - before - exact.sum()) < 4 * ROUNDING * np.sqrt(len(margins))


def test_margins_beyond_single_precision_stay_comparable():
    changes = np.ones(8, dtype=np.float32)
    assert -np.inf < along_line(np.full(8, -1e100), changes, 0)[0] < -1e30
    assert along_line(np.full(8, 1e100), changes, 0)[0] == 0


@pytest.mark.parametrize("n_rows", [24, 1040])
@pytest.mark.parametrize("count", range(1, 10))
def test_products_and_sums_of_columns(count, n_rows):
    rng = np.random.default_rng(0)
    w, x, *columns = rng.standard_normal((2 + count, n_rows), dtype=np.float32)
    products, blend, total = row_loops.with_columns(w, x, np.array(columns))
    assert_sums_to(products, np.float64(columns) * w * x)
    assert_sums_to(blend, np.vstack([x, 2 * w * products[:, None] * columns]).T)
    assert_sums_to(total, blend)


@pytest.mark.parametrize("n_rows", [5, 16, 21, 700])
@pytest.mark.parametrize("convert", [np.asarray, sparse.csc_array])
def test_moments_of_stored_columns(n_rows, convert):
    rng = np.random.default_rng(0)
    X = rng.normal(2, 3, size=(3, n_rows)) * (np.arange(n_rows) % 3 > 0)
    w, r = np.zeros((2, padded_length(n_rows)))
    w[:n_rows], r[:n_rows] = rng.random(n_rows), rng.normal(size=n_rows)
    design = prepare(convert(X.T), standardization_of(X.T), standardize=False)
    products, moments = row_loops.with_design(design, w, r)
    w, r = w[:n_rows], r[:n_rows]
    assert_allclose(products, np.column_stack([X**2 @ w, X @ r]), rtol=1e-5)
    stored = (X - design.shift[:, None]) / design.gain[:, None]
    assert_sums_to(moments, np.stack([w * stored, w * stored**2, r * stored], axis=1))


@pytest.mark.parametrize("convert", [np.asarray, sparse.csc_array])
def test_products_with_every_column(convert):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(13, 7)) * (rng.random((13, 7)) < 0.6)
    X[:, [1, 2]] = 0
    vectors, chosen = rng.normal(size=(2, 13)), np.array([5, 2, 0, 3, 1])
    vectors -= vectors.mean(axis=1, keepdims=True)
    scaling = standardization_of(X)
    design = prepare(convert(X), scaling, standardize=True)
    expected = (vectors @ X / scaling.sds)[:, chosen]
    assert_allclose(design.select(chosen).products(vectors), expected, atol=1e-5)
