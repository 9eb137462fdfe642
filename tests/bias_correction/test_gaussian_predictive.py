import numpy as np
import pytest
from numpy.testing import assert_allclose

from sklearn_bayes_hd.bias_correction._gaussian._predictive import (
    Features,
    log_densities,
    log_likelihood,
)


@pytest.mark.parametrize("log_g_range", [(-15, -1), (-0.1, 0.1), (2, 3), (-9, 9)])
@pytest.mark.parametrize("strongest", [1e-6, 0.1, 0.9, 1])
@pytest.mark.parametrize("sizes", [(1, 3), (40, 160)])
def test_interpolation_agrees_with_one_g_at_a_time(sizes, strongest, log_g_range):
    rng, sizes, k = np.random.default_rng(0), np.array(sizes), 200
    between = np.linspace(0, strongest, k)
    effects = np.outer(
        sizes[::-1] * [1, -1], np.sqrt(between / sizes.prod() / sizes.sum())
    )
    features = Features(
        np.tile(sizes[:, None], k), np.zeros(k), np.ones(k), effects, between
    )
    X = np.vstack([effects, rng.normal(size=(4, k)) * [[0], [0.1], [1], [1e3]]])
    gs = np.exp(np.linspace(*log_g_range, 60))

    together = log_likelihood(X, features, gs)
    alone = np.dstack([log_likelihood(X, features, g) for g in gs[:, None]])
    assert_allclose(
        together - together[:, :1, :1], alone - alone[:, :1, :1], rtol=0, atol=1e-8
    )
    by_feature = [log_densities(row, features, gs[0]) for row in X]
    assert_allclose(np.diff(np.sum(by_feature, 2)), np.diff(alone[..., 0]), atol=1e-8)
