"""Effects, reported in the user's columns and levels."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from sklearn_bayes_hd import CompressedInteractionLogistic
from sklearn_bayes_hd.datasets import make_windows

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

CHAINS = {"n_chains": 2, "n_draws": 100, "random_state": 0}
RNG = np.random.default_rng(0)
X = pd.DataFrame(
    {
        "colour": RNG.choice(["red", "green", "blue"], 400),
        "size": RNG.permutation(400) / 399,
        "shape": RNG.choice(["flat", "round", None], 400),
    }
)
PLANTED = (X["colour"] == "red") & (X["size"] > 0.75)


@pytest.fixture(scope="module")
def model():
    y = np.where(PLANTED, "yes", "no")
    return CompressedInteractionLogistic(**CHAINS).fit(X, y)


def test_top_patterns_finds_a_planted_interaction(model):
    table = pd.DataFrame(model.top_patterns(5, level=0.8))
    first = table.iloc[0]
    assert first["pattern"] == {"colour": "red", "size": "(0.75, inf]"}
    assert first[["class", "n_rows", "n_patterns"]].tolist() == [
        "yes",
        PLANTED.sum(),
        1,
    ]
    limits = np.quantile(model.pattern_effect(first["pattern"]), [0.1, 0.5, 0.9])
    assert_allclose(first[["lower", "effect", "upper"]].tolist(), limits)
    assert first["lower"] > 0
    assert table["effect"].abs().is_monotonic_decreasing


def test_top_patterns_lists_each_group_once_but_not_the_intercept(model):
    patterns = model.top_patterns(10**6)["pattern"]
    assert len(set(map(str, patterns))) == len(patterns) == model.n_groups_ - 1
    assert all(patterns)


def test_top_patterns_names_the_class_and_the_last_columns():
    windows, y = make_windows("abc" * 50, 3)
    model = CompressedInteractionLogistic(3, structure="sequence", **CHAINS)
    table = model.fit(windows, y).top_patterns(3)
    found = {p["x2"] + c for p, c in zip(table["pattern"], table["class"], strict=True)}
    assert found == {"ab", "bc", "ca"}
    assert_array_equal(table["n_patterns"], 3)
    assert model.pattern_effect({"x1": "a", "x2": "b"}).shape == (200, 3)
    with pytest.raises(ValueError, match="must fix the last columns"):
        model.pattern_effect({"x1": "a"})


def test_a_pattern_can_be_written_in_several_ways(model):
    assert_array_equal(
        model.pattern_effect({"size": "(0.75, inf]", "shape": None}),
        model.pattern_effect({-1: np.nan, 1: 0.9}),
    )


@pytest.mark.parametrize(
    ("pattern", "message"),
    [
        ({"weight": 1}, "neither the name of a column nor an index"),
        ({0: "red", "colour": "red"}, "each once"),
        ({0: "red", 1: 0.5, 2: "flat"}, "at most 2 columns"),
        (["colour"], "must be a dict"),
    ],
)
def test_bad_patterns_are_refused(model, pattern, message):
    with pytest.raises((ValueError, TypeError), match=message):
        model.pattern_effect(pattern)
