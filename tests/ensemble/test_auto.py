"""AutoBayesClassifier as a user meets it."""

import pickle
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.metrics import log_loss
from sklearn.model_selection import (
    GroupKFold,
    KFold,
    LeaveOneOut,
    RepeatedKFold,
    ShuffleSplit,
)

from sklearn_bayes_hd import AutoBayesClassifier
from sklearn_bayes_hd._outcomes import Classes
from sklearn_bayes_hd._rows import Rows, inner_splits, relatives_of, within_cohorts
from sklearn_bayes_hd._tasks import Progress
from sklearn_bayes_hd.ensemble import _table
from sklearn_bayes_hd.ensemble._base_learners import BaseLearners, Member
from sklearn_bayes_hd.ensemble._prevalidation import fit_in_folds

from ..common.estimators import assert_same_state, make_data
from ..common.test_interrupts import assert_interruptible

X, y = make_data(30, 40)
KINDS = AutoBayesClassifier._kinds


def fast(members="fast", **parameters):
    return AutoBayesClassifier(members, **{"random_state": 0} | parameters)


def frequencies_loss(y):
    shares = np.bincount(y) / len(y)
    return -shares @ np.log(shares)


@pytest.fixture(scope="module")
def full_model():
    return fast("all", cv=3).fit(X, y)


def test_attributes(full_model):
    assert list(full_model.member_weights_) == list(KINDS)
    assert_allclose(sum(full_model.member_weights_.values()), 1)
    assert_allclose(full_model.cv_proba_.sum(axis=1), np.ones(len(y)))
    assert_allclose(full_model.feature_importances_.sum(), 1)
    assert set(full_model.feature_importances_.argsort()[-2:]) == {0, 1}


def test_threads_change_nothing(full_model):
    assert_same_state(fast("all", cv=3, n_jobs=2).fit(X, y), full_model)


def test_an_interrupt_stops_the_folds_chains():
    model = fast(["voting_gibbs"], cv=200, n_jobs=2)
    assert_interruptible(model.fit, *make_data(400, 2000))


def fitted_in_folds(rows, learners, splits):
    rng = np.random.default_rng(0)
    return fit_in_folds(rows, learners, splits, rng, n_jobs=1, progress=Progress())


@pytest.mark.parametrize("has_cohorts", [False, True])
def test_no_label_takes_part_in_its_own_held_out_score(has_cohorts):
    splits = list(KFold(2).split(X))
    own = splits[0][1]

    def scores(labels):
        learners = BaseLearners.for_study(
            KINDS, np.arange(40) == 1, {"half": np.arange(20)}
        )
        rows = Rows(X, Classes.of(labels))
        if has_cohorts:
            outcome = replace(rows.outcome, cohorts=np.arange(30) % 2, n_cohorts=2)
            rows, blocks = (
                Rows(X + outcome.cohorts[:, None], outcome),
                np.zeros(40, int),
            )
            rows = within_cohorts(rows, blocks, moves_covariates=True)
        return fitted_in_folds(rows, learners, splits)[1]

    flipped = y.copy()
    flipped[own] = 1 - y[own]
    before, after = scores(y), scores(flipped)
    assert_array_equal(after[:, :, : len(own)], before[:, :, : len(own)])
    assert np.all(np.any(after != before, axis=(1, 2)))


def test_a_member_sees_only_its_columns():
    chosen, rows = np.array([1, 5, 6]), Rows(X, Classes.of(y))
    splits = [(np.arange(20), np.arange(20, 30))]
    for name, kind in KINDS.items():
        some, held_out = fitted_in_folds(
            rows, BaseLearners([Member(name, kind, chosen)]), splits
        )
        alone, expected = fitted_in_folds(
            rows.of_columns(chosen), BaseLearners([Member(name, kind)]), splits
        )
        assert_allclose(held_out, expected)
        assert_allclose(
            some.scores(X, Classes, np.zeros(2)),
            alone.scores(X[:, chosen], Classes, np.zeros(2)),
        )
        assert_allclose(
            some.members[0].importances(40)[:, chosen], alone.members[0].importances(3)
        )


