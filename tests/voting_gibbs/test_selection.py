import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.feature_selection import RFE, SelectFromModel

from sklearn_bayes_hd import VotingGibbsClassifier
from sklearn_bayes_hd.voting_gibbs._findings._selection import (
    within_false_discovery_rate,
)
from tests.common.estimators import quick, short_chains

pytestmark = short_chains


@pytest.fixture(scope="module")
def data():
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(80, 300))).add_prefix("g")
    X["g5"] = 1.0
    return X, X["g7"] > X["g42"]


def fit(X, y, **parameters):
    lengths = {"n_warmup": 100, "n_draws": 100}
    return quick(VotingGibbsClassifier, **lengths | parameters).fit(X, y)


def test_support_is_the_relevant_features(data):
    estimator = fit(*data)
    assert_array_equal(estimator.get_support(indices=True), [7, 42])
    assert_array_equal(np.flatnonzero(estimator.get_support(fdr=0.05)), [7, 42])
    assert estimator.get_support(fdr=1).all()
    assert estimator.inclusion_probabilities_[5] == 0


@pytest.mark.parametrize(
    ("fdr", "selected"),
    [(0.005, []), (0.06, [1, 3]), (0.2, [0, 1, 3]), (0.36, [0, 1, 2, 3])],
)
def test_false_discovery_rate_takes_the_largest_set(fdr, selected):
    mask = within_false_discovery_rate(np.array([0.6, 0.99, 0.1, 0.9]), fdr)
    assert_array_equal(np.flatnonzero(mask), selected)


@pytest.mark.parametrize(
    "columns", [["g3", "g5"], [3, 5], np.array([-297, 5]), np.isin(range(300), [3, 5])]
)
def test_always_include_takes_names_indices_and_masks(data, columns):
    estimator = fit(*data, always_include=columns)
    assert_array_equal(estimator.get_support(indices=True), [3, 5, 7, 42])
    assert_array_equal(estimator.inclusion_probabilities_[[3, 5]], 1)
    assert estimator.coef_[0, 3] != 0
    assert estimator.coef_[0, 5] == 0


@pytest.mark.parametrize(
    ("parameters", "error", "message"),
    [
        ({"always_include": ["age"]}, ValueError, "'age', which is neither"),
        ({"always_include": [300]}, ValueError, "an index below 300"),
        ({"always_include": [1.5]}, ValueError, "always_include holds 1.5"),
        ({"always_include": [True]}, ValueError, "always_include holds True"),
        ({"always_include": "g3"}, TypeError, "must be a list"),
        ({"inclusion_prob": [0.5, 0.5]}, ValueError, "each of the 300 features"),
        ({"inclusion_prob": [np.nan] * 300}, ValueError, r"numbers in \[0, 1\]"),
    ],
)
def test_bad_columns_are_named(data, parameters, error, message):
    with pytest.raises(error, match=message):
        fit(*data, **parameters)


def test_names_need_a_frame(data):
    X, y = data
    with pytest.raises(ValueError, match="first column's name is 'x0'"):
        fit(X.to_numpy(), y, always_include=["g3"])


def test_forced_columns_are_not_discoveries(data):
    estimator = fit(*data, always_include=list(range(10, 20)))
    # Counted among the discoveries, ten forced columns would let in a third one.
    support = estimator.get_support(indices=True, fdr=0.1)
    assert_array_equal(support, [7, *range(10, 20), 42])


def test_selectors_rank_by_inclusion_when_told_to(data):
    X, y = data
    X = X.assign(g7=1e6 * X["g7"]).iloc[:, :50]
    estimator = quick(VotingGibbsClassifier, n_warmup=50)
    by_inclusion = {"importance_getter": "feature_importances_"}
    for selector in (
        SelectFromModel(estimator, threshold=0.5, **by_inclusion),
        RFE(estimator, n_features_to_select=2, step=0.5, **by_inclusion),
    ):
        assert list(selector.fit(X, y).get_feature_names_out()) == ["g7", "g42"]
