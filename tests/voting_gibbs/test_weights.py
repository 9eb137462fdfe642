"""`sample_weight` and `groups`: how much each row counts."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn import config_context
from sklearn.metrics import log_loss
from sklearn.model_selection import GroupKFold, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from sklearn_bayes_hd import PanelClassifier, VotingGibbsClassifier
from sklearn_bayes_hd._base import Training
from sklearn_bayes_hd._outcomes import Classes
from sklearn_bayes_hd._rows import Rows, independent
from sklearn_bayes_hd.voting_gibbs import SparseMember
from tests.common.estimators import (
    SURVIVAL,
    VOTING_GIBBS,
    as_times,
    assert_same_state,
    fit_to,
    for_each,
    make_data,
    predictions,
    quick,
    short_chains,
)
from tests.monte_carlo import assert_unbiased

pytestmark = short_chains


def patients(n_patients=40, n_rows=3, n_features=300, correlation=0.7, seed=0):
    """Return rows, labels that are noise, and each row's patient."""
    rng = np.random.default_rng(seed)
    groups = np.arange(n_patients).repeat(n_rows)
    shared = rng.normal(size=(n_patients, n_features))[groups]
    own = rng.normal(size=shared.shape)
    X = np.sqrt(correlation) * shared + np.sqrt(1 - correlation) * own
    return X, groups % 2, groups


def worth(X, y, groups, weights=None, covariates=()):
    """Return the weights that the groups come to."""
    is_covariate = np.isin(np.arange(X.shape[1]), covariates)
    return independent(Rows(X, Classes.of(y), weights, groups), is_covariate).weights


@for_each(VOTING_GIBBS)
@pytest.mark.parametrize("convert", [np.asarray, sparse.csr_array])
@pytest.mark.slow
def test_integer_weights_match_repeated_rows(Estimator, convert):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(48, 6)) * (rng.random((48, 6)) < 0.7)
    y = 1 * ((X[:, 0] - X[:, 1]) / 2 > rng.logistic(size=48))
    weights = rng.integers(4, size=48) * (1 + y)
    given = (convert(X), y, weights)
    repeated = (convert(X.repeat(weights, axis=0)), y.repeat(weights), None)

    def answers(data, seed):
        model = quick(Estimator, n_chains=1, n_warmup=20, n_draws=500)
        if Estimator is VotingGibbsClassifier:
            model.set_params(class_prior=[0.7, 0.3])
        model.set_params(always_include=[5], random_state=seed)
        coef = fit_to(model, *data[:2], sample_weight=data[2]).coef_draws(range(6))
        coef = coef.mean(axis=(0, 1))
        parts = model.inclusion_probabilities_, coef, predictions(model, X[:4])
        return np.concatenate(parts, axis=None)

    differences = [answers(given, s) - answers(repeated, 100 + s) for s in range(16)]
    assert_unbiased(differences, 0, max_error=0.03)


@for_each(VOTING_GIBBS)
def test_warm_start_needs_the_same_weights(Estimator):
    (X, y), weights = make_data(), 1 + np.arange(40) % 2
    model = fit_to(quick(Estimator, warm_start=True), X, y, sample_weight=weights)
    fit_to(model.set_params(n_draws=30), X, y, sample_weight=weights)
    assert_same_state(
        model, fit_to(quick(Estimator, n_draws=30), X, y, sample_weight=weights)
    )
    for other in (None, weights[::-1]):
        with pytest.raises(ValueError, match="cannot continue"):
            fit_to(model, X, y, sample_weight=other)


def test_replicates_count_as_about_one_patient():
    assert_allclose(worth(*patients(correlation=0.99)), 1 / 3, atol=0.01)
    assert_allclose(worth(*patients()), 1 / (1 + 2 * 0.7), atol=0.06)


