import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from sklearn_bayes_hd import VotingGibbsClassifier
from sklearn_bayes_hd.datasets import make_sparse_logistic
from sklearn_bayes_hd.voting_gibbs._prediction._voting import spread_evenly
from tests.monte_carlo import assert_unbiased
from tests.reference.voting_gibbs import class_probabilities

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


@pytest.fixture(params=[2, 3], ids="{} classes".format)
def data(request):
    return make_sparse_logistic(70, 20, n_classes=request.param, random_state=0)


def fit(X, y, **parameters):
    estimator = VotingGibbsClassifier(
        n_chains=2, n_warmup=20, n_draws=200, random_state=0
    )
    return estimator.set_params(**parameters).fit(X, y)


def test_soft_vote_is_the_mean_of_the_draws_probabilities(data):
    X, y = data
    estimator = fit(X, y)
    draws = estimator._all_draws()
    rows = np.column_stack([np.ones(len(X)), (X - X.mean(axis=0)) / X.std(axis=0)])
    logits = (rows @ draws.matrix.T).reshape(len(X), draws.n_draws, draws.n_predictors)
    each = class_probabilities(logits)
    assert_allclose(estimator.predict_proba(X), each.mean(axis=1), rtol=1e-10)
    assert_allclose(
        estimator.predict_interval(X, level=0.8),
        np.moveaxis(np.quantile(each, [0.1, 0.9], axis=1), 0, 2),
        rtol=1e-10,
    )


@pytest.mark.parametrize("voting", ["soft", "hard"])
def test_stages_equal_fits_with_fewer_votes(data, voting):
    X, y = data
    stages = list(fit(X, y, n_votes=15, voting=voting).staged_predict_proba(X))
    assert len(stages) == 15
    for n_votes in (1, 4, 15):
        proba = fit(X, y, n_votes=n_votes, voting=voting).predict_proba(X)
        assert_allclose(stages[n_votes - 1], proba, atol=1e-12)


def test_hard_votes_are_whole_and_average_to_the_soft_vote(data):
    X, y = data
    hard = fit(X, y, n_votes=7, voting="hard")
    # Rows that differ in their last digits get votes of their own.
    near_copies = X[0] + 1e-12 * np.arange(4000)[:, None]
    shares = hard.predict_proba(near_copies)
    assert_allclose(7 * shares, np.round(7 * shares), atol=1e-12)
    soft = fit(X, y, n_votes=7).predict_proba(X[:1])[0]
    assert_unbiased(shares, soft, max_error=0.005)


def test_hard_votes_depend_on_the_row_alone(data):
    X, y = data
    X = np.round(X)
    estimator = fit(X, y, n_votes=5, voting="hard")
    proba = estimator.predict_proba(X)
    assert_array_equal(estimator.predict_proba(X[::-1])[::-1], proba)
    assert_array_equal(estimator.predict_proba(X[3:4]), proba[3:4])
    assert_array_equal(estimator.predict_proba(X.astype(np.float32)), proba)
    assert_array_equal(estimator.predict_proba(sparse.csc_array(X)), proba)


def test_a_tied_vote_goes_to_the_first_class():
    X, y = make_sparse_logistic(70, 5, coef_scale=0.3, random_state=0)
    estimator = fit(X, y, n_votes=2, voting="hard")
    is_tied = estimator.predict_proba(X)[:, 0] == 0.5
    assert is_tied.any()
    assert_array_equal(estimator.predict(X)[is_tied], 0)


def test_summaries_use_every_draw_whatever_the_vote(data):
    X, y = data
    every, few = fit(X, y), fit(X, y, n_votes=1, voting="hard")
    assert_array_equal(few.inclusion_probabilities_, every.inclusion_probabilities_)
    assert_array_equal(few.coef_, every.coef_)
    assert_array_equal(few.predict_interval(X), every.predict_interval(X))


@given(st.integers(1, 5), st.integers(1, 300))
def test_any_leading_voters_are_spread_evenly(n_chains, n_draws):
    order = spread_evenly(n_chains, n_draws)
    assert_array_equal(np.sort(order), np.arange(n_chains * n_draws))
    chains, draws = np.divmod(order, n_draws)
    assert_array_equal(chains, np.arange(len(order)) % n_chains)
    for count in range(2, n_draws + 1):
        gaps = np.diff(np.sort(draws[::n_chains][:count]))
        assert gaps.min() >= n_draws // (2 * count)


def test_more_votes_than_draws_is_refused(data):
    with pytest.raises(ValueError, match=r"n_votes=401 is more .* Raise n_draws"):
        fit(*data, n_votes=401)


def test_class_prior_shifts_each_voters_logits(data):
    X, y = data
    shares = np.bincount(y) / len(y)
    prior = np.arange(1, len(shares) + 1) / np.arange(len(shares) + 1).sum()
    plain, shifted = fit(X, y), fit(X, y, class_prior=prior)
    logits = plain._all_draws().linear_predictors(X, plain._sources)
    each = class_probabilities(logits.transpose(1, 2, 0)) * prior / shares
    expected = np.mean(each / each.sum(axis=2, keepdims=True), axis=1)
    assert_allclose(shifted.predict_proba(X), expected, rtol=1e-10)
    assert_allclose([*shifted.staged_predict_proba(X)][-1], expected, rtol=1e-10)
    assert_array_equal(shifted.inclusion_probabilities_, plain.inclusion_probabilities_)
