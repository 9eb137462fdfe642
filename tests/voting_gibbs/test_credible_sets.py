"""Credible sets: the search on made-up draws, and the sets of real fits."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import sparse

from sklearn_bayes_hd import VotingGibbsClassifier, VotingGibbsRegressor
from sklearn_bayes_hd.voting_gibbs._findings._correlations import (
    Correlations,
    label_copies,
)
from sklearn_bayes_hd.voting_gibbs._findings._credible_sets import SetFinder
from sklearn_bayes_hd.voting_gibbs._findings._search import Search
from tests.common.estimators import VOTING_GIBBS, fit_to, for_each, quick, short_chains
from tests.monte_carlo import assert_unbiased

pytestmark = short_chains


def columns_with(correlation):
    noise = np.random.default_rng(0).normal(size=(50, len(correlation)))
    basis = np.linalg.qr(noise - noise.mean(axis=0))[0]
    return basis @ np.linalg.cholesky(correlation).T


def find(included, X, level=0.95, min_correlation=0.5):
    finder = SetFinder(X, np.arange(X.shape[1]), np.zeros(X.shape[1]))
    return finder.find(
        sparse.csr_array(included, dtype=np.int32), level, min_correlation
    )


def search(subsets, X, level=0.95, min_correlation=0.5):
    """Find the sets, from the number of draws that each subset has."""
    draws = [subset for subset, count in subsets.items() for _ in range(count)]
    included = np.array([[j in draw for draw in draws] for j in range(X.shape[1])])
    shuffled = np.random.default_rng(0).permutation(included, axis=1)
    return [sorted(s.features) for s in find(shuffled, X, level, min_correlation)]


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
@pytest.mark.slow
def test_sets_are_disjoint_pure_and_probable(seed, level, min_correlation):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(30, 12)).cumsum(axis=1) * rng.choice([-1, 1], size=12)
    included = rng.random((12, 80)) < rng.beta(1, 1, size=(12, 1))
    sets = find(included, X, level, min_correlation)
    members = [j for found in sets for j in found.features]
    assert len(members) == len(set(members))
    for features, probability, purity in sets:
        assert included[features].any(axis=0).mean() >= probability >= level - 1e-9
        assert_allclose(purity, np.abs(np.corrcoef(X[:, features].T)).min())
        assert purity >= min_correlation - 1e-7


@given(st.integers(0, 10**6), st.floats(0.3, 1), st.floats(0, 0.95))
def test_the_search_keeps_no_needless_feature(seed, level, limit):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(30, 12)).cumsum(axis=1)
    included = rng.random((12, 80)) < rng.beta(1, 1, size=(12, 1))
    draws, sizes = sparse.csr_array(included, dtype=np.int32), np.ones(12, dtype=int)
    for group in Search(draws, sizes, Correlations(X), level, limit).run():
        for i in range(len(group)):
            assert included[np.delete(group, i)].any(axis=0).mean() < level


@pytest.mark.parametrize("draws_per_visit", [1, 4])
@pytest.mark.slow
def test_near_copies_have_the_stated_probability(draws_per_visit):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(50, 1)) + 0.1 * rng.normal(size=(50, 100))
    errors = []
    for chances in rng.dirichlet(np.full(100, 3.0), size=20):
        visits = rng.choice(100, size=200, p=chances).repeat(draws_per_visit)
        (found,) = find(visits == np.arange(100)[:, None], X, level=0.8)
        errors.append(chances[found.features].sum() - found.probability)
    assert_unbiased(errors, 0, max_error=0.01)


def test_a_clear_choice_costs_no_probability():
    included = np.arange(100) % 25 == np.arange(4)[:, None]
    included[0] = ~included[1:].any(axis=0)
    included[1] |= np.arange(100) % 25 > 15
    included[0] &= ~included[1]
    (found,) = find(included, ALIKE, level=0.9)
    assert (list(found.features), found.probability) == ([0, 1], 0.92)


@pytest.mark.parametrize("convert", [np.asarray, sparse.csc_array])
def test_copies_differ_only_in_units_offset_and_sign(convert):
    a, b = np.random.default_rng(0).poisson(1.0, size=(2, 500))
    nearly = a + (np.arange(500) == 3)
    X = np.column_stack([a, b, np.float32(0.1 * a), nearly, 2 - a, 0 * a, 0 * a, b])
    labels = label_copies(convert(X), np.arange(8))
    assert [*map(list(labels).index, labels)] == [0, 1, 0, 3, 0, 5, 6, 1]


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


@for_each(VOTING_GIBBS)
def test_more_copies_than_draws_give_one_set_of_them_all(Estimator):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(100, 50))
    X = np.hstack([X, np.outer(X[:, 0], rng.choice([-1, 1], size=2999))])
    model = quick(Estimator, n_warmup=60, n_draws=100)
    if Estimator is VotingGibbsRegressor:
        model.set_params(dense_scale=0)
    (found,) = fit_to(model, X, 3 * X[:, 0] > rng.logistic(size=100)).credible_sets(X)
    assert sorted(found["features"]) == [0, *range(50, 3049)]


def test_a_prior_can_choose_between_copies(copies):
    X, y = copies
    rates = np.where(np.arange(60) < 2, 0.1, 1e-4)
    model = fit(X, y, subset_prior="bernoulli", inclusion_prob=rates)
    model.set_params(subset_prior="auto")
    assert [sorted(s["features"]) for s in model.credible_sets(X)] == [[30], [0, 1]]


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
