"""Bad input gets an error that names the cause, and leaves the estimator as it was."""

import copy
from functools import cache, partial

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import check_is_fitted

from sklearn_bayes_hd import (
    CompressedInteractionLogistic,
    VotingGibbsClassifier,
    VotingGibbsRegressor,
)

from .estimators import (
    ALL,
    CLASSIFIERS,
    OWN_READER,
    SAMPLED,
    SURVIVAL,
    TWO_CLASS,
    WIDE,
    assert_same_state,
    fit_to,
    for_each,
    in_turn,
    limits_of,
    make_data,
    quick,
    short_chains,
)

pytestmark = short_chains

X, y = make_data()
WORDS = np.array(["no", "yes"])[y].tolist()


@cache
def earlier_fit(Estimator):
    return fit_to(quick(Estimator), X[:, :3], y)


def assert_refused(Estimator, X_bad, y_bad, match, error=ValueError, **parameters):
    """Assert the error from a new estimator and a fitted one, and no trace of it."""
    new = quick(Estimator, **parameters)
    before = earlier_fit(Estimator)
    fitted = copy.deepcopy(before).set_params(**parameters)
    for model in (new, fitted):
        with pytest.raises(error, match=match):
            fit_to(model, X_bad, y_bad)
    with pytest.raises(NotFittedError):
        check_is_fitted(new)
    assert_same_state(fitted, before)


def with_entry(value):
    spoiled = X.copy()
    spoiled[3, 2] = value
    return spoiled


BAD_X = {
    "infinity": (with_entry(np.inf), y, "contains infinity"),
    "no rows": (X[:0], y[:0], "0 sample"),
    "no columns": (X[:, :0], y, "0 feature"),
    "lengths differ": (X, y[1:], "inconsistent numbers of samples"),
}
BAD_Y = {
    "no target": (X, None, "requires y to be passed"),
    "two targets": (X, np.column_stack([y, y]), "1d array"),
    "NaN label": (X, np.r_[np.nan, y[1:]], "y contains NaN"),
    "None label": (X, [None, *WORDS[1:]], "y contains NaN"),
    "NaN among strings": (X, [*WORDS[1:], np.nan], "y contains NaN"),
    "NaN first in a column": (X, pd.Series([np.nan, *WORDS[1:]]), "y contains NaN"),
    "NA label": (X, pd.array([None, *y[1:]], dtype="boolean"), "y contains NaN"),
    "null label": (X, pl.Series([None, *WORDS[1:]]), "y contains NaN"),
    "mixed labels": (X, pd.Series([1, "a"] * 20), "y mixes strings"),
}
BAD_CLASSES = BAD_Y | {
    "one class": (X, np.ones_like(y), "one class"),
    "continuous target": (X, X[:, 0], "Unknown label type: continuous"),
}


@in_turn("case", BAD_X, ALL, always=OWN_READER)
def test_bad_features(Estimator, case):
    assert_refused(Estimator, *case)


@in_turn("case", BAD_CLASSES, CLASSIFIERS)
def test_bad_labels(Estimator, case):
    assert_refused(Estimator, *case)


# `tests/survival/test_outcomes.py` has the bad times.
@in_turn("case", BAD_Y, [E for E in ALL if E not in CLASSIFIERS + SURVIVAL])
def test_bad_outcomes(Estimator, case):
    assert_refused(Estimator, *case)


@pytest.mark.parametrize("container", [np.array, sparse.csr_array])
@for_each(TWO_CLASS)
def test_nan(Estimator, container):
    spoiled = container(with_entry(np.nan))
    assert_refused(Estimator, spoiled, y, "X contains NaN")
    with pytest.raises(ValueError, match="X contains NaN"):
        quick(Estimator).fit(X, y).predict(spoiled)


def test_nan_is_a_level_of_the_interaction_model():
    column = np.where(y == 1, np.nan, 0.0)[:, None]
    model = quick(CompressedInteractionLogistic).fit(column, y)
    assert model.predict([[0.0], [np.nan]]).tolist() == [0, 1]


@pytest.mark.parametrize("dtype", [float, int])
@in_turn("damage", [("indices", 10**6), ("indices", -1), ("indptr", 10**6)], WIDE)
def test_sparse_matrix_that_points_outside_itself(Estimator, damage, dtype):
    part, value = damage
    corrupt = sparse.csr_array(X, dtype=dtype)
    getattr(corrupt, part)[3] = value
    assert_refused(Estimator, corrupt, y, "indices|indptr|index")


@for_each(TWO_CLASS)
def test_a_third_class(Estimator):
    message = (
        r"^Only binary classification is supported\..*OneVsRestClassifier.*"
        "BiasCorrectedGaussianNB"
    )
    assert_refused(Estimator, *make_data(n_classes=3), message)


