import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from sklearn_bayes_hd.datasets import make_windows, split_sequences

READS = ["GATTA", "CCGTA"]
CONTAINERS = [list, tuple, np.array, pd.Series, pl.Series, pa.array]


@pytest.mark.parametrize("sequence", ["abcde", b"abcde", [5, 4, 3, 2, 1]])
def test_each_window_precedes_its_label(sequence):
    X, y = make_windows(sequence, 2)
    assert X.tolist() == [list(sequence[i : i + 2]) for i in range(3)]
    assert y.tolist() == list(sequence[2:])


def test_windows_own_their_memory():
    sequence = np.arange(5)
    assert not any(np.shares_memory(a, sequence) for a in make_windows(sequence, 1))


@pytest.mark.parametrize(
    ("sequence", "length", "message"),
    [("abc", 3, "more than length=3"), ("abc", 0, "length"), ([[[1]]], 1, "dimension")],
)
def test_make_windows_refuses_bad_input(sequence, length, message):
    with pytest.raises(ValueError, match=message):
        make_windows(sequence, length)


@pytest.mark.parametrize("container", CONTAINERS)
@pytest.mark.parametrize(
    "sequences",
    [READS * 3, ["abc", "defg"], [f"the sentence number {i}" for i in range(9)]],
    ids=["DNA", "few", "long"],
)
def test_no_window_spans_two_sequences(container, sequences):
    X, y = make_windows(container(sequences), 2)
    each = [make_windows(sequence, 2) for sequence in sequences]
    assert X.tolist() == [row for windows, _ in each for row in windows.tolist()]
    assert y.tolist() == [label for _, labels in each for label in labels]


def test_a_short_sequence_among_others_gives_no_window():
    X, y = make_windows([[1, 2, 3], [4], [5, 6, 7]], 2)
    assert (X.tolist(), y.tolist()) == ([[1, 2], [5, 6]], [3, 7])


@pytest.mark.parametrize(
    "words", [["sun", "rain", "cloud"] * 2, ["ATG", "GCC", "TAA"], list("ACGT")]
)
def test_a_list_of_words_is_one_sequence(words):
    assert make_windows(words, 2)[1].tolist() == words[2:]


@pytest.mark.parametrize(
    "container",
    [*CONTAINERS, iter, pd.DataFrame, pl.DataFrame, lambda s: np.array(s, dtype="S")],
)
def test_each_position_becomes_a_column(container):
    assert split_sequences(container(READS)).tolist() == list(map(list, READS))


@pytest.mark.parametrize(
    ("strings", "message"),
    [
        (["AC", "ACG"], "row 1 has 3"),
        (["AC", None], "Row 1 of strings holds None"),
        ("ACGT", "a list"),
        ([], "a list"),
    ],
)
def test_split_sequences_refuses_bad_input(strings, message):
    with pytest.raises(ValueError, match=message):
        split_sequences(strings)
