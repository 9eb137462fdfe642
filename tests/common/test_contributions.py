"""Contributions sum to the prediction, and share it out as Shapley values do."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from sklearn_bayes_hd import (
    AutoBayesClassifier,
    AutoBayesSurvival,
    VotingGibbsClassifier,
)
from sklearn_bayes_hd._base import _contributions

from .estimators import (
    CLASSIFIERS,
    ENSEMBLES,
    VOTING_GIBBS,
    fit_to,
    for_each,
    make_data,
    quick,
    short_chains,
)

pytestmark = short_chains

EXPLAINED = [*VOTING_GIBBS, *ENSEMBLES]
CASES = [(E, n) for E in EXPLAINED for n in (2, 3) if n == 2 or E in CLASSIFIERS]


def fit(Estimator, n_classes):
    """Fit 20 correlated features in their own units, with unequal classes."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(130, 20)) + 0.6 * rng.normal(size=(130, 1))
    signal = rng.logistic(X[:, :6] @ [2, -2, 1, 1, -0.5, 0.5])
    y = np.digitize(signal, [1, 3][: n_classes - 1])
    X = X * np.geomspace(0.01, 100, 20) + 5
    model = quick(Estimator, always_include=[4])
    if Estimator in (AutoBayesClassifier, AutoBayesSurvival):
        model.set_params(members="all", blocks={"first": [0, 2]})
    if Estimator in CLASSIFIERS:
        model.set_params(class_prior=np.ones(n_classes) / n_classes)
    return fit_to(model, X[:120], y[:120]), X[:120], X[120:]


def score(model, X):
    return getattr(model, "decision_function", model.predict)(X)


def shapley_values(model, rows, background, n_orders=24):
    """Let the features of each row replace a background row's, in random orders."""
    rng, n_features = np.random.default_rng(0), rows.shape[1]
    places = rng.permuted(np.tile(range(n_features), (n_orders, 1)), axis=1)
    is_own = places[:, None] < np.arange(n_features + 1)[:, None]
    others = background[:n_orders] - background[:n_orders].mean(0) + background.mean(0)
    mixed = np.where(is_own, rows[:, None, None], others[:, None])
    scores = score(model, mixed.reshape(-1, n_features))
    steps = np.diff(scores.reshape(*mixed.shape[:3], -1), axis=2)
    return steps[:, np.arange(n_orders)[:, None], places].mean(axis=1)


@pytest.mark.parametrize(("Estimator", "n_classes"), CASES)
@pytest.mark.filterwarnings("ignore:In the new rows")
def test_contributions_are_near_shapley_values_and_sum_exactly(Estimator, n_classes):
    model, X, rows = fit(Estimator, n_classes)
    parts = model.feature_contributions(rows)
    assert parts.shape == rows.shape + (3,) * (n_classes == 3)
    expected = shapley_values(model, rows, X)
    assert np.corrcoef(parts.ravel(), expected.ravel())[0, 1] > 0.95

    rows[0, :3], rows[1], rows[2, 0], rows[3, 1] = np.nan, np.nan, 1e6, 5.3
    parts, scores = model.feature_contributions(rows), score(model, rows)
    assert_allclose(parts.sum(axis=1), scores - scores[1], rtol=1e-9, atol=1e-9)
    assert_array_equal(parts[np.isnan(rows)], 0)
    assert_allclose(
        model.feature_contributions(sparse.csc_array(rows)), parts, atol=1e-9
    )


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("member", ["voting_gibbs", "ridge", "rank_weighted_ridge"])
def test_each_members_terms_leave_little_to_share_out(member, n_classes):
    X, y = make_data(60, 30, n_classes=n_classes)
    X[:, :2] += np.random.default_rng(1).normal(size=(60, 2))
    model = quick(AutoBayesClassifier, members=[member], always_include=[1])
    model.fit(X[y > 0].tolist() + X[y == 0][:12].tolist(), [*y[y > 0], *[0] * 12])
    X[::2, 0] = np.nan
    terms = model._terms(_contributions._dense_rows(X[:10]))
    sums = np.array([start + by_feature.sum(axis=1) for start, by_feature in terms])
    expected = model.predict_log_proba(X[:10])
    assert_allclose(np.diff(sums), np.diff(expected), atol=1e-4)


@for_each([E for E in VOTING_GIBBS if E not in CLASSIFIERS])
def test_a_linear_model_has_its_own_terms(Estimator):
    model, X, rows = fit(Estimator, 2)
    expected = (rows - X.mean(axis=0)) * model.coef_
    assert_allclose(model.feature_contributions(rows), expected, atol=1e-9)


def test_hard_votes_are_not_explained():
    X, y = make_data()
    model = quick(VotingGibbsClassifier, voting="hard").fit(X, y)
    with pytest.raises(ValueError, match='voting="soft"'):
        model.feature_contributions(X)
