"""Columns seen through their quantiles."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from sklearn_bayes_hd._rows import N_KNOTS, knots_of, ranks_of

LEVELS = (np.arange(N_KNOTS) + 0.5) / N_KNOTS


def test_ranks_interpolate_the_quantiles():
    rng = np.random.default_rng(0)
    X, new = rng.normal(size=(50, 300)), 2 * rng.normal(size=(20, 300))
    X[::7, ::2] = new[0, 0] = np.nan
    knots = knots_of(X)
    assert_allclose(
        knots.table[1:].T, np.nanquantile(X, LEVELS, axis=0, method="midpoint")
    )
    places = [
        np.interp(np.append(values, 0), own, range(N_KNOTS))
        for values, own in zip(new.T, knots.table[1:], strict=True)
    ]
    places = np.transpose(places)
    assert_allclose(ranks_of(new, knots), places[:-1] - places[-1], atol=1e-3)


def test_a_rare_value_differs_from_the_tied_ones():
    X = np.eye(100, 1)
    ranks = ranks_of(np.array([[-1.0], [0], [1], [1e300]]), knots_of(X))
    assert ranks.ravel().tolist() == [-5.5, 0, 5.5, 5.5]


@pytest.mark.parametrize("container", [sparse.csr_array, sparse.csc_array])
def test_sparse_data_stay_sparse_and_get_the_same_ranks(container):
    rng = np.random.default_rng(0)
    X = rng.integers(-3, 6, (40, 30)) * (rng.random((40, 30)) < np.linspace(0, 1, 30))
    X = np.where(rng.random(X.shape) < 0.1, np.nan, X)
    X[:, 5] = np.nan
    S = container(X)
    S.data[::5] = 0
    knots = knots_of(S.toarray())
    np.testing.assert_equal(tuple(knots_of(S)), tuple(knots))
    assert len(knots.table) < 30
    assert ranks_of(S, knots).nnz == S.nnz
    assert_array_equal(ranks_of(S, knots).toarray(), ranks_of(S.toarray(), knots))
