"""Every estimator of numbers warns of rows that are unlike the others."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from sklearn_bayes_hd import BiasCorrectedGaussianNB, PanelClassifier

from .estimators import (
    WIDE,
    fit_to,
    for_each,
    limits_of,
    make_data,
    predictions,
    quick,
    short_chains,
)

pytestmark = short_chains

X, y = make_data(60, 40)
X_NEW = make_data(30, 40, seed=1)[0] + 8
X = X + 8
containers = pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])


def fit(X, y=y):
    return BiasCorrectedGaussianNB().fit(X, y)


def with_row(values, X=X):
    X = X.copy()
    X[7] = values
    return X


@containers
@pytest.mark.parametrize("typed", [580, -58])
def test_a_typing_error_in_a_covariate_is_named(container, typed):
    ages = 50.0 + np.arange(60) % 20
    model = quick(PanelClassifier, estimator=fit(X), always_include=[0, 1])
    model.fit(container(np.c_[ages, np.arange(60) == 3, X]), y)
    ages[7] = typed
    with pytest.warns(UserWarning, match=rf"'x0' is {typed} at positions \[7\]"):
        model.fit(container(np.c_[ages, np.arange(60) == 3, X]), y)


@for_each(WIDE)
def test_wild_training_rows_and_new_rows_in_other_units(Estimator):
    with pytest.warns(UserWarning, match=r"training rows at positions \[7\] "):
        model = fit_to(quick(Estimator), with_row(-999), y)
    model.predict(X_NEW)
    with pytest.warns(UserWarning, match="same units") as caught:
        model.predict(with_row(2 ** X_NEW[7], X_NEW))
    assert "new rows at positions [7] are unlike" in str(caught[0].message)


@containers
@pytest.mark.parametrize(
    "X",
    [
        with_row(2 ** X[7]),
        with_row(-999, X[:, :4]),
        with_row(np.where(np.arange(40) < 16, -999, X[7])),
        with_row(2 ** X[7] * (np.arange(40) < 18), X * (X > 8.5)),
    ],
    ids=["unlogged", "few columns", "one assay", "mostly zeros"],
)
def test_kinds_of_wild_rows(X, container):
    with pytest.warns(UserWarning, match=r"positions \[7\] lie so far out"):
        fit(container(X))


def test_a_wild_row_is_named_by_its_index_and_never_by_its_place_in_a_fold():
    table = pd.DataFrame(with_row(-999)).rename(index="patient{}".format)
    panel = quick(PanelClassifier, estimator=make_pipeline(StandardScaler(), fit(X)))
    with pytest.warns(UserWarning, match="lie so far out") as caught:
        panel.fit(table, y)
    assert "(index ['patient7'])" in str(caught[0].message)
    assert all("positions [7] " in str(warning.message) for warning in caught)


@containers
@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda X: StandardScaler().fit_transform(X), "far outside the training range"),
        (lambda X: 8 + 3 * (X - 8), "values lie outside the training range"),
        (lambda X: X + 1.2 * (-1) ** np.arange(40), "another batch or cohort"),
        (lambda X: np.where(np.eye(30, 40), -999, X), "stray value -999"),
    ],
    ids=["standardized", "wider", "shifted", "codes"],
)
def test_kinds_of_unlike_batches(change, message, container):
    with pytest.warns(UserWarning, match=message):
        fit(container(X)).predict(container(change(X_NEW)))


def test_one_class_or_one_edited_row_or_gaps_are_no_other_batch():
    classes = np.arange(60) % 3
    rows = X + 4 * (classes[:, None] == np.arange(40) % 3)
    model = fit(rows, classes)
    edited = np.tile(rows[0], (50, 1))
    edited[:, 3] = np.linspace(6, 14, 50)
    for batch in rows[::3], edited, np.where(np.arange(40) < 35, np.nan, rows):
        assert set(model.predict(batch[:1])) == {0}
        model.predict(batch)


@containers
@pytest.mark.parametrize(("table", "code"), [(X, -9), (X, 999), (X // 1 % 3, 9)])
def test_a_code_for_missing_values_is_named(table, code, container):
    is_missing = np.random.default_rng(0).random(X.shape) < 0.02
    with pytest.warns(UserWarning, match=f"stray value {code},"):
        fit(container(np.where(is_missing, code, table)))


@for_each([E for E in WIDE if "always_include" in E().get_params()])
def test_a_code_in_one_covariate_among_many_columns(Estimator):
    wide, labels = make_data(30, 600)
    wide[:2, 301] = -999
    with pytest.warns(UserWarning, match="stray value -999"):
        fit_to(quick(Estimator, always_include=[301]), wide, labels)


def counts(depths, typical):
    rng = np.random.default_rng(0)
    return 1.0 * rng.poisson(np.outer(depths, rng.lognormal(np.log(typical), 1.5, 300)))


@containers
def test_raw_counts_get_the_advice_to_take_logs(container):
    with pytest.warns(UserWarning, match="raw counts.* take logs"):
        fit(container(counts(np.geomspace(1, 10, 60), 5)))


@pytest.mark.parametrize(
    "table",
    [
        counts(np.geomspace(1, 10, 60), 0.02),
        counts(np.ones(60), 5),
        np.log1p(counts(np.geomspace(1, 10, 60), 5)),
        np.random.default_rng(0).binomial(2, np.linspace(0.01, 0.9, 300), (60, 300)),
        np.random.default_rng(0).standard_cauchy((60, 300)),
    ],
    ids=["words", "equal totals", "logs", "genotypes", "heavy tails"],
)
def test_other_tables_get_no_warning(table):
    assert fit(table[::2], y[::2]).predict(table[1::2]).shape == (30,)


@pytest.mark.filterwarnings("ignore:The training rows at positions")
@for_each(WIDE)
def test_a_wild_row_is_as_good_as_left_out(Estimator):
    model = fit_to(quick(Estimator), with_row(2 ** X[7]), y)
    without = fit_to(quick(Estimator), np.delete(X, 7, axis=0), np.delete(y, 7))
    assert_allclose(predictions(model, X_NEW), predictions(without, X_NEW))
    if hasattr(model, "predict_interval"):
        assert_allclose(limits_of(model, X_NEW), limits_of(without, X_NEW))
    for name in ("cv_proba_", "cv_risk_", "memberships_", "outlier_probabilities_"):
        if hasattr(model, name):
            kept = np.delete(getattr(model, name), 7, axis=0)
            assert_allclose(kept, getattr(without, name))
