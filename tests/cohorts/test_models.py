"""What every model does with cohorts."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.special import expit
from sklearn import config_context
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from sklearn_bayes_hd import (
    AutoBayesClassifier,
    PanelClassifier,
    PanelRegressor,
    PanelSurvival,
    VotingGibbsClassifier,
    VotingGibbsRegressor,
)

from ..common.estimators import (
    CLASSIFIERS,
    PANELS,
    SURVIVAL,
    VOTING_GIBBS,
    quick,
    short_chains,
)
from .data import (
    MODELS,
    NAMES,
    answers,
    for_each_model,
    hospitals,
    model_of,
    outcome_for,
    scores_of,
)

pytestmark = short_chains


@pytest.fixture(scope="module", params=MODELS)
def study(request):
    """A fit to three hospitals, and new rows of all four."""
    X, y, names, scores = hospitals(request.param, 1120)
    is_training = (np.arange(1120) < 640) & (names != "Turin")
    model = model_of(request.param)
    model.fit(X[is_training], y[is_training], cohorts=names[is_training])
    return model, X[640:], y[640:], names[640:], scores[640:]


def copies_of(study):
    model, X, y, names, _ = study
    is_new = names == "Turin"
    return [
        (model, X[names == "Lyon"]),
        (model.for_cohort("Lyon"), X[names == "Lyon"]),
        (model.for_new_cohort(X[is_new], y[is_new]), X[is_new]),
    ]


@pytest.mark.parametrize("hospitals", [NAMES[:3], NAMES[3:]], ids=["known", "new"])
def test_a_copy_for_a_cohort_predicts_near_the_truth(study, hospitals):
    model, X, y, names, scores = study
    X, y, names, scores = (a[np.isin(names, hospitals)] for a in (X, y, names, scores))
    own = answers(model, X).copy()
    for name in hospitals:
        copy = model.for_new_cohort(X, y) if name == "Turin" else model.for_cohort(name)
        own[names == name] = answers(copy, X[names == name])
    truth = scores
    if type(model) in SURVIVAL:
        truth = np.exp(-np.outer(np.exp(scores), [0.3, 1]))
    elif type(model) in CLASSIFIERS:
        truth = expit(np.outer(scores, [-1, 1]))
    error = np.mean((own - truth) ** 2)
    assert error < 0.2 * truth.var(axis=0).mean()
    assert error < np.mean((answers(model, X) - truth) ** 2) / 2


def test_an_unknown_cohort_gets_no_more_confidence_than_it_deserves(study):
    model, X, _, names, _ = study
    own = X[names == "Lyon"]
    assert (
        scores_of(model, own).std()
        < 0.8 * scores_of(model.for_cohort("Lyon"), own).std()
    )
    assert model.cohorts_.tolist() == NAMES[:3].tolist()


def test_a_row_is_predicted_by_itself_and_stored_copies_agree(study):
    for model, X in copies_of(study):
        expected = answers(model, X)
        assert_allclose(answers(model, X[7:8]), expected[7:8], rtol=1e-6)
        assert_allclose(answers(model, sparse.csr_array(X)), expected, rtol=1e-5)
        stored = pickle.dumps(model)
        assert_array_equal(answers(pickle.loads(stored), X), expected)
        assert not any(value.tobytes() in stored for value in X[:, 1])


def test_contributions_sum_to_the_adapted_score(study):
    for model, X in copies_of(study):
        X = np.where(np.eye(4, 12), np.nan, X[:4])
        changes = scores_of(model, X) - scores_of(model, np.nan * X[:1])
        assert_allclose(model.feature_contributions(X).sum(axis=1), changes, atol=1e-6)


def test_the_public_formula_is_the_adapted_one(study):
    for model, X in copies_of(study):
        if type(model) in PANELS:
            assert_allclose(
                answers(model.panel_, X[:, model.get_support()]), answers(model, X)
            )
        if hasattr(model, "coef_"):
            formula = np.ravel(X @ model.coef_.T + model.intercept_)
            # A classifier's vote is only nearly linear.
            tolerance = 0.3 if type(model) in CLASSIFIERS else 1e-9
            assert np.mean(np.abs(formula - scores_of(model, X))) < tolerance


def test_limits_are_wider_for_an_unknown_cohort(study):
    if type(study[0]) in PANELS:
        assert not hasattr(study[0], "predict_interval")
        return
    widths = []
    for model, X in copies_of(study)[:2]:
        times = [[0.3, 1]] if type(model) in SURVIVAL else []
        lower, upper = model.predict_interval(X, *times).T
        assert (
            np.mean((lower <= answers(model, X).T) & (upper >= answers(model, X).T))
            > 0.97
        )
        widths.append(np.mean(upper - lower))
    assert widths[0] > 1.2 * widths[1]


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("Model", [*VOTING_GIBBS, *PANELS])
def test_a_gene_that_only_tells_the_cohort_is_not_found(Model, container):
    rng = np.random.default_rng(0)
    cohorts, X = np.arange(200) % 4, rng.normal(size=(200, 20))
    X[:, 5], X[:, 6] = X[:, 5] + 3 * cohorts, 0.1 * cohorts
    y = outcome_for(Model, X[:, 1] - X[:, 2] + 1.2 * cohorts - 2, rng)
    found = model_of(Model).fit(container(X), y, cohorts=cohorts).get_support()
    assert found[[1, 2, 5, 6]].tolist() == [True, True, False, False]
    assert model_of(Model).fit(container(X), y).get_support()[5:7].any()


@for_each_model
def test_cohorts_go_with_groups_gaps_and_small_cohorts(Model):
    X, y, names, scores = hospitals(Model)
    X[::9, ::2], names = np.nan, np.where(np.arange(160) == 3, "Alone", names)
    blocks = {"blocks": {"some": [1, 3, 4]}} if "blocks" in Model().get_params() else {}
    model = model_of(Model, **blocks)
    model.fit(pd.DataFrame(X), y, groups=np.arange(160) % 80, cohorts=pd.Series(names))
    own = names == "Oslo"
    assert (
        np.corrcoef(scores_of(model.for_cohort("Oslo"), X[own]), scores[own])[0, 1]
        > 0.7
    )
    assert np.isfinite(answers(model.for_cohort("Alone"), X[3:4])).all()
    assert not model._cohort_table_["centring"]["offsets"][0].any()


@for_each_model
def test_a_fit_without_cohorts_adapts_to_other_units(Model):
    X, y, *_ = hospitals(Model, 400, 30, batch=0)
    model = model_of(Model).fit(X[:200], y[:200])
    X, y = X[200:], y[200:]
    moved = np.c_[X[:, 0], 50 + 10 * X[:, 1:]]
    same = answers(model.for_new_cohort(X, y), X)
    other = answers(model.for_new_cohort(moved, y), moved)
    assert np.mean((other - same) ** 2) < 0.02 * same.var(axis=0).mean()


def test_stated_shares_set_the_mean_risk():
    X, y, names, _ = hospitals(AutoBayesClassifier, 2000)
    model = model_of(AutoBayesClassifier).fit(X[:300], y[:300], cohorts=names[:300])
    own = np.flatnonzero((names == "Oslo") & (~y | (np.arange(2000) % 36 < 4)))
    share = y[own].mean()
    copy = model.for_new_cohort(
        X[own] + 5 * (np.arange(12) > 0), class_prior=[1 - share, share]
    )
    risks = copy.predict_proba(X[own] + 5 * (np.arange(12) > 0))[:, 1]
    assert_allclose(risks.mean(), share, atol=0.02)


def test_a_class_prior_holds_for_any_cohort():
    X, y, names, _ = hospitals(VotingGibbsClassifier, 800, batch=1)
    model = model_of(VotingGibbsClassifier, class_prior=[0.9, 0.1]).fit(
        X, y, cohorts=names
    )
    for name in NAMES:
        own = names == name
        weights = np.where(y[own], 0.1 / y[own].mean(), 0.9 / np.mean(~y[own]))
        risks = model.for_cohort(name).predict_proba(X[own])[:, 1]
        assert_allclose(np.average(risks, weights=weights), 0.1, atol=0.03)
    assert model.predict_proba(X)[:, 1].mean() < 0.25


def test_one_row_in_other_units_is_enough_for_a_pool():
    rng = np.random.default_rng(0)
    y, cohorts = np.arange(240) % 2, np.arange(240) // 60
    X = rng.normal(
        rng.normal(8, 2, 100) + np.outer(y, np.resize([1, -1, 0, 0, 0], 100))
    )
    model = AutoBayesClassifier(["ridge"], random_state=0)
    model.fit(X[:180], y[:180], cohorts=cohorts[:180])
    assert_allclose(model.predict_proba(3 * X[180:] - 20), model.predict_proba(X[180:]))
    X[180:, 50:], X[180:, 2] = np.nan, 999
    with pytest.warns(UserWarning, match="column 'x2' lies far outside"):
        assert log_loss(y[180:], model.predict_proba(X[180:])) < 0.3


def test_a_level_that_is_the_signal_is_kept():
    y, cohorts = np.arange(240) % 2, np.arange(240) // 60
    X = np.random.default_rng(0).normal(0.3 * y[:, None], size=(240, 100))
    model = AutoBayesClassifier(["ridge"], random_state=0)
    assert (
        model.fit(X[:180], y[:180], cohorts=cohorts[:180]).score(X[180:], y[180:]) > 0.8
    )


@pytest.mark.parametrize(
    "model", [AutoBayesClassifier(["ridge"]), PanelClassifier(LogisticRegression())]
)
def test_centring_leaks_no_label_into_the_folds(model):
    """Centred on its pair's mean, a row would be the mirror image of the other."""
    rng = np.random.default_rng(0)
    pairs, y = np.arange(80) // 2, np.arange(80) % 2
    X = rng.normal(size=(80, 500)) + 3 * rng.normal(size=(40, 500))[pairs]
    model = clone(model).set_params(random_state=0)
    model.fit(X, y, groups=np.arange(80), cohorts=pairs)
    assert np.abs(model.for_cohort(0).predict_proba(X) - 0.5).mean() < 0.2
    if hasattr(model, "cv_proba_"):
        assert roc_auc_score(y, model.cv_proba_[:, 1]) < 0.7


