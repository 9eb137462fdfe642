"""Round trips, copies and second fits."""

import pickle

import joblib
import numpy as np
import pandas as pd
import pytest
import skops.io
from numpy.testing import assert_array_equal
from scipy import linalg
from sklearn.base import clone

from sklearn_bayes_hd import (
    AutoBayesClassifier,
    AutoBayesSurvival,
    VotingGibbsClassifier,
    VotingGibbsRegressor,
)
from sklearn_bayes_hd._base import FORMAT_VERSION

from .estimators import (
    ALL,
    CLASSIFIERS,
    ENSEMBLES,
    PANELS,
    SAMPLED,
    SCREENED,
    WIDE,
    assert_same_state,
    fit_to,
    fitted_state,
    for_each,
    limits_of,
    make_data,
    predictions,
    quick,
    short_chains,
)

pytestmark = short_chains


def through_pickle(model, path):
    return pickle.loads(pickle.dumps(model))


def through_joblib(model, path):
    joblib.dump(model, path)
    return joblib.load(path, mmap_mode="r")


def through_skops(model, path):
    skops.io.dump(model, path)
    # The classes of the estimators that a user chose are all there is to trust.
    return skops.io.load(
        path, trusted=[type(model), type(getattr(model, "estimator", model))]
    )


def make_frame(Estimator, **options):
    X, y = make_data(**options)
    labels = np.array(["no", "yes"])[y] if Estimator in CLASSIFIERS else y
    return pd.DataFrame(X).add_prefix("gene"), pd.Series(labels)


def with_discards(Estimator, **parameters):
    screening = {"k": 3} if Estimator in SCREENED else {}
    return quick(Estimator, **screening, **parameters)


@pytest.mark.parametrize("round_trip", [through_pickle, through_joblib, through_skops])
@for_each(ALL)
def test_round_trip(Estimator, round_trip, tmp_path):
    X, y = make_frame(Estimator)
    model = fit_to(with_discards(Estimator), X, y)
    loaded = round_trip(model, tmp_path / "model")
    assert_same_state(loaded, model)
    assert_array_equal(predictions(loaded, X), predictions(model, X))
    assert_array_equal(loaded.predict(X), model.predict(X))
    if Estimator in SAMPLED:
        assert_array_equal(limits_of(loaded, X), limits_of(model, X))
        fit_to(loaded.set_params(warm_start=True, n_draws=30), X, y)
        assert_same_state(loaded, fit_to(with_discards(Estimator, n_draws=30), X, y))


def leaves(value):
    if isinstance(value, dict):
        assert all(type(key) is str for key in value)
        value = list(value.values())
    if isinstance(value, np.ndarray) and value.dtype == object:
        value = value.tolist()
    if type(value) is list:
        for item in value:
            yield from leaves(item)
    else:
        yield value


@for_each(ALL)
def test_fitted_state_is_plain(Estimator):
    model = fit_to(with_discards(Estimator), *make_frame(Estimator))
    assert set(vars(model)) - set(fitted_state(model)) == set(
        model.get_params(deep=False)
    )
    for leaf in leaves(fitted_state(model)):
        assert isinstance(leaf, np.ndarray | np.generic | int | float | str | None)


def stored_arrays(model):
    state = fitted_state(pickle.loads(pickle.dumps(model)))
    arrays = [leaf for leaf in leaves(state) if isinstance(leaf, np.ndarray)]
    return [
        np.nan_to_num(a, posinf=0, neginf=0) for a in arrays if a.dtype.kind in "fiub"
    ]


def stored_vectors(arrays, length):
    """Yield what could run along a row: plain, after an intercept, or flattened."""
    for array in arrays:
        axes = [i for i, n in enumerate(array.shape) if n in (length, length + 1)]
        for axis in axes:
            lines = np.moveaxis(array, axis, -1).reshape(-1, array.shape[axis])
            yield from lines[:, -length:]
        if not axes and array.size % length == 0:
            yield from array.reshape(-1, length)
            yield from array.reshape(length, -1).T


def recovered_shares(arrays, rows):
    """Return each row's R-squared on all the stored vectors.

    The regression sees the true row, so no linear attack can do better.
    """
    vectors = np.array([*stored_vectors(arrays, rows.shape[1])], dtype=float)
    vectors = vectors[vectors.any(axis=1)]
    span = linalg.orth((vectors / np.abs(vectors).max(axis=1, keepdims=True)).T)
    return np.sum((rows @ span) ** 2, axis=1) / np.sum(rows**2, axis=1)


def share_stored_verbatim(arrays, values):
    stored = np.concatenate([a.ravel() for a in arrays], dtype=float)
    return np.isin(np.float32(values), np.float32(stored.clip(-1e30, 1e30))).mean()


def wide_study():
    """Return rows, those rows standardized, and labels."""
    X, y = np.random.default_rng(0).normal(size=(60, 2000)), np.arange(60) % 2
    X[:, :3] += y[:, None]
    return X, (X - X.mean(axis=0)) / X.std(axis=0), y


def with_every_part(Estimator):
    if Estimator in PANELS:
        full = [AutoBayesClassifier, VotingGibbsRegressor, AutoBayesSurvival]
        return quick(
            Estimator, estimator=with_every_part(full[PANELS.index(Estimator)])
        )
    return (
        quick(Estimator, members="all") if Estimator in ENSEMBLES else quick(Estimator)
    )


@for_each(WIDE)
def test_the_training_rows_cannot_be_recovered_from_a_stored_fit(Estimator):
    X, standardized, y = wide_study()
    model = fit_to(with_every_part(Estimator), X, y)
    arrays = stored_arrays(model)
    rows = np.vstack([X, standardized])
    # The regressor's 512 dense draws would explain a quarter of any vector.
    assert recovered_shares(arrays, rows).max() < 0.5
    # A column's range gives away two of its values, but not whose they are.
    assert share_stored_verbatim(arrays, rows) < 0.1
    for leaf in leaves(fitted_state(model)):
        assert not (isinstance(leaf, np.ndarray) and np.may_share_memory(leaf, X))


def test_the_attack_finds_rows_that_are_rotated_or_flattened():
    _, rows, _ = wide_study()
    axes = linalg.svd(rows, full_matrices=False)[2]
    for leak in (axes, np.c_[np.ones(60), axes].T, rows.ravel(), rows.T.ravel()):
        assert recovered_shares([np.float32(leak)], rows).min() > 0.99
    assert share_stored_verbatim([np.float32(np.sort(rows, axis=None))], rows) == 1


@for_each(ALL)
def test_a_second_fit_and_a_clone_keep_nothing_of_the_first(Estimator):
    model = fit_to(quick(Estimator), *make_frame(Estimator, n_features=7, seed=1))
    assert fitted_state(clone(model)) == {}
    X, y = make_data(30)
    assert_same_state(fit_to(model, X, y), fit_to(quick(Estimator), X, y))


def test_parameters_take_effect_at_fit():
    X, y = make_data()
    for Estimator in ALL:
        model = fit_to(with_discards(Estimator), X, y)
        before = predictions(model, X)
        # An inner estimator also supplies the tags.
        names = model.get_params(deep=False).keys() - {"estimator"}
        model.set_params(**dict.fromkeys(names, "changed"))
        assert_array_equal(predictions(model, X), before, err_msg=Estimator.__name__)


def test_a_fit_from_a_later_format_is_refused():
    model = quick(VotingGibbsClassifier).fit(*make_data())
    model._format_version_ = FORMAT_VERSION + 1
    with pytest.raises(ValueError, match="Upgrade sklearn-bayes-hd"):
        pickle.loads(pickle.dumps(model))
