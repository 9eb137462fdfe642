"""Reading levels from arrays and frames, and binning numbers."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal

from sklearn_bayes_hd import CompressedInteractionLogistic

Y = np.arange(24) % 2
COUNTS = np.arange(24)


def fit(X, y=Y, **parameters):
    chains = {"n_chains": 1, "n_warmup": 0, "n_draws": 1, "random_state": 0}
    return CompressedInteractionLogistic(**chains, **parameters).fit(X, y)


def codes(model, X):
    return model._check_features(X, reset=False).ravel().tolist()


def test_mixed_frames_and_lists_give_the_same_fit():
    columns = {
        "text": ["b", None, "a"] * 8,
        "flag": [True, False, None, True] * 6,
        "size": [3, None, 1, 2, 3, 1] * 4,
        "real": [None, *np.sqrt(COUNTS[1:]).tolist()],
    }
    dtypes = {"text": "category", "flag": "boolean", "size": "Int64", "real": "Float64"}
    frame = pd.DataFrame(columns)
    rows = [list(row) for row in zip(*columns.values(), strict=True)]
    expected = fit(rows).predict_proba(rows)
    for X in (frame, frame.astype(dtypes), pl.DataFrame(columns)):
        model = fit(X)
        assert [levels.tolist() for levels in model.categories_[:3]] == [
            ["a", "b", None],
            [False, True, None],
            [1, 2, 3, None],
        ]
        assert_array_equal(model.predict_proba(X), expected)


def test_every_kind_of_missing_value_is_one_level():
    X = np.array([[None], [np.nan], [pd.NA], [pd.NaT], ["1"], [1]] * 4, dtype=object)
    model = fit(X)
    assert model.categories_[0].tolist() == [1, None]
    assert codes(model, X[:6]) == [1, 1, 1, 1, 0, 0]


def test_unseen_levels_are_all_alike():
    model = fit([["a"], ["b"]] * 12)
    assert codes(model, [["b"]] * 3 + [["c"], [None], [7]]) == [1] * 3 + [-1] * 3


@pytest.mark.parametrize("dtype", [np.uint8, np.float32, object])
def test_a_value_on_an_edge_goes_to_the_lower_bin(dtype):
    model = fit(np.arange(21).astype(dtype)[:, None], Y[:21])
    assert_array_equal(model.bin_edges_[0], [5, 10, 15])
    names = ["(-inf, 5]", "(5, 10]", "(10, 15]", "(15, inf]"]
    assert model.categories_[0].tolist() == names
    rows = [[-99], [5], [5.01], [15], [99], [np.nan], ["5"], ["(5, 10]"]]
    assert codes(model, rows) == [0, 0, 1, 2, 3, -1, 0, 1]


def test_missing_numbers_get_a_bin_of_their_own():
    model = fit(np.r_[np.arange(21), [np.nan] * 3][:, None], n_bins=2)
    assert model.categories_[0].tolist() == ["(-inf, 10]", "(10, inf]", None]
    assert codes(model, np.array([[11], [np.nan]])) == [1, 2]


def test_close_edges_keep_distinct_names():
    assert len(set(fit(1e9 + COUNTS[:, None]).categories_[0])) == 4


@pytest.mark.parametrize(
    ("X", "parameters", "binned"),
    [
        (np.c_[COUNTS % 10, COUNTS % 11], {}, [False, True]),
        (np.c_[COUNTS, COUNTS], {"structure": "sequence"}, [False, False]),
        (np.c_[COUNTS, COUNTS], {"categorical_features": [-1]}, [True, False]),
        (np.c_[COUNTS, COUNTS], {"categorical_features": [1, 0]}, [False, False]),
        (np.c_[COUNTS, COUNTS], {"categorical_features": [False, True]}, [True, False]),
        (
            pd.DataFrame({"a": COUNTS, "b": COUNTS, "c": pd.Categorical(COUNTS)}),
            {"categorical_features": ["a"]},
            [False, True, False],
        ),
    ],
)
def test_which_columns_are_binned(X, parameters, binned):
    assert [edges is not None for edges in fit(X, **parameters).bin_edges_] == binned


def test_large_integers_stay_distinct():
    assert len(fit(2**60 + Y[:, None]).categories_[0]) == 2
    ids = [2**60, 2**60 + 1, None]
    column = pd.Series(ids * 8, dtype="Int64", name="id")
    categorical = pd.Categorical.from_codes([0, 1, -1] * 8, ids[:2])
    for X in (
        column.to_frame(),
        pd.DataFrame({"id": categorical}),
        pl.DataFrame({"id": ids * 8}),
    ):
        model = fit(X)
        assert model.categories_[0].tolist() == ids
        assert codes(model, X[:3]) == [*codes(model, X[:2]), 2] == [0, 1, 2]


@pytest.mark.parametrize(
    ("common", "n_bins", "sizes"),
    [
        (0, 4, [96, 8, 8, 8]),
        (99, 4, [8, 8, 8, 96]),
        (8.5, 4, [8, 96, 8, 8]),
        (8.5, 2, [104, 16]),
    ],
)
def test_a_common_value_leaves_the_other_bins_to_the_rest(common, n_bins, sizes):
    X = np.r_[np.full(96, common), 1 + COUNTS][:, None]
    model = fit(X, np.arange(120) % 2, n_bins=n_bins)
    assert np.bincount(codes(model, X)).tolist() == sizes


@pytest.mark.parametrize("dtypes", [(np.float64, np.float32), (np.float32, np.float64)])
def test_fractions_are_the_same_levels_in_either_precision(dtypes):
    X = np.tile([0.1, 0.2, 0.7], 8)[:, None]
    model = fit(X.astype(dtypes[0]))
    assert codes(model, np.array([[0.1], [0.7], [0.3]], dtypes[1])) == [0, 2, -1]


def test_float32_does_not_round_a_value_past_its_edge():
    X = np.arange(21)[:, None] / 50
    model = fit(X, Y[:21])
    assert codes(model, X.astype(np.float32)) == codes(model, X)


@pytest.mark.parametrize("dtype", [float, object])
def test_infinity_is_refused(dtype):
    with pytest.raises(ValueError, match="contains infinity"):
        fit(np.array([[1], [np.inf]] * 12, dtype=dtype))


@pytest.mark.parametrize("listed", [["size"], [2], [0.0], [True], "x0"])
def test_unknown_categorical_features_are_refused(listed):
    with pytest.raises((ValueError, TypeError), match="categorical_features"):
        fit(np.c_[Y, Y], categorical_features=listed)


def test_masked_entries_of_a_list_are_missing():
    model = fit([["a"], [np.ma.masked], ["b"], [None]], Y[:4])
    assert model.categories_[0].tolist() == ["a", "b", None]
