"""The kernels' loops over rows, against NumPy."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.special import expit, log_expit

from sklearn_bayes_hd.voting_gibbs._design import padded_length, prepare
from sklearn_bayes_hd.voting_gibbs._logistic import _row_checks


@pytest.mark.parametrize("n_rows", [8, 512, 520, 20_000])
@pytest.mark.parametrize("scale", [1e-3, 3, 1e6])
def test_log_likelihood_and_its_derivatives(n_rows, scale):
    rng = np.random.default_rng(0)
    margins, changes = rng.normal(size=(2, n_rows)) * [[scale], [1]]
    moved = margins + 0.01 * changes
    expected = [
        log_expit(moved).sum(),
        changes @ expit(-moved),
        changes**2 @ (expit(moved) * expit(-moved)),
    ]
    value, direct, projected = _row_checks.along_line(margins, changes, 0.01)
    assert_allclose(value, expected[0], rtol=1e-12)
    assert_allclose([direct, projected], [expected] * 2, rtol=1e-11, atol=1e-12)


@pytest.mark.parametrize("count", range(1, 10))
def test_products_and_sums_of_columns(count):
    rng = np.random.default_rng(0)
    w, x, *columns = rng.normal(size=(14, 24))
    columns, slots = np.array(columns), rng.permutation(12)[:count]
    square, products, blend = _row_checks.with_columns(w, x, columns, slots)
    assert_allclose(square, w @ x**2, rtol=1e-12)
    assert_allclose(products, columns[slots] @ (w * x), rtol=1e-12)
    assert_allclose(blend, products @ columns[slots], rtol=1e-11)


@pytest.mark.parametrize("n_rows", [5, 16, 21, 700])
@pytest.mark.parametrize("convert", [np.asarray, sparse.csc_array])
def test_moments_of_a_stored_column(n_rows, convert):
    rng = np.random.default_rng(0)
    x = rng.normal(2, 3, size=n_rows) * (np.arange(n_rows) % 3 > 0)
    w, r = np.zeros((2, padded_length(n_rows)))
    w[:n_rows], r[:n_rows] = rng.random(n_rows), rng.normal(size=n_rows)
    design, _ = prepare(convert(x[:, None]), standardize=False)
    exact, rough = _row_checks.with_design(design, 0, w, r)
    w, r = w[:n_rows], r[:n_rows]
    assert_allclose(exact, [w @ x**2, r @ x], rtol=1e-5)
    assert_allclose(rough, [w @ (x - np.average(x, weights=w)) ** 2, r @ x], rtol=1e-4)