def test_the_held_out_class_is_not_given_away_by_the_training_shares():
    labels = np.arange(12) % 3 == 0
    model = fast(cv=LeaveOneOut()).fit(np.ones((12, 3)), labels)
    assert_allclose(model.cv_proba_[:, 1], 1 / 3, atol=1e-6)


@pytest.mark.parametrize("kind", ["few", "all"])
def test_the_member_that_suits_the_signal_leads(kind):
    rng = np.random.default_rng(0)
    labels = np.arange(100) % 2
    shift = 2.0 * (np.arange(600) < 2) if kind == "few" else np.full(600, 0.22)
    rows = rng.normal(size=(100, 600)) + np.outer(labels, shift)
    shares = fast(["ridge", "weighted_ridge"]).fit(rows, labels).member_weights_
    assert (
        max(shares, key=shares.get) == {"few": "weighted_ridge", "all": "ridge"}[kind]
    )


@pytest.mark.parametrize("repeats", ["none", "copies", "groups"])
@pytest.mark.slow
def test_noise_gives_about_the_class_frequencies(repeats):
    rng = np.random.default_rng(0)
    excess = []
    for _ in range(4):
        patients = np.arange(60).repeat(1 if repeats == "none" else 2)
        rows, labels = rng.normal(size=(60, 400))[patients], patients % 3 // 2
        if repeats == "groups":
            rows += 0.1 * rng.normal(size=rows.shape)
        groups = {"none": None, "copies": np.arange(len(rows)), "groups": patients}
        model = fast().fit(rows, labels, groups=groups[repeats])
        new_labels = np.arange(300) % 3 // 2
        loss = log_loss(new_labels, model.predict_proba(rng.normal(size=(300, 400))))
        losses = np.array([loss, log_loss(labels, model.cv_proba_)])
        excess.append(losses - frequencies_loss(labels))
    of_new_rows, of_held_out_rows = np.mean(excess, axis=0)
    assert of_new_rows < 0.02
    assert of_held_out_rows > -0.05


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
def test_the_solver_for_large_data_predicts_about_as_well(container, monkeypatch):
    rows, labels = make_data(600, 30, n_classes=3)

    def loss():
        model = fast(["ridge", "weighted_ridge"]).fit(
            container(rows[:200]), labels[:200]
        )
        return log_loss(labels[200:], model.predict_proba(rows[200:]))

    direct = loss()
    monkeypatch.setattr(_table, "_MOST_COMPONENTS", 0)
    assert 0 < abs(loss() - direct) < 0.05


@pytest.mark.parametrize("shape", [(40, 300), (200, 30)])
def test_single_precision_for_large_data_predicts_the_same(shape, monkeypatch):
    rows, labels = make_data(*shape)
    rows[:, 3] = rows[:, 4]
    model = fast(["ridge", "weighted_ridge"], cv=2)
    exact = model.fit(rows, labels).predict_proba(0.9 * rows)
    monkeypatch.setattr(_table, "_EXACT_VALUES", 0)
    assert (
        0
        < np.abs(model.fit(rows, labels).predict_proba(0.9 * rows) - exact).max()
        < 0.01
    )


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
def test_missing_markers_do_not_speak_for_the_larger_class(container):
    rows, labels = (
        np.random.default_rng(0).normal(size=(60, 20)),
        np.arange(60) % 4 == 0,
    )
    rows[:, :2] += 4 * labels[:, None]
    model = fast("all", cv=2).fit(rows, labels)
    _, unmarked, blank = new_rows = np.tile(rows.mean(axis=0), (3, 1))
    unmarked[:2], blank[:] = np.nan, np.nan
    proba = model.predict_proba(container(new_rows))[:, 1]
    assert proba[0] < 0.05 < 0.15 < proba[1] < 0.3
    assert_allclose(proba[2], 0.25)


