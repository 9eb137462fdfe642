import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import stats

from sklearn_bayes_hd.datasets import make_mixture, make_naive_bayes
from tests.monte_carlo import FALSE_ALARM, assert_distributed_as, assert_unbiased


def test_naive_bayes_parameters_follow_their_priors():
    *_, params = make_naive_bayes(1, 5000, alpha=50, return_params=True, random_state=0)
    assert_distributed_as(params.theta, "uniform")
    theta, phi = params.theta, params.phi
    inner = np.abs(theta - 0.5) < 0.45  # elsewhere phi can round to 0 or 1
    levels = stats.beta.cdf(phi, 50 * theta, 50 * (1 - theta))[:, inner]
    assert_distributed_as(levels.ravel(), "uniform")


def test_naive_bayes_rows_follow_the_parameters():
    X, y, params = make_naive_bayes(
        20_000, 8, alpha=20, weight=0.3, return_params=True, random_state=0
    )
    assert set(np.unique(X)) == {0, 1}
    assert_unbiased(y, 0.3, max_error=0.01)
    for c in (0, 1):
        for column, phi in zip(X[y == c].T.astype(int), params.phi[c], strict=True):
            assert stats.binomtest(column.sum(), column.size, phi).pvalue > FALSE_ALARM


def test_mixture_is_naive_bayes_with_noisy_labels():
    X, y, params = make_mixture(
        20_000, 3, label_noise=0.2, return_params=True, random_state=0
    )
    same_X, z = make_naive_bayes(20_000, 3, random_state=0)
    assert_array_equal(X, same_X)
    assert_array_equal(params.z, z)
    assert_unbiased(y != z, 0.2, max_error=0.01)


@pytest.mark.parametrize(
    ("name", "value"),
    [("n_samples", 0), ("alpha", 0), ("weight", 1), ("label_noise", np.nan)],
)
def test_bad_arguments_are_named(name, value):
    with pytest.raises(ValueError, match=name):
        make_mixture(**{name: value})
