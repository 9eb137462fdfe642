import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from sklearn_bayes_hd.datasets import make_sparse_regression


@pytest.mark.parametrize("genotypes", [False, True])
def test_the_parameters_explain_their_share(genotypes):
    X, y, truth = make_sparse_regression(
        4000,
        30,
        sparse_share=0.7,
        correlation=0.9,
        genotypes=genotypes,
        return_params=True,
        random_state=0,
    )
    assert_array_equal(np.flatnonzero(truth.coef), truth.support)
    assert_allclose([np.var(X @ truth.coef), truth.noise_scale**2], [0.7, 0.3])
    errors = (y - X @ truth.coef - truth.intercept) / truth.noise_scale
    assert abs(np.mean(errors**2) - 1) < 4 * np.sqrt(2 / len(y))
    neighbours = np.diag(np.corrcoef(X.T), 1).mean()
    assert 0.55 < neighbours < 0.9 if genotypes else abs(neighbours - 0.9) < 0.01
    assert np.isin(X, [0, 1, 2]).all() == genotypes


def test_a_dense_share_involves_every_feature():
    *_, truth = make_sparse_regression(dense_share=0.3, return_params=True)
    assert np.all(truth.coef != 0)
    assert_allclose(truth.noise_scale**2, 0.2)


@pytest.mark.parametrize(
    "params", [{"dense_share": 0.6}, {"n_informative": 1001}, {"correlation": 1}]
)
def test_impossible_requests(params):
    with pytest.raises(ValueError, match=next(iter(params))):
        make_sparse_regression(**params)