@pytest.mark.parametrize("size", [2, 8])
def test_balanced_batches_of_noise_give_no_confidence(size):
    rng, batches, y = np.random.default_rng(1), np.arange(80) // size, np.arange(80) % 2
    shifts = 3 * rng.normal(size=(40, 500))
    X = rng.normal(shifts[batches])
    model = AutoBayesClassifier(["ridge"], random_state=0)
    model.fit(X, y, groups=np.arange(80), cohorts=batches)
    proba = model.for_cohort(0).predict_proba(rng.normal(shifts[0], size=(400, 500)))
    assert -np.log(proba).mean() < np.log(2) + 0.03


def test_three_classes():
    rng = np.random.default_rng(0)
    y, cohorts = rng.integers(3, size=600), np.arange(600) % 3
    X = rng.normal(2.5 * np.eye(3, 10)[y] + 2 * rng.normal(size=(3, 10))[cohorts])
    for Model in (AutoBayesClassifier, VotingGibbsClassifier):
        model = model_of(Model).fit(
            X[cohorts < 2], y[cohorts < 2], cohorts=cohorts[cohorts < 2]
        )
        new, labels = X[cohorts == 2], y[cohorts == 2]
        copy = model.for_new_cohort(new, class_prior=[1 / 3] * 3)
        assert log_loss(labels, copy.predict_proba(new)) < 0.4
        changes = copy.decision_function(new[:2]) - copy.decision_function(
            np.nan * new[:1]
        )
        assert_allclose(
            copy.feature_contributions(new[:2]).sum(axis=1), changes, atol=1e-6
        )