@for_each(TWO_CLASS)
def test_other_values_where_zeros_and_ones_are_promised(Estimator):
    assert_refused(Estimator, X, y, "binarize=None", binarize=None)
    with pytest.raises(ValueError, match="binarize=None"):
        quick(Estimator, binarize=None).fit(X > 0, y).predict(X)


@for_each(ALL)
def test_bad_rows_at_prediction(Estimator):
    frame = pd.DataFrame(X, columns=list("abcde"))
    model = fit_to(quick(Estimator), frame, y)
    methods = ["predict", "predict_survival_function", "staged_predict_proba"]
    methods = [getattr(model, name) for name in methods if hasattr(model, name)]
    if hasattr(model, "predict_interval"):
        methods.append(partial(limits_of, model))
    for method in methods:
        for rows, message in [
            (frame[list("edcba")], "must be in the same order"),
            (frame.rename(columns={"a": "z"}), "unseen at fit time"),
            (frame[list("abcd")], "yet now missing"),
            (frame[:0], "0 sample"),
            (frame.assign(c=np.inf), "contains infinity"),
        ]:
            with pytest.raises(ValueError, match=message):
                method(rows)


OUT_OF_RANGE = {
    "alpha_scale": 0.0,
    "alpha_shape": 0.0,
    "always_include": [5],
    "binarize": np.inf,
    "categorical_features": [5],
    "class_prior": [0.5, 0.6],
    "coef_scale": 0.0,
    "gamma": 1.5,
    "inclusion_prob": 1.5,
    "intercept_scale": np.inf,
    "k": 0,
    "n_bins": 1,
    "n_chains": 0,
    "n_draws": 0,
    "n_jobs": 0,
    "n_votes": 10**6,
    "prior_scales": [1.0, 0.0, 1.0],
    "cv": 1,
    "n_features": 0,
    "noise_scale": 0.0,
    "signal_scale": 0.0,
    "temperature": 0.0,
}


@pytest.mark.parametrize(
    ("Estimator", "name"), [(E, name) for E in ALL for name in E().get_params()]
)
def test_bad_parameter(Estimator, name):
    for value in (OUT_OF_RANGE.get(name, -1), np.nan, "wrong", object(), [[np.nan]]):
        model = quick(Estimator, **{name: value})
        with pytest.raises((ValueError, TypeError), match=rf"\b{name}\b"):
            fit_to(model, X, y)


@pytest.mark.parametrize(
    ("name", "value", "allowed"),
    [
        ("n_draws", 1.5, "an integer >= 1"),
        ("n_votes", True, "an integer >= 1 or None"),
        ("n_jobs", True, "None or a non-zero integer"),
        ("coef_scale", -1, "a number in ["),
        ("voting", "loud", "one of 'soft', 'hard'"),
        ("standardize", 1, "True or False"),
        ("random_state", -1, "an integer >= 0, a RandomState, a Generator or None"),
    ],
)
def test_the_error_gives_the_allowed_values(name, value, allowed):
    with pytest.raises((ValueError, TypeError)) as error:
        VotingGibbsClassifier(**{name: value}).fit(X, y)
    assert str(error.value).startswith(f"{name} must be {allowed}")
    assert str(error.value).endswith(f"; got {value!r}.")


@pytest.mark.parametrize("name", ["n_draws", "n_chains"])
@pytest.mark.parametrize("value", [10**10, np.int64(2**62), 10**30])
@for_each(SAMPLED)
def test_draws_that_would_exhaust_memory(Estimator, name, value):
    assert_refused(Estimator, X, y, r"limit of 4 GiB\. \w+", **{name: value})


def test_an_order_that_would_exhaust_memory():
    wide = np.random.default_rng(0).integers(2, size=(40, 300))
    model = quick(CompressedInteractionLogistic, order=30, max_groups=50_000)
    with pytest.raises(ValueError, match=r"max_groups=50000.*order"):
        model.fit(wide, y)


@pytest.mark.parametrize("Estimator", ALL)
def test_whatever_follows_y_is_given_by_name(Estimator):
    X, y = make_data()
    with pytest.raises(TypeError, match="positional"):
        quick(Estimator).fit(X, y, np.arange(len(y)))


def test_a_late_warning_that_is_an_error_leaves_the_estimator_as_it_was():
    model = quick(VotingGibbsRegressor).fit(X, y)
    before = copy.deepcopy(model)
    with pytest.raises(UserWarning, match="y is 999"):
        model.fit(X, np.where(np.arange(40) % 2, X[:, 0], 999))
    assert_same_state(model, before)
