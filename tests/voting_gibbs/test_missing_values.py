"""Gaps: filled from correlated columns in training, and otherwise by the mean."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from sklearn_bayes_hd import VotingGibbsClassifier, VotingGibbsRegressor
from sklearn_bayes_hd._outcomes import Numbers
from sklearn_bayes_hd._rows import Rows, standardization_of
from sklearn_bayes_hd.voting_gibbs import _gaps
from sklearn_bayes_hd.voting_gibbs._candidates import choose_candidates
from sklearn_bayes_hd.voting_gibbs._design import prepare
from tests.common.estimators import VOTING_GIBBS, fit_to, for_each, make_data, quick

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


def linked_markers(n_rows, n_blocks, seed=0):
    """Return genotypes in blocks of six, which differ from each other in few rows."""
    rng = np.random.default_rng(seed)
    X = rng.binomial(2, 0.3, size=(n_rows, n_blocks)).repeat(6, axis=1)
    is_changed = rng.random(X.shape) < 0.03
    return np.where(is_changed, rng.binomial(2, 0.3, size=X.shape), X).astype(float)


def punched(X, share=0.1):
    return np.where(np.random.default_rng(1).random(X.shape) < share, np.nan, X)


def as_sampled(X, y, weights=None, **parameters):
    """Return the columns that a sampler sees, in the order and units of X."""
    estimator = VotingGibbsRegressor(**parameters)
    estimator.n_features_in_ = X.shape[1]
    design, columns, *_ = choose_candidates(estimator, Rows(X, Numbers(y), weights))
    stored = design.as_sparse().toarray() if sparse.issparse(X) else None
    if stored is None:
        stored = design.standardized(np.arange(X.shape[1]))
    values = (stored.T * design.gain + design.shift) * columns.scale + columns.center
    assert_allclose(np.average(values, 0, weights), columns.fill, atol=1e-6)
    return values[:, np.argsort(columns.source)]


@pytest.mark.parametrize("standardize", [True, False])
@pytest.mark.parametrize("convert", CONTAINERS)
def test_gaps_are_filled_and_known_values_are_kept(convert, standardize):
    whole = linked_markers(300, 5)
    X = punched(whole)
    values = as_sampled(convert(X), whole[:, 0], standardize=standardize)
    is_gap = np.isnan(X)
    assert_allclose(values[~is_gap], whole[~is_gap], atol=1e-6)
    # Means would leave the variance, 0.42. The changed rows alone leave 0.025.
    assert np.mean((values - whole)[is_gap] ** 2) < 0.05


def test_the_outcome_enters_no_value():
    X = punched(linked_markers(100, 5))
    y, other = np.random.default_rng(0).normal(size=(2, 100))
    assert_array_equal(as_sampled(X, y), as_sampled(X, other))


def test_unrelated_columns_keep_their_means():
    X = punched(np.random.default_rng(0).normal(size=(60, 500)))
    expected = np.where(np.isnan(X), np.nanmean(X, axis=0), X)
    differs = np.abs(as_sampled(X, np.arange(60.0)) - expected).max(axis=0) > 1e-5
    assert differs.mean() <= 0.01


def test_a_wild_value_does_not_spread():
    X = linked_markers(3000, 1)
    X[0, :2] = np.nan, 30
    X[0, 2:] = np.nan
    assert as_sampled(X, X[:, 1])[0, 0] == pytest.approx(2, abs=1e-5)


@pytest.mark.parametrize("convert", CONTAINERS[:2])
def test_weights_fill_as_repeated_rows_do(convert):
    X, y = punched(linked_markers(100, 3)), np.arange(100.0)
    weights = 1 + np.arange(100) % 3
    repeated = as_sampled(convert(X.repeat(weights, axis=0)), y.repeat(weights))
    weighted = as_sampled(convert(X), y, 1.0 * weights)
    assert_allclose(weighted.repeat(weights, axis=0), repeated, atol=1e-4)


def test_a_small_budget_goes_to_the_causes_and_the_covariates(monkeypatch):
    monkeypatch.setattr(_gaps, "_count_searches", lambda design: 24)
    whole = linked_markers(400, 100)
    # Markers 300 to 400 stand in for the covariate, and the second cause is hidden.
    whole[:, 300:400] += whole[:, [599]]
    y = 5 * whole[:, 599] + 2 * whole[:, 60] + 0.7 * whole[:, 120]
    y += np.random.default_rng(0).normal(size=400)
    y[:2] = 1e4
    X = punched(whole)
    values = as_sampled(X, y, always_include=[599])
    is_filled = np.nanstd(np.where(np.isnan(X), values, np.nan), axis=0) > 1e-3
    assert is_filled[[*range(60, 66), *range(120, 126), 599]].all()
    assert is_filled.sum() <= 48


@for_each(VOTING_GIBBS)
def test_a_neighbour_with_fewer_gaps_does_not_beat_the_cause(Estimator):
    X = linked_markers(1500, 3)
    y = 3 * X[:, 0] - 2 + np.random.default_rng(0).logistic(size=1500)
    X[:, 0] = punched(X[:, 0], 0.2)
    model = fit_to(quick(Estimator, n_warmup=30, n_draws=50), X, y > 0)
    assert [0 in found["features"] for found in model.credible_sets(X)] == [True]


def test_an_old_fit_without_column_means_refuses_nan():
    X, y = make_data()
    model = quick(VotingGibbsClassifier).fit(X, y)
    expected = model.predict_proba(X)
    model._columns_["fill"] += np.nan
    assert np.array_equal(model.predict_proba(X), expected)
    with pytest.raises(ValueError, match="lacks the column means"):
        model.predict(np.full((1, 5), np.nan))