def test_a_typing_error_in_y_moves_no_cohort():
    X, y, names, _ = hospitals(VotingGibbsRegressor)
    model = model_of(VotingGibbsRegressor, n_draws=100)
    expected = model.fit(X, y, cohorts=names).for_cohort("Leeds").predict(X[::4])
    y[0] = 1e4
    with pytest.warns(UserWarning, match="y is wild in row 0"):
        model.fit(X, y, cohorts=names)
    assert np.abs(model.for_cohort("Leeds").predict(X[::4]) - expected).mean() < 0.2


def test_a_warm_start_continues_the_intercepts():
    X, y, names, _ = hospitals(VotingGibbsClassifier)
    model = model_of(VotingGibbsClassifier, warm_start=True).fit(X, y, cohorts=names)
    model.set_params(n_draws=30).fit(X, y, cohorts=names)
    one_run = model_of(VotingGibbsClassifier, n_draws=30).fit(X, y, cohorts=names)
    assert_array_equal(model.predict_proba(X), one_run.predict_proba(X))


def test_routing_passes_cohorts_on():
    X, y, names, _ = hospitals(PanelRegressor)
    with config_context(enable_metadata_routing=True):
        model = make_pipeline(model_of(PanelRegressor).set_fit_request(cohorts=True))
        search = GridSearchCV(model, {"panelregressor__n_features": [2]}, cv=2)
        search.fit(X, y, cohorts=names)
    assert search.best_estimator_[-1].estimator_.cohorts_.tolist() == NAMES.tolist()


