"""Credible sets: the search on made-up draws, and the sets of real fits."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import sparse

from sklearn_bayes_hd import VotingGibbsClassifier
from sklearn_bayes_hd.voting_gibbs._findings._correlations import Correlations
from sklearn_bayes_hd.voting_gibbs._findings._credible_sets import find_credible_sets
from tests.common.estimators import quick, short_chains

pytestmark = short_chains


def columns_with(correlation):
    noise = np.random.default_rng(0).normal(size=(50, len(correlation)))
    basis = np.linalg.qr(noise - noise.mean(axis=0))[0]
    return basis @ np.linalg.cholesky(correlation).T


def search(subsets, X, level=0.95, min_correlation=0.5):
    """Find the sets, from the number of draws that each subset has."""
    draws = [subset for subset, count in subsets.items() for _ in range(count)]
    included = [[j in draw for draw in draws] for j in range(X.shape[1])]
    included = sparse.csr_array(np.array(included, dtype=np.int32))
    found = find_credible_sets(included, Correlations(X), level, min_correlation)
    return [sorted(s.features) for s in found]


def fit(X, y, **parameters):
    lengths = {"n_warmup": 100, "n_draws": 300}
    return quick(VotingGibbsClassifier, **lengths | parameters).fit(X, y)


ALIKE = columns_with(0.8 + 0.2 * np.eye(4))


def test_probabilities_are_not_added_up():
    assert search({(0, 1): 60, (): 40}, ALIKE) == []
    assert search({(0, 1): 60, (2,): 36, (): 4}, ALIKE) in ([[0, 2]], [[1, 2]])


def test_two_signals_among_similar_features_get_a_set_each():
    subsets = {(0, 2): 36, (0, 3): 24, (1, 2): 24, (1, 3): 16}
    assert sorted(search(subsets, ALIKE)) == [[0, 1], [2, 3]]


def test_a_leader_that_others_make_needless_is_dropped():
    assert search({(0, 1): 30, (0, 2): 30, (1,): 20, (2,): 20}, ALIKE) == [[1, 2]]


def test_a_feature_that_would_block_the_set_is_passed_over():
    correlation = np.full((4, 4), 0.7) + 0.3 * np.eye(4)
    correlation[1, 2:] = correlation[2:, 1] = 0.3
    subsets = {(0,): 50, (1,): 20, (2,): 15, (3,): 15}
    assert search(subsets, columns_with(correlation), level=0.8) == [[0, 2, 3]]


@given(st.integers(0, 10**6), st.floats(0.3, 1), st.floats(0, 0.95))
def test_sets_are_disjoint_pure_probable_and_minimal(seed, level, min_correlation):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(30, 12)).cumsum(axis=1) * rng.choice([-1, 1], size=12)
    included = rng.random((12, 80)) < rng.beta(1, 1, size=(12, 1))
    draws = sparse.csr_array(included.astype(np.int32))
    sets = find_credible_sets(draws, Correlations(X), level, min_correlation)
    members = [j for found in sets for j in found.features]
    assert len(members) == len(set(members))
    for features, probability, purity in sets:
        assert probability == included[features].any(axis=0).mean() >= level - 1e-9
        assert_allclose(purity, np.abs(np.corrcoef(X[:, features].T)).min())
        assert purity >= min_correlation - 1e-7
        for fewer in combinations(features, len(features) - 1):
            assert included[list(fewer)].any(axis=0).mean() < level


@pytest.mark.parametrize("convert", [np.asarray, sparse.csr_array, sparse.csc_array])
def test_correlations_fill_gaps_and_survive_offsets(convert):
    rng = np.random.default_rng(0)
    X = rng.poisson(0.7, size=(40, 5)).cumsum(axis=1).astype(float)
    X[rng.random(X.shape) < 0.1] = np.nan
    expected = np.abs(np.corrcoef(np.where(np.isnan(X), np.nanmean(X, axis=0), X).T))
    X = np.column_stack([X + np.array([0, 1e9, 0, 0, 0]), [0.1] * 40, [np.nan] * 40])
    found = Correlations(convert(X)).between(np.arange(7))
    assert_allclose(found, np.pad(expected, (0, 2)), atol=1e-6)


@pytest.fixture(scope="module")
def copies():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.binomial(2, 0.4, size=(200, 60)).astype(float))
    X.iloc[:, :10] = np.outer(X[0], [1, -2] * 5)
    y = 2 * (X[0] - X[30]) + rng.logistic(size=200) > 0
    return X.add_prefix("rs"), y


@pytest.mark.parametrize(
    ("convert", "has_gaps"), [(pd.DataFrame, False), (sparse.csr_array, True)]
)
def test_ten_copies_give_one_set_of_ten(copies, convert, has_gaps):
    X, y = copies
    X = convert(X.mask((X.index < 5 * has_gaps)[:, None] & X.notna()))
    single, ten = fit(X, y).credible_sets(X)
    assert list(single["features"]) == [30]
    assert sorted(ten["features"]) == list(range(10))
    assert ten["min_correlation"] == 1
    assert ten.keys() == {"features", "names", "probability", "min_correlation"}


def test_sets_agree_with_the_other_methods_and_skip_forced_columns(copies):
    X, y = copies
    model = fit(X, y, always_include=["rs30"])
    (found,) = model.credible_sets(X, level=0.5)
    assert found["names"] == list(X.columns[found["features"]])
    assert found["probability"] == model.group_inclusion_probability(found["names"])
    assert np.all(np.diff(model.inclusion_probabilities_[found["features"]]) <= 0)
    assert len(found["features"]) == 10


def test_noise_gives_no_set():
    X = np.random.default_rng(0).normal(size=(100, 50)).repeat(4, axis=1)
    assert fit(X, np.arange(100) % 2).credible_sets(X) == []


def test_each_class_has_its_own_sets():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(400, 10))
    logits = np.column_stack([2.5 * X[:, :2], np.zeros((400, 3))])
    y = np.array([*"abcde"])[(logits + rng.gumbel(size=logits.shape)).argmax(axis=1)]
    sets = fit(X, y, n_draws=100).credible_sets(X)
    assert [(s["class"], s["names"]) for s in sets] == [("a", ["x0"]), ("b", ["x1"])]


def test_bad_requests_are_named(copies):
    X, y = copies
    model = fit(X, y, n_chains=1)
    with pytest.raises(ValueError, match="level must be"):
        model.credible_sets(X, 95)
    with pytest.raises(ValueError, match="min_correlation must be"):
        model.credible_sets(X, min_correlation=-0.5)
    with pytest.raises(ValueError, match="same order"):
        model.credible_sets(X.iloc[:, ::-1])
    with pytest.raises(ValueError, match="at least two rows"):
        model.credible_sets(X[:1])
