import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from scipy.special import softmax

from sklearn_bayes_hd.datasets import make_interactions
from tests.monte_carlo import assert_distributed_as, assert_unbiased
from tests.reference.interactions import rows_by_pattern


@pytest.mark.parametrize("structure", ["all", "sequence"])
@pytest.mark.parametrize("n_classes", [2, 3])
def test_labels_follow_the_returned_coefficients(structure, n_classes):
    options = {"structure": structure, "n_classes": n_classes, "random_state": 0}
    X, y, params = make_interactions(5_000, 4, **options, return_params=True)
    rows = rows_by_pattern(X, 2, structure)
    patterns = [tuple(pattern.items()) for pattern in params.patterns]
    assert sorted(patterns) == sorted(rows)
    logits = np.zeros((len(X), n_classes))
    for pattern, coef in zip(patterns, params.coef, strict=True):
        logits[list(rows[pattern]), -coef.size :] += coef
    assert_allclose(params.proba, softmax(logits, axis=1))

    surprises = np.eye(n_classes)[y] - params.proba
    assert_unbiased(np.c_[surprises, surprises * params.proba], 0, max_error=0.01)
    assert_array_equal(make_interactions(5_000, 4, **options)[1], y)


@pytest.mark.parametrize(
    ("coef_prior", "cdf", "scales"),
    [
        ("cauchy", stats.cauchy.cdf, [1, 1 / 16]),
        ("gaussian", stats.norm.cdf, [1, 0.25]),
    ],
)
def test_coefficients_follow_their_prior(coef_prior, cdf, scales):
    options = {"order": 1, "n_levels": 100, "coef_prior": coef_prior, "random_state": 0}
    params = make_interactions(500, 16, **options, return_params=True)[2]
    assert_allclose(params.scales, scales)
    assert_distributed_as(params.coef[1:] / scales[1], cdf)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"scales": [1, 1]}, "list of 3 numbers"),
        ({"scales": [1, -1, 1]}, "Each of scales"),
        ({"n_features": 60, "order": 20}, "Lower either"),
        ({"n_classes": 1}, "n_classes"),
    ],
)
def test_make_interactions_refuses_bad_options(options, message):
    with pytest.raises(ValueError, match=message):
        make_interactions(**options)
