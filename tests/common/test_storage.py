"""Round trips, copies and second fits."""

import pickle

import joblib
import numpy as np
import pandas as pd
import pytest
import skops.io
from numpy.testing import assert_array_equal
from sklearn.base import clone

from sklearn_bayes_hd import PanelRegressor, VotingGibbsClassifier, VotingGibbsRegressor
from sklearn_bayes_hd._base import FORMAT_VERSION

from .estimators import (
    ALL,
    CLASSIFIERS,
    SAMPLED,
    SCREENED,
    assert_same_state,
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
    model = with_discards(Estimator).fit(X, y)
    loaded = round_trip(model, tmp_path / "model")
    assert_same_state(loaded, model)
    assert_array_equal(predictions(loaded, X), predictions(model, X))
    assert_array_equal(loaded.predict(X), model.predict(X))
    if Estimator in SAMPLED:
        assert_array_equal(limits_of(loaded, X), limits_of(model, X))
        loaded.set_params(warm_start=True, n_draws=30).fit(X, y)
        assert_same_state(loaded, with_discards(Estimator, n_draws=30).fit(X, y))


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
    model = with_discards(Estimator).fit(*make_frame(Estimator))
    assert set(vars(model)) - set(fitted_state(model)) == set(
        model.get_params(deep=False)
    )
    for leaf in leaves(fitted_state(model)):
        assert isinstance(leaf, np.ndarray | np.generic | int | float | str | None)


@for_each(ALL)
def test_a_fit_does_not_carry_the_training_data(Estimator):
    X, y = make_data(300, 1000 if Estimator in SCREENED else 400)
    # The regressor's dense part needs the rows' span for its predictive variance.
    small = {"order": 1, "dense_scale": 0}
    parameters = {k: v for k, v in small.items() if k in Estimator().get_params()}
    if Estimator is PanelRegressor:
        parameters = {"estimator": quick(VotingGibbsRegressor, dense_scale=0)}
    model = with_discards(Estimator, **parameters).fit(X, y)
    for leaf in leaves(fitted_state(model)):
        if isinstance(leaf, np.ndarray):
            assert not np.may_share_memory(leaf, X)
            assert leaf.size < X.size / 2


@for_each(ALL)
def test_a_second_fit_and_a_clone_keep_nothing_of_the_first(Estimator):
    model = quick(Estimator).fit(*make_frame(Estimator, n_features=7, seed=1))
    assert fitted_state(clone(model)) == {}
    X, y = make_data(30)
    assert_same_state(model.fit(X, y), quick(Estimator).fit(X, y))


def test_parameters_take_effect_at_fit():
    X, y = make_data()
    for Estimator in ALL:
        model = with_discards(Estimator).fit(X, y)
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