def test_a_stored_fit_holds_no_rows():
    rows, labels = make_data(200, 300)
    rows += np.random.default_rng(0).random(rows.shape) / 64
    of_half, stored = (
        pickle.dumps(fast("all", cv=2).fit(rows[:n], labels[:n])) for n in (100, 200)
    )
    assert len(stored) - len(of_half) < rows[100:].nbytes / 10
    assert not any(value.tobytes() in stored for value in rows[:, :3].flat)


@pytest.mark.parametrize("cv", [4, GroupKFold(4)])
def test_groups_and_copies_stay_on_one_side(cv):
    rows, groups = X.copy(), np.arange(30) // 3
    rows[-1] = rows[0]
    given = Rows(rows, Classes.of(y), groups=groups)
    splits = inner_splits(cv, given, relatives_of(given), np.random.default_rng(0))
    assert sorted(np.concatenate([test for _, test in splits])) == list(range(30))
    for train, test in splits:
        assert not set(groups[train]) & set(groups[test])
        assert not ({0, 29} & set(train) and {0, 29} & set(test))


def test_splits_that_are_no_partition():
    once = list(KFold(3).split(X))
    plain, doubled = (fast(cv=cv).fit(X, y) for cv in (once, 2 * once))
    assert_allclose(doubled.cv_proba_, plain.cv_proba_, atol=0.02)
    repeated = fast(cv=RepeatedKFold(n_splits=2, n_repeats=2, random_state=0)).fit(X, y)
    assert_allclose(repeated.cv_proba_.sum(axis=1), 1)
    single = ShuffleSplit(1, test_size=10, random_state=0)
    has_proba = ~np.isnan(fast(cv=single).fit(X, y).cv_proba_[:, 0])
    assert set(np.flatnonzero(has_proba)) == set(next(single.split(X))[1])


@pytest.mark.parametrize("labels", [[0, 1, 1], [0, 0, 1, 1], [0, 0, 0, 1, 1, 1, 2]])
def test_single_members_and_fewer_rows_than_folds(labels):
    model = fast("all").fit(X[: len(labels)], labels)
    assert np.all(model.cv_proba_ > 0)
    assert np.all(model.predict_proba(X) > 0)


def test_a_group_that_holds_a_whole_class():
    with pytest.warns(UserWarning, match="class 1 both in training and held out"):
        model = fast().fit(X, y, groups=np.where(y, -1, np.arange(30)))
    assert np.all(model.cv_proba_ > 0)
    with pytest.raises(ValueError, match="at least two groups"):
        fast().fit(X, y, groups=y)


@pytest.mark.parametrize(
    ("parameters", "groups", "message"),
    [
        ({"members": "ridge"}, None, "members must be"),
        ({"members": []}, None, "members must be"),
        ({"members": ["ridge", "lasso"]}, None, "members must be"),
        ({"members": ["ridge", "ridge"]}, None, "distinct"),
        ({"cv": 1}, None, "cv must be an integer >= 2, a splitter"),
        ({"cv": "five"}, None, "cv must be an integer >= 2, a splitter"),
        ({"cv": []}, None, "No inner fold"),
        ({"cv": [([0, 1, 2], [2, 3])]}, None, "a row on both sides"),
        ({"cv": [([0, 1, 2], [30])]}, None, "pairs of row indices"),
        ({"cv": [([0, 1, 2], [3])]}, np.arange(30) // 2, "one group on both sides"),
        ({}, np.arange(29), "each of the 30 rows"),
        ({}, np.r_[np.arange(29), np.nan], "groups contains NaN"),
        ({}, ["a"] * 29 + [None], "missing value"),
    ],
)
def test_bad_input(parameters, groups, message):
    with pytest.raises((TypeError, ValueError), match=message):
        fast(**parameters).fit(X, y, groups=groups)


def test_a_warning_in_prediction_names_the_users_line():
    X, y = np.random.default_rng(0).normal(size=(40, 20)), np.arange(40) % 2
    model = AutoBayesClassifier(["ridge"], random_state=0).fit(X, y)
    with pytest.warns(UserWarning, match="outside the training range") as caught:
        model.predict_proba(X + 100)
    assert {warning.filename for warning in caught} == {__file__}
