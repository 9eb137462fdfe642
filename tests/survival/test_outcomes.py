"""Times and events as people code them."""

from datetime import timedelta
from functools import cache

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

from sklearn_bayes_hd import PanelSurvival
from sklearn_bayes_hd.datasets import make_sparse_survival

from ..common.estimators import SURVIVAL, quick, short_chains

pytestmark = [short_chains, pytest.mark.parametrize("Model", SURVIVAL)]

X, Y = make_sparse_survival(40, 5, n_informative=1, random_state=0)
EVENT, DAYS = Y["event"], np.ceil(100 * Y["time"])
TIMES = [0, 20, 60]


def answers(Model, y, X=X, times=TIMES):
    model = quick(Model).fit(X, y)
    columns = [model.predict(X), model.predict_survival(X, times)]
    if Model is not PanelSurvival:
        columns.append(model.predict_interval(X, times).reshape(len(X), -1))
    return np.column_stack(columns)


SAME = {
    "fields": np.rec.fromarrays([EVENT, DAYS], names="status,days"),
    "fields, time first": np.rec.fromarrays([DAYS.astype(int), 1 * EVENT], names="t,e"),
    "columns, time first": np.c_[DAYS, EVENT],
    "objects": np.array([*zip(EVENT.tolist(), DAYS, strict=True)], dtype=object),
    "tuples": [*zip(EVENT, DAYS, strict=True)],
    "pandas": pd.DataFrame({"days": DAYS, "died": EVENT}),
    "nullable": pd.DataFrame({"days": DAYS, "died": EVENT}).convert_dtypes(),
    "polars": pl.DataFrame({"died": 1 * EVENT, "days": DAYS}),
    "pandas durations": pd.DataFrame({"e": EVENT, "t": pd.to_timedelta(DAYS, "D")}),
    "polars durations": pl.DataFrame({"e": EVENT, "t": [timedelta(d) for d in DAYS]}),
    "NumPy durations": np.rec.fromarrays([EVENT, (24 * DAYS).astype("m8[h]")]),
}


@cache
def plain_answers(Model):
    return answers(Model, np.c_[EVENT, DAYS])


@pytest.mark.parametrize("name", SAME)
def test_every_coding_gives_the_same_fit(Model, name):
    assert_array_equal(answers(Model, SAME[name]), plain_answers(Model))


def test_days_years_and_time_deltas_give_the_same_fit(Model):
    in_days = answers(Model, np.c_[EVENT, DAYS])
    in_years = answers(Model, np.c_[EVENT, DAYS / 365], times=np.divide(TIMES, 365))
    assert_array_equal(in_years, in_days)
    deltas = pd.to_timedelta(TIMES, "D")
    assert_array_equal(answers(Model, np.c_[EVENT, DAYS], times=deltas), in_days)


def with_time(value):
    return np.c_[EVENT, np.r_[value, DAYS[1:]]]


