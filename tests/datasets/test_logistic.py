import numpy as np
import pytest
from numpy.testing import assert_array_equal

from sklearn_bayes_hd.datasets import make_sparse_logistic
from tests.monte_carlo import assert_unbiased
from tests.reference.voting_gibbs import class_probabilities


@pytest.mark.parametrize("n_classes", [2, 4])
def test_labels_follow_the_returned_parameters(n_classes):
    X, y, truth = make_sparse_logistic(
        20_000, 8, n_classes=n_classes, return_params=True, random_state=0
    )
    assert_array_equal(np.count_nonzero(truth.coef, axis=1), 3)
    assert_array_equal(truth.support, np.flatnonzero(truth.coef.any(axis=0)))
    proba = class_probabilities(X @ truth.coef.T + truth.intercept)
    residuals = np.eye(n_classes)[y] - proba
    with_ones = np.column_stack([X, np.ones(len(X))])
    assert_unbiased(residuals[:, :, None] * with_ones[:, None], 0, max_error=0.005)


def test_more_informative_features_than_features_is_refused():
    with pytest.raises(ValueError, match="n_informative must be at most n_features=2"):
        make_sparse_logistic(n_features=2)
