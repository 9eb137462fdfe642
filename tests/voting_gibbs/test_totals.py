"""A column that is nearly the sum of the causes must not take their place."""

import numpy as np
import pytest
from scipy import sparse

from sklearn_bayes_hd import VotingGibbsClassifier
from sklearn_bayes_hd._rows import standardization_of
from sklearn_bayes_hd.voting_gibbs._design import prepare
from sklearn_bayes_hd.voting_gibbs._least_squares import LeastSquares
from sklearn_bayes_hd.voting_gibbs._totals import find_totals
from tests.common.estimators import quick, short_chains

pytestmark = short_chains


def with_total(n_parts, noise, *, n_rows=1000, n_features=300, correlation=0.0):
    """Return X, whose first columns and then their total stand out, and labels."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n_rows, n_features))
    X[:, :n_parts] *= np.sqrt(1 - correlation)
    X[:, :n_parts] += np.sqrt(correlation) * rng.normal(size=(n_rows, 1))
    total = X[:, :n_parts].sum(axis=1)
    total /= total.std()
    X[:, n_parts] = total + noise * X[:, n_parts]
    return X, 4 * total > rng.logistic(size=n_rows)


def totals_in(X, y, n_forced=0):
    design = prepare(X, standardization_of(X), standardize=True)
    fits = LeastSquares(design, X.shape[1] - n_forced, None)
    return [(t.whole, sorted(t.parts)) for t in find_totals(fits, 1.0 * y[None])]


def fit(X, y, **parameters):
    model = quick(VotingGibbsClassifier, n_warmup=60, n_draws=50, **parameters)
    return model.fit(X, y)


@pytest.mark.parametrize("convert", [np.asarray, sparse.csr_array])
def test_the_search_finds_parts_that_are_alike(convert):
    X, y = with_total(2, 0.25, correlation=0.8)
    assert np.corrcoef(X[:, 0], X[:, 2])[0, 1] > 0.9
    assert totals_in(convert(X), y) == [(2, [0, 1])]


def test_a_second_version_of_the_total_does_not_hide_the_parts():
    X, y = with_total(3, 0.3)
    X[:, 4] = X[:, 3] + 0.05 * X[:, 4]
    X[:, 5] = X[:, 3] + 0.2 * X[:, 5]
    assert [parts for _, parts in totals_in(X, y)] == [[0, 1, 2]]


def test_parts_are_those_that_are_free_and_matter():
    X, y = with_total(2, 0.3)
    X[:, 2] += 0.2 * X[:, -1] + 0.2 * X[:, 9]
    assert totals_in(X, y, n_forced=1)[0] == (2, [0, 1])


@pytest.mark.parametrize(("n_parts", "noise"), [(2, 0.25), (5, 0.4), (10, 0.5)])
def test_the_parts_are_found(n_parts, noise):
    model = fit(*with_total(n_parts, noise))
    assert model.get_support(indices=True).tolist() == [*range(n_parts)]


def test_a_total_that_is_the_cause_stays():
    X, _ = with_total(2, 0.25)
    y = 4 * X[:, 2] > np.random.default_rng(1).logistic(size=len(X))
    assert fit(X, y).get_support(indices=True).tolist() == [2]


@pytest.mark.parametrize("standardize", [True, False])
@pytest.mark.slow
def test_more_parts_than_a_move_holds_are_found(standardize):
    X, y = with_total(20, 0.35, n_rows=4000)
    model = fit(X + 1, y, standardize=standardize)
    assert model.inclusion_probabilities_[:20].min() > 0.9
    # But not if the prior is against them.
    rates = np.where(np.arange(300) < 20, 1e-30, 0.01)
    model = fit(X, y, subset_prior="bernoulli", inclusion_prob=rates)
    assert model.get_support(indices=True).tolist() == [20]