def test_a_few_columns_that_are_the_patients_own_are_enough():
    X, y, groups = patients(correlation=0)
    assert worth(X, y, groups, np.ones(120)).min() > 0.8
    X[:, :3] = X[::3, :3][groups]
    assert_allclose(worth(X, y, groups), 1 / 3, atol=0.01)


def test_a_tumour_and_its_own_normal_tissue_count_as_two_rows():
    X, _, groups = patients(n_rows=2)
    assert worth(X, np.arange(80) % 2, groups) is None


def test_a_row_without_weight_takes_none_from_its_group():
    X, y, groups = patients(correlation=0.99)
    weights = np.tile([2, 1e-6, 1e-6], 40)
    assert_allclose(worth(X, y, groups, weights), weights, rtol=1e-4)


@for_each(VOTING_GIBBS)
def test_groups_are_weights(Estimator):
    X, y, groups = patients(n_features=30)
    names = np.array([f"patient {group}" for group in groups])
    weighted = fit_to(
        quick(Estimator), X, y, sample_weight=worth(X, y, groups), groups=np.arange(120)
    )
    assert_allclose(fit_to(quick(Estimator), X, y, groups=names).coef_, weighted.coef_)


@for_each(VOTING_GIBBS)
@pytest.mark.parametrize("n_rows", [2, 3])
def test_unannounced_patients_are_warned_of(Estimator, n_rows):
    X, y, _ = patients(n_rows=n_rows)
    n = len(y)
    with pytest.warns(UserWarning, match=f"{n} of the {n} rows.*40 groups.*groups="):
        fit_to(quick(Estimator), X, y)
    # They do no harm if they differ in their outcomes.
    fit_to(quick(Estimator), X, np.arange(n) % 2)


@pytest.mark.slow
def test_a_panel_of_noise_is_not_sure_of_new_patients():
    X, y, groups = patients(n_features=1000, correlation=0.7)
    X_new, y_new, _ = patients(400, 1, 1000, seed=1)
    panel = PanelClassifier(random_state=0).fit(X, y, groups=groups)
    assert log_loss(y_new, panel.predict_proba(X_new)) <= 0.72


@for_each(VOTING_GIBBS)
@pytest.mark.parametrize("name", ["sample_weight", "groups"])
def test_rows_that_count_unequally_give_no_likelihoods_to_leave_out(Estimator, name):
    X, y, groups = patients(n_features=30)
    model = fit_to(quick(Estimator), X, y, **{name: 1 + groups})
    assert "coef" in model.to_arviz().posterior
    with pytest.raises(ValueError, match="rows of weight 1"):
        model.to_arviz(X, y)


def test_the_member_of_a_pool_honours_groups():
    X, y, groups = patients(n_features=30)
    member, outcome = SparseMember(VotingGibbsClassifier), Classes.of(y)
    grouped, weighted, plain = (
        member.fit(Training(Rows(X, outcome, *more), 0, False, 120))["inclusion"]
        for more in [(None, groups), (worth(X, y, groups),), ()]
    )
    assert_allclose(grouped, weighted)
    assert not np.allclose(grouped, plain)


@for_each(VOTING_GIBBS)
def test_metadata_routing(Estimator):
    X, y, groups = patients(n_features=30)
    weights = 1 + groups % 3
    with config_context(enable_metadata_routing=True):
        model = quick(Estimator).set_fit_request(sample_weight=True, groups=True)
        results = cross_validate(
            make_pipeline(FunctionTransformer(), model),
            X,
            as_times(y) if Estimator in SURVIVAL else y,
            cv=GroupKFold(3),
            scoring=lambda fit, X, y: fit[-1].score(X, y),
            params={"sample_weight": weights, "groups": groups},
            return_estimator=True,
            return_indices=True,
        )
    train = results["indices"]["train"][0]
    direct = fit_to(
        quick(Estimator),
        X[train],
        y[train],
        sample_weight=weights[train],
        groups=groups[train],
    )
    assert_same_state(results["estimator"][0][-1], direct)
