"""AutoBayesClassifier on covariates, blocks, patients and wild values."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.compose import make_column_selector
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.model_selection import KFold, StratifiedGroupKFold, cross_validate

from sklearn_bayes_hd import AutoBayesClassifier, AutoBayesSurvival, PanelClassifier
from sklearn_bayes_hd._outcomes import Classes
from sklearn_bayes_hd._rows import Rows, inner_splits, relatives_of

from ..common.estimators import logistic, make_data, quick
from ..rows.test_near_duplicates import patients


def fast(members="fast", **parameters):
    return AutoBayesClassifier(members, **{"random_state": 0} | parameters)


def new_loss(model, X, y, n_train):
    model.fit(X[:n_train], y[:n_train])
    return log_loss(y[n_train:], model.predict_proba(X[n_train:]))


def shifted(n_rows, n_columns, n_relevant, shift, seed=0):
    X, y = (
        np.random.default_rng(seed).normal(size=(n_rows, n_columns)),
        np.arange(n_rows) % 2,
    )
    X[:, :n_relevant] += shift * y[:, None]
    return X, y


@pytest.mark.slow
def test_covariates_are_not_lost_among_noise():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1000, 1008))
    y = 0.6 * X[:, :8].sum(axis=1) > rng.logistic(size=1000)
    model = fast(always_include=range(8))
    alone = new_loss(LogisticRegression(), X[:, :8], y, 200)
    assert new_loss(model, X, y, 200) < alone + 0.02
    assert model.member_weights_["covariates"] > 0.5
    assert_allclose(sum(model.member_weights_.values()), 1)
    assert set(model.feature_importances_.argsort()[-8:]) == set(range(8))


@pytest.mark.parametrize("n_relevant", [0, 5])
def test_covariates_of_noise_have_no_share(n_relevant):
    shares = []
    for seed in range(4):
        X, y = shifted(120, 50, n_relevant, 1.0, seed)
        model = fast(["ridge"], always_include=[48, 49]).fit(X, y)
        shares.append(model.member_weights_["covariates"])
    assert np.mean(shares) < 0.1


def test_features_add_to_the_covariates_whose_own_score_ignores_them():
    X, y = shifted(100, 100, 22, 0.7)
    cv = list(KFold(4).split(X))
    both = quick(AutoBayesClassifier, always_include=[0, 1], cv=cv).fit(X, y)
    alone = quick(AutoBayesClassifier, always_include=[0, 1], cv=cv).fit(X[:, :2], y)
    assert alone.member_weights_ == {"covariates": 1}
    assert_allclose(both.covariate_cv_proba_, alone.covariate_cv_proba_)
    assert log_loss(y, both.cv_proba_) < log_loss(y, both.covariate_cv_proba_) - 0.2
    assert both.set_params(always_include=[]).fit(X, y).covariate_cv_proba_ is None


def test_many_rows_give_the_covariates_their_plain_regression():
    X, y = make_data(3000, 3, n_classes=3)
    X = X * [1e-3, 1, 1e3] + 50
    model = fast(always_include=[True] * 3).fit(X, y)
    scores = (X - X.mean(axis=0)) / X.std(axis=0)
    plain = logistic(1e-6).fit(scores, y).predict_proba(scores)
    assert_allclose(model.predict_proba(X), plain, atol=0.02)


@pytest.mark.slow
def test_a_block_is_not_lost_among_noise():
    X, y = shifted(700, 2050, 50, 0.3)
    model = fast(blocks={"proteins": range(50)})
    assert new_loss(model, X, y, 150) < new_loss(fast(), X[:, :50], y, 150) + 0.02
    assert list(model.block_weights_) == ["proteins", "remainder"]
    assert model.block_weights_["proteins"] > 0.6
    assert_allclose(sum(model.block_weights_.values()), 1)


@pytest.fixture(scope="module")
def study():
    X, y = make_data(60, 30, n_classes=3)
    X[::5, ::4] = np.nan
    names = [
        "age",
        "rna0",
        "sex",
        *(f"{'rna' if j % 2 else 'mir'}{j}" for j in range(1, 28)),
    ]
    blocks = {"rna": make_column_selector("^rna"), "clinical": ["sex"]}
    model = quick(AutoBayesClassifier, always_include=["age", "sex"], blocks=blocks)
    X = pd.DataFrame(X, columns=names)
    return model.fit(X, y), X, y


@pytest.mark.slow
def test_columns_by_name_and_by_position_in_sparse_data_give_one_fit(study):
    model, X, y = study
    blocks = {"rna": X.columns.str.startswith("rna"), "clinical": [2]}
    by_position = quick(AutoBayesClassifier, always_include=[2, 0], blocks=blocks)
    S = sparse.csc_array(X.to_numpy())
    assert_allclose(
        by_position.fit(S, y).predict_proba(S), model.predict_proba(X), atol=1e-6
    )
    assert list(model.block_weights_) == ["rna", "clinical", "remainder"]


def test_a_study_is_stored_and_gives_limits_and_a_panel(study):
    model, X, y = study
    limits, proba = model.predict_interval(X), model.predict_proba(X)
    assert_array_equal(pickle.loads(pickle.dumps(model)).predict_interval(X), limits)
    assert np.all((limits[..., 0] <= proba) & (proba <= limits[..., 1]))
    panel = PanelClassifier(model, n_features=2, random_state=0).fit(X, y)
    assert panel.panel_.feature_names_in_.tolist() == ["age", "rna0"]


def test_the_sparse_member_sees_its_own_columns_beside_covariates_and_in_blocks():
    X, y = make_data(60, 12)
    model = fast(["voting_gibbs"], always_include=[5], blocks={"a": [0, 1, 2]}, cv=2)
    assert model.fit(X[:, ::-1], y).block_weights_["remainder"] > 0.7
    assert set(model.feature_importances_.argsort()[-2:]) == {10, 11}
    assert np.diff(model.predict_interval(X[:, ::-1])).mean() < 0.5


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"always_include": ["age"]}, "always_include holds 'age'"),
        ({"blocks": ["a", "a", "b", "b", "b"]}, "blocks must be None, or a dict"),
        ({"blocks": {1: [0]}}, "a string"),
        ({"blocks": {"a": [0, 5]}}, r"blocks\['a'\] holds 5"),
        ({"blocks": {"a": "x0"}}, r"blocks\['a'\] must be a list"),
        ({"blocks": {"a": []}}, "holds no column"),
        ({"blocks": {"a": [0, 2], "b": [2]}}, "'x2' is in the blocks 'a' and 'b'"),
        ({"blocks": {"remainder": [0]}}, "another name"),
    ],
)
def test_bad_columns(parameters, message):
    with pytest.raises((TypeError, ValueError), match=message):
        fast(**parameters).fit(*make_data())


@pytest.mark.slow
def test_patients_that_only_the_outer_splitter_knows_of():
    X, groups = patients(40, 3, 0.7, 500)
    cv, scoring = StratifiedGroupKFold(4), "neg_log_loss"
    model = quick(AutoBayesClassifier, cv=5)
    scores = cross_validate(model, X, groups % 2, groups=groups, cv=cv, scoring=scoring)
    assert -scores["test_score"].mean() < 0.75


@pytest.mark.parametrize("cv", [4, KFold(4, shuffle=True, random_state=0)])
def test_near_duplicates_stay_on_one_side(cv):
    X, groups = patients(20, 3, 0.7, 500)
    rows = Rows(X, Classes.of(groups % 2))
    splits = inner_splits(cv, rows, relatives_of(rows), np.random.default_rng(0))
    assert sum(len(test) for _, test in splits) == 60
    assert not any(set(groups[train]) & set(groups[test]) for train, test in splits)


def test_a_small_tight_class_is_no_patient():
    X, _ = patients(60, 1, 0, 300)
    X[:6] += 2 * X[6]
    y = np.arange(60) < 6
    assert roc_auc_score(y, quick(AutoBayesClassifier).fit(X, y).cv_proba_[:, 1]) > 0.98


@pytest.mark.slow
@pytest.mark.parametrize(("n_cases", "n_rows"), [(10, 20), (5, 200)])
def test_a_few_cases_of_noise(n_cases, n_rows):
    results = []
    for seed in range(16):
        X = np.random.default_rng(seed).normal(size=(200 + n_rows, 300))
        y = np.arange(len(X)) % n_rows < n_cases
        model = fast(random_state=seed)
        loss = new_loss(model, X, y, n_rows)
        results.append([loss, roc_auc_score(y[:n_rows], model.cv_proba_[:, 1])])
    loss, auc = np.mean(results, axis=0)
    assert loss < log_loss(y, np.full(len(y), y.mean())) + 0.05
    # One AUC has a standard deviation of about 0.15.
    assert abs(auc - 0.5) < 3 * 0.15 / np.sqrt(16)


@pytest.mark.slow
def test_ranks_carry_the_pool_through_heavy_tails():
    X, y = shifted(500, 200, 30, 0.7)
    clean = new_loss(fast(), X, y, 100)
    model = fast()
    assert new_loss(model, np.sinh(3 * X), y, 100) < clean + 0.05
    assert sum(w for n, w in model.member_weights_.items() if "rank" in n) > 0.8


@pytest.mark.parametrize(
    "spoil", [lambda row: -999, np.exp2], ids=["codes", "unlogged"]
)
def test_a_wild_training_row_is_left_out(spoil):
    X, y = shifted(400, 100, 3, 1.5)
    X += 8
    model = fast(["voting_gibbs", "ridge"], cv=3)
    clean = new_loss(model, X, y, 80)
    X[5] = spoil(X[5])
    with pytest.warns(UserWarning, match=r"positions \[5\] .* are left out"):
        assert new_loss(model, X, y, 80) < clean + 0.05
    assert_allclose(model.cv_proba_[5], np.bincount(np.delete(y[:80], 5)) / 79)


@pytest.fixture(
    scope="module",
    params=[
        (Model, covariates)
        for Model in (AutoBayesClassifier, AutoBayesSurvival)
        for covariates in (None, [3])
    ],
    ids=["classes", "classes-covariate", "times", "times-covariate"],
)
def marker(request):
    """Return a fit in which column 3 decides and runs from 1 to 15, and its risk."""
    Model, covariates = request.param
    rng = np.random.default_rng(0)
    X = rng.normal(size=(80, 30))
    X[:, 3] = np.linspace(1, 15, 80)
    model = Model(always_include=covariates, cv=3, random_state=0)
    if Model is AutoBayesClassifier:
        y = X[:, 3] - 8 > rng.logistic(size=80)
        return model.fit(X, y), model.decision_function, X
    times = rng.exponential(np.exp(-X[:, 3] / 2))
    y = np.rec.fromarrays([rng.random(80) < 0.8, times], names="event,time")
    return model.fit(X, y), model.predict, X


def test_the_risk_never_falls_as_the_marker_rises(marker):
    model, risk, X = marker
    values = [-1e300, -70, -3, 0, 1, 8, 15, 17, 19, 40, 70, 72, 1e6, 1e300]
    rows = X[:2].repeat(len(values), axis=0)
    rows[:, 3] = np.tile(values, 2)
    with pytest.warns(UserWarning, match="far outside"):
        risks, parts = risk(rows), model.feature_contributions(rows)[:, 3]
    for curves in risks.reshape(2, -1), parts.reshape(2, -1):
        assert np.all(np.diff(curves) > -1e-9)
        assert np.all(curves[:, 6] > curves[:, 4] + 2)
        assert_allclose(curves[:, -1], curves[:, 8])
    few = rows[3:14:8]
    for given in few.copy(), sparse.csr_array(few), sparse.csc_array(few):
        with pytest.warns(UserWarning, match="far outside"):
            found = risk(given), model.feature_contributions(given)[:, 3]
        assert_allclose(found, [risks[3:14:8], parts[3:14:8]], atol=1e-9)
        assert_array_equal(sparse.csr_array(given).toarray(), few)


@pytest.mark.parametrize("value", [70, 72])
def test_a_far_value_is_named(marker, value):
    _, risk, X = marker
    rows = X[:4].copy()
    rows[2, 3] = value
    with pytest.warns(UserWarning, match=f"{value} at position 2 .* 'x3' .* as 18.5"):
        risk(rows)


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
def test_a_zero_far_below_the_range_is_clipped_and_named(container):
    X, y = shifted(60, 10, 1, 3)
    X[:, 0] += 50
    model, rows = fast(["ridge"]).fit(X, y), X[[0, 0]]
    rows[:, 0] = 0, 44
    with pytest.warns(UserWarning, match="value 0 at position 0 of the column 'x0'"):
        assert_allclose(*model.decision_function(container(rows)))


def test_a_minor_column_is_named_only_if_most_rows_are_in_other_units():
    X, y = shifted(60, 30, 2, 3)
    model = fast().fit(X, y)
    X[0, 20] = 100
    model.predict(X)
    with pytest.warns(UserWarning, match=r"columns \['x20'\], .* same units"):
        model.predict(X + 100 * (np.arange(30) == 20))
