"""Columns given by position, by name, as a mask or by a selector."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.compose import make_column_selector

from ..common.estimators import (
    VOTING_GIBBS,
    fit_to,
    for_each,
    make_data,
    quick,
    short_chains,
)

pytestmark = short_chains

X, y = make_data()
NAMED = pd.DataFrame(X, columns=["g1", "g2", "age", "g3", "sex"])
NUMBERED = pd.DataFrame(X, columns=[7157, 672, 1956, 3, 4609])


@pytest.mark.parametrize(
    ("table", "choice"),
    [
        (X, [0, 0, 1, 0, 1]),
        (X, np.array([0.0, 0, 1, 0, 1])),
        (NAMED, make_column_selector("age|sex")),
        (
            NAMED,
            pd.Series(
                {"sex": True, "age": True, "g1": False, "g2": False, "g3": False}
            ),
        ),
        (NUMBERED, [1956, 4609]),
        (NUMBERED, ["1956", "x4"]),
        (NUMBERED.set_axis([4, 3, 0, 2, 1], axis=1), lambda table: [0, 1]),
    ],
)
@for_each(VOTING_GIBBS)
def test_ways_to_force_columns(Estimator, table, choice):
    model = fit_to(quick(Estimator, always_include=choice), table, y)
    expected = fit_to(quick(Estimator, always_include=[2, 4]), X, y)
    assert_array_equal(model.coef_, expected.coef_)


@for_each(VOTING_GIBBS)
def test_a_selector_survives_a_pickle_and_a_warm_start(Estimator):
    selector = make_column_selector("age")
    model = fit_to(quick(Estimator, always_include=selector, warm_start=True), NAMED, y)
    model = fit_to(pickle.loads(pickle.dumps(model)).set_params(n_draws=30), NAMED, y)
    assert model.inclusion_probabilities_[2] == 1


@for_each(VOTING_GIBBS)
def test_ambiguous_choices(Estimator):
    model = fit_to(quick(Estimator, always_include=[0, 1]), X[:, 3:], y)
    assert model.inclusion_probabilities_.tolist() == [1, 1]
    with pytest.raises(ValueError, match="mask of 4 zeros and ones, but X has 5"):
        fit_to(quick(Estimator, always_include=[0, 0, 1, 0]), X, y)
    with pytest.warns(UserWarning, match="read as a position.*write '3'"):
        fit_to(quick(Estimator, always_include=[3]), NUMBERED.iloc[:, ::-1], y)


@pytest.mark.parametrize("container", [dict, pd.Series])
@pytest.mark.parametrize("table", [NAMED, NUMBERED], ids=["names", "numbers"])
@for_each(VOTING_GIBBS)
def test_inclusion_prob_goes_by_name(Estimator, table, container):
    def fit(rates):
        model = quick(Estimator, subset_prior="bernoulli", inclusion_prob=rates)
        return fit_to(model, table, y).inclusion_probabilities_

    rates = [0.1, 0.2, 1.0, 0.0, 0.5]
    by_name = dict(zip(table.columns[::-1], rates[::-1], strict=True))
    assert_array_equal(fit(container(by_name)), fit(rates))
    assert_array_equal(fit(pd.Series(rates)), fit(rates))
    by_name.popitem()
    with pytest.raises(ValueError, match="inclusion_prob is matched by name"):
        fit(container(by_name))


@for_each(VOTING_GIBBS)
def test_rates_that_the_prior_ignores(Estimator):
    with pytest.warns(UserWarning, match="inclusion_prob"):
        fit_to(quick(Estimator, inclusion_prob=[0.1] * 5), X, y)
