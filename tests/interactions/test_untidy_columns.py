"""Equal values are one level, and no column is lost without a word."""

import datetime as dt
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from .test_encoding import codes, fit

N_ROWS = 120
Y = np.arange(N_ROWS) % 2
REAL = np.random.default_rng(0).normal(size=N_ROWS).round(3).tolist()
DAYS = [dt.date(2024, 1, 1) + dt.timedelta(days=3 * i) for i in range(N_ROWS)]
LIBRARIES = [pd.DataFrame, pl.DataFrame, pa.table]


def table(values, library=pd.DataFrame):
    return library({"dose": list(values)})


def filled(*values):
    return (list(values) * N_ROWS)[:N_ROWS]


def as_text(values, form="{}"):
    return [form.format(value) for value in values]


def as_times(days):
    return [dt.datetime.combine(day, dt.time()) for day in days]


EQUAL_COLUMNS = {
    "integers and text": (filled(1, 2, 10), filled("1", "2", "10")),
    "integers and decimals": (filled(1, 2, 10), filled("1.0", " 2", "1e1")),
    "integers and padded codes": (filled(1, 2, 10), filled("01", "02", "10")),
    "floats and Decimal": (filled(0.1, 0.5), filled(Decimal("0.1"), Decimal("0.5"))),
    "rounding error": (filled(0.3, 0.3, 1.0), filled(0.3, 0.1 + 0.2, sum([0.1] * 10))),
    "binned numbers and text": (REAL, as_text(REAL)),
    "many integers and text": (range(N_ROWS), as_text(range(N_ROWS))),
    "booleans and text": (filled(True, False), filled("TRUE", "false")),
    "text and bytes": (filled("a", "b"), filled(b"a", b"b")),
    "spaces": (filled("yes", "no", "yes"), filled("yes ", " no", "yes")),
    "null and blank": (filled("a", None), filled("a", "")),
    "null and its word": (filled("a", None), filled("a", "None")),
    "few dates and text": (filled(*DAYS[:12]), as_text(filled(*DAYS[:12]))),
    "binned dates and text": (DAYS, as_text(DAYS)),
    "dates and slashes": (DAYS, as_text(DAYS, "{:%Y/%m/%d}")),
    "dates and times": (DAYS, as_times(DAYS)),
    "times and UTC": (as_times(DAYS), as_text(DAYS, "{}T01:00:00+01:00")),
    "durations and text": (
        [day - DAYS[0] for day in DAYS],
        as_text(pd.Timedelta(day - DAYS[0]) for day in DAYS),
    ),
}


@pytest.mark.parametrize("library", LIBRARIES)
@pytest.mark.parametrize("case", EQUAL_COLUMNS)
def test_equal_values_are_one_level(case, library):
    tables = [table(values, library) for values in EQUAL_COLUMNS[case]]
    models = [fit(train, Y) for train in tables]
    found = [codes(model, test) for model in models for test in tables]
    assert found == 4 * found[:1]
    assert min(found[0]) == 0 < max(found[0]) < 12


@pytest.mark.parametrize("library", LIBRARIES)
@pytest.mark.parametrize("text", ["?", "n.d.", "<LOD", " "])
@pytest.mark.parametrize(
    "values",
    [REAL, filled(0, 1, 2), filled(*range(20)), DAYS],
    ids=lambda v: str(v[-1]),
)
def test_text_among_numbers_is_missing(values, text, library):
    clean = table([None, *values[1:]], library)
    dirty = table([text, *as_text(values[1:])], library)
    model = fit(clean, Y)
    message = f"Column 'dose' holds {text!r}".replace("?", r"\?")
    with pytest.warns(UserWarning, match=message):
        assert codes(model, dirty) == codes(model, clean)
    with pytest.warns(UserWarning, match=message):
        from_dirty = fit(dirty, Y)
    assert codes(from_dirty, clean) == codes(model, clean)


@pytest.mark.parametrize(
    "levels",
    [
        ["2", "4", "more"],
        [*as_text(range(1, 23)), "X", "Y"],
        ["?", "n", "y"],
        as_text(range(10, 30)),
        ["001", "01", "1"],
        ["NA", "SA", None],
    ],
    ids=str,
)
def test_names_and_codes_stay_levels(levels):
    model = fit(table(filled(*levels)), Y)
    assert set(model.categories_[0]) == set(levels)
    assert len(set(codes(model, table(levels)))) == len(levels)


def test_a_column_declared_categorical_keeps_its_text():
    X = table(["?", *as_text(filled(0, 1)[1:])])
    model = fit(X, Y, categorical_features=["dose"])
    assert model.categories_[0].tolist() == ["0", "1", "?"]


def test_capitals_count_only_where_training_had_both():
    model = fit(table(filled("no", "yes")), Y)
    assert codes(model, table(["Yes", " NO "])) == [1, 0]
    genotypes = table(filled("AA", "Aa", "aa"))
    with pytest.warns(UserWarning, match="'dose' holds both 'AA' and 'Aa'"):
        model = fit(genotypes, Y)
    assert codes(model, table(["aa", "Aa ", "AA", "aA"])) == [2, 1, 0, -1]
    for meant in (
        fit(genotypes.astype("category"), Y),
        fit(genotypes, Y, categorical_features=["dose"]),
        fit(genotypes, Y, structure="sequence"),
    ):
        assert meant.categories_[0].tolist() == ["AA", "Aa", "aa"]


def test_white_space_is_a_symbol_of_a_sequence():
    model = fit(table(filled(" ", "\n", "a")), Y, structure="sequence")
    assert model.categories_[0].tolist() == ["\n", " ", "a"]


@pytest.mark.parametrize("recoded", [filled("M", "F"), filled(1, 2), filled(None)])
def test_a_column_of_unseen_values_is_named(recoded):
    model = fit(table(filled("male", "female")), Y)
    with pytest.warns(UserWarning, match="'dose' holds values unseen"):
        model.predict(table(recoded))


def test_dates_get_bins_of_dates():
    model = fit(table(DAYS[:41]), Y[:41])
    assert model.bin_edges_[0].astype("M8[D]").tolist() == DAYS[10:40:10]
    assert model.categories_[0][1] == "(2024-01-31, 2024-03-01]"


@pytest.mark.parametrize("form", ["{:%d.%m.%Y}", "patient {:%j}"])
def test_text_that_never_recurs_is_named(form):
    with pytest.warns(UserWarning, match="'dose' holds 120 different texts"):
        fit(table(as_text(DAYS, form)), Y)


@pytest.mark.parametrize("structure", ["all", "sequence"])
def test_whole_sequences_point_to_split_sequences(structure):
    letters = np.random.default_rng(0).choice(list("ACGT"), (N_ROWS, 12))
    reads = list(map("".join, letters))
    for bare in (reads, np.array(reads), pd.Series(reads), pl.Series(reads)):
        with pytest.raises(ValueError, match="split_sequences"):
            fit(bare, Y, structure=structure)
    with pytest.warns(UserWarning, match="'dose' holds sequences.*split_sequences"):
        fit(table(reads), Y, structure=structure)