REFUSED = {
    "1 and 2": (np.c_[EVENT + 1, DAYS], r"holds [12]\.0, [12]\.0 and .*status == 2"),
    "words": (
        pd.DataFrame({"t": DAYS, "e": np.where(EVENT, "dead", "alive")}),
        "'dead'",
    ),
    "two indicators": (np.c_[EVENT, DAYS > 50], "Either column .* as booleans"),
    "only times": (DAYS, r"np\.column_stack\(\[event, time\]\)"),
    "three columns": (np.c_[EVENT, 0 * DAYS, DAYS], "two columns"),
    "negative": (with_time(-1), "not negative; got -1"),
    "infinite": (with_time(np.inf), "finite"),
    "missing time": (with_time(np.nan), "y contains NaN"),
    "missing event": (
        pl.DataFrame({"e": [None, *EVENT[1:].tolist()], "t": DAYS}),
        "NaN",
    ),
    "missing duration": (
        pd.DataFrame({"e": EVENT, "t": pd.to_timedelta(with_time(np.nan)[:, 1], "D")}),
        "y contains NaN",
    ),
    "dates": (pd.DataFrame({"e": EVENT, "t": pd.to_datetime(DAYS, unit="D")}), "dates"),
    "text": (pd.DataFrame({"e": EVENT, "t": ["soon"] * 40}), "must be numbers"),
    "no event": (np.c_[0 * DAYS, DAYS], "no event"),
    "too short": (np.c_[EVENT, DAYS][1:], "inconsistent numbers"),
    "none": (None, "requires y to be passed"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_other_codings_are_refused(Model, name):
    y, message = REFUSED[name]
    with pytest.raises(ValueError, match=message):
        quick(Model).fit(X, y)


@pytest.mark.parametrize(
    "name", ["Censored", "CNSR", "survived", "event_free", "isAlive"]
)
def test_a_column_named_for_having_no_event_is_refused(Model, name):
    y = pd.DataFrame({"AVAL": DAYS, name: (~EVENT).astype(int)})
    with pytest.raises(ValueError, match=f"{name}.* status == 0"):
        quick(Model).fit(X, y)


@pytest.mark.parametrize("name", ["cens", "uncensored", "not_censored", "OS_event"])
def test_other_names_are_of_the_event(Model, name):
    y = np.rec.fromarrays([EVENT, DAYS], names=[name, "time"])
    expected = quick(Model).fit(X, np.c_[EVENT, DAYS]).predict(X)
    assert np.array_equal(quick(Model).fit(X, y).predict(X), expected)


def test_a_difference_of_ages_gives_the_fit_of_the_exact_times(Model):
    years, entry = 1 + DAYS // 30 / 10, np.random.default_rng(0).uniform(30, 80, 40)
    rounded = (entry + years) - entry
    assert len(set(rounded)) > len(set(years))
    exact, model = (quick(Model).fit(X, np.c_[EVENT, t]) for t in (years, rounded))
    assert np.array_equal(model.predict(X), exact.predict(X))


@pytest.mark.parametrize(("what", "column"), [("time", DAYS / 30), ("event", EVENT)])
def test_the_outcome_among_the_features_is_named(Model, what, column):
    table = pd.DataFrame(X).add_prefix("gene").assign(leak=column)
    with pytest.warns(UserWarning, match=f"Column 'leak' of X is the {what} of y"):
        quick(Model).fit(table, np.c_[EVENT, DAYS])


AWKWARD = {
    "times of zero": np.c_[EVENT, DAYS * (np.arange(40) > 9)],
    "heavy ties": np.c_[EVENT, 30 + 60 * (DAYS > 50)],
    "one time": np.c_[EVENT, np.full(40, 60)],
    "no censoring": np.c_[np.ones(40), DAYS],
    "a single event": np.c_[np.arange(40) == 3, DAYS],
    "the last row alone": np.c_[DAYS.max() == DAYS, DAYS],
    "ordered by a column": np.c_[np.ones(40), 3 * stats.rankdata(X[:, 0])],
}


@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_times_give_finite_answers(Model, name):
    results = answers(Model, AWKWARD[name])
    assert np.isfinite(results).all()
    assert np.all((results[:, 1:] >= 0) & (results[:, 1:] <= 1))
    assert np.all(np.diff(results[:, 1:4]) <= 0)
    if name == "ordered by a column":
        assert stats.spearmanr(results[:, 0], X[:, 0]).statistic < -0.95


def test_times_before_the_first_event_and_after_the_last_visit(Model):
    model, last = quick(Model).fit(X, np.c_[EVENT, 1 + DAYS]), 1 + DAYS.max()
    assert_array_equal(model.predict_survival(X, [0, 1]), 1)
    if Model is not PanelSurvival:
        assert_array_equal(model.predict_interval(X, 1), 1)
    with pytest.warns(UserWarning, match="past the last follow-up"):
        late = model.predict_survival(X, 10 * last)
    assert_array_equal(late, model.predict_survival(X, last))
    with pytest.warns(UserWarning, match="past the last follow-up"):
        assert_allclose(
            model.predict_survival_function(X[:1])[0](10 * last), late[0, 0]
        )
    with pytest.raises(ValueError, match="times must be finite and not negative"):
        model.predict_survival(X, -1)
