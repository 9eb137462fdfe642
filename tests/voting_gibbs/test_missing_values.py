"""NaN carries no information: it counts as its column's mean."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from sklearn_bayes_hd import VotingGibbsClassifier
from sklearn_bayes_hd._rows import standardization_of
from sklearn_bayes_hd.voting_gibbs._design import prepare

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
CONTAINERS = [np.asarray, sparse.csr_array, sparse.csc_array]


def with_gaps():
    rng = np.random.default_rng(0)
    X = rng.normal(3, 2, size=(40, 8))
    y = X[:, 0] > 3
    X[:, 2] *= rng.random(40) < 0.3
    X[:, 3] += 1e9
    X[:, 4] = 0.1
    X[rng.random(X.shape) < 0.2] = np.nan
    X[0], X[:, 7] = np.nan, np.nan
    return X, y


@pytest.mark.parametrize("convert", CONTAINERS)
def test_columns_are_scaled_by_the_values_that_are_there(convert):
    X, _ = with_gaps()
    scaling = standardization_of(convert(X))
    design = prepare(convert(X), scaling, standardize=True)
    assert_array_equal(np.flatnonzero(~scaling.varies), [4, 7])
    for j in np.flatnonzero(scaling.varies):
        entries = slice(design.starts[j], design.stops[j])
        column = np.full(40, design.shift[j])
        rows = slice(None) if design.rows is None else design.rows[entries]
        column[rows] += design.values[entries]
        expected = (X[:, j] - np.nanmean(X[:, j])) / np.nanstd(X[:, j])
        assert_allclose(column, np.nan_to_num(expected), atol=1e-6)


@pytest.mark.parametrize("standardize", [True, False])
@pytest.mark.parametrize("convert", CONTAINERS)
def test_a_missing_value_predicts_as_the_mean_does(convert, standardize):
    X, y = with_gaps()
    X = X[:, :3]
    estimator = VotingGibbsClassifier(
        standardize=standardize, n_warmup=30, n_draws=30, random_state=0
    ).fit(convert(X), y)
    filled = np.where(np.isnan(X), np.nanmean(X, axis=0), X)
    assert estimator.inclusion_probabilities_[0] > 0.9
    assert_allclose(
        estimator.predict_proba(convert(X)), estimator.predict_proba(filled)
    )