def test_one_cohort_is_an_ordinary_fit():
    X, y, *_ = hospitals(PanelSurvival, batch=0)
    model = model_of(PanelSurvival).fit(X, y, cohorts=[7] * 160)
    expected = answers(model_of(PanelSurvival).fit(X, y), X)
    assert_array_equal(answers(model.for_cohort("7"), X), expected)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda names, y: names[1:], "each of the 160 rows"),
        (lambda names, y: [None, *names[1:]], "cohorts contains NaN"),
        (lambda names, y: [" ", *names[1:]], "empty name"),
        (lambda names, y: [1, *names[1:].tolist()], "mixes strings"),
        (lambda names, y: np.arange(160), "a single row"),
        (lambda names, y: y, "one outcome for all its rows"),
    ],
)
def test_bad_cohorts(change, message):
    X, y, names, _ = hospitals(VotingGibbsClassifier)
    with pytest.raises(ValueError, match=message):
        model_of(VotingGibbsClassifier).fit(X, y, cohorts=change(names, y))


def test_bad_requests_for_a_copy():
    X, y, names, _ = hospitals(VotingGibbsRegressor)
    model = model_of(VotingGibbsRegressor)
    with pytest.raises(ValueError, match="fitted without cohorts"):
        model.fit(X, y).for_cohort("Oslo")
    with pytest.warns(UserWarning, match="both 'Leeds' and 'leeds'"):
        model.fit(X, y, cohorts=["leeds", *names[1:]])
    with pytest.raises(ValueError, match=r"The cohort must be one of .* got 'Rome'"):
        model.for_cohort("Rome")
    with pytest.raises(ValueError, match="X alone cannot tell"):
        model.for_new_cohort(X)
    with pytest.raises(ValueError, match="Only a classifier"):
        model.for_new_cohort(X, class_prior=[0.5, 0.5])


def test_rare_large_values_are_not_taken_for_other_units():
    rng = np.random.default_rng(0)
    X, y = rng.lognormal(sigma=2, size=(100, 300)), np.arange(100) % 2
    model = quick(AutoBayesClassifier).fit(X[:50], y[:50])
    own = model.for_new_cohort(X[50:], class_prior=[0.5, 0.5])
    assert np.all(own._adaptation.centring["factors"] == 1)


def test_a_prior_that_equals_the_pooled_shares_still_holds():
    y, names = np.arange(200) % 100 < np.repeat([85, 15], 100), NAMES[:2].repeat(100)
    X = np.random.default_rng(0).normal(size=(200, 5))
    model = model_of(VotingGibbsClassifier, class_prior=[0.5, 0.5])
    risks = model.fit(X, y, cohorts=names).for_cohort("Leeds").predict_proba(X)[:, 1]
    assert_allclose(risks.mean(), 0.5, atol=0.1)


def test_two_rows_are_too_few_to_give_up_the_caution(study):
    model, X, y, _, _ = study
    with pytest.raises(ValueError, match="at least 3 rows"):
        model.for_new_cohort(X[:2], y[:2])


def test_a_new_cohorts_copy_is_not_passed_off_as_the_only_training_cohorts():
    X, y, _, _ = hospitals(VotingGibbsClassifier)
    model = model_of(VotingGibbsClassifier).fit(X, y, cohorts=["Leeds"] * len(y))
    with pytest.raises(ValueError, match="original fit"):
        model.for_new_cohort(X + 3, y).for_cohort("Leeds")
