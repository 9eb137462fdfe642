"""Tables as people really load them."""

import datetime as dt
import inspect
import io

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.csv
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from sklearn_bayes_hd import (
    BiasCorrectedNaiveBayes,
    CompressedInteractionLogistic,
    PanelRegressor,
    VotingGibbsClassifier,
    VotingGibbsSurvival,
)

from .estimators import (
    ALL,
    OWN_READER,
    READERS,
    SURVIVAL,
    TAKES_NAN,
    TWO_CLASS,
    WIDE,
    fit_to,
    fitted_predictions,
    for_each,
    in_turn,
    limits_of,
    make_data,
    predictions,
    quick,
    short_chains,
)

pytestmark = short_chains

X, y = make_data()
LIBRARIES = {"pandas": pd.DataFrame, "polars": pl.DataFrame, "pyarrow": pa.table}
CSV_READERS = [pd.read_csv, pl.read_csv, pyarrow.csv.read_csv]
GENE_IDS = [7157, 672, 1956, 3845, 4609]
LABELS = {
    "gene IDs": GENE_IDS,
    "positions": range(5),
    "masses": np.linspace(1, 2, 5),
    "tuples": [("chr1", i) for i in range(5)],
}


def columns(values=X, names="abcde"):
    return dict(zip(names, values.T.tolist(), strict=True))


@in_turn("frame", LIBRARIES, ALL, always=OWN_READER)
def test_swapped_columns_are_refused(Estimator, frame):
    model = fit_to(quick(Estimator), frame(columns()), y)
    assert model.feature_names_in_.tolist() == list("abcde")
    expected = fitted_predictions(Estimator, X, y)
    for other in LIBRARIES.values():
        assert_allclose(predictions(model, other(columns())), expected)
        with pytest.raises(ValueError, match="same order"):
            model.predict(other(columns(names="bacde")))


@in_turn("labels", LABELS, ALL, always=OWN_READER)
def test_labels_that_are_not_strings_are_checked_too(Estimator, labels):
    table = pd.DataFrame(X, columns=pd.Index(labels))
    model = fit_to(quick(Estimator), table, y)
    as_from_a_file = table.set_axis(list(map(str, table.columns)), axis=1)
    for same in (as_from_a_file, X, pd.DataFrame(X)):
        assert_array_equal(predictions(model, same), predictions(model, table))
    for reordered in (table.iloc[:, ::-1], as_from_a_file.iloc[:, ::-1]):
        with pytest.raises(ValueError, match="same order"):
            model.predict(reordered)


@for_each(READERS)
def test_other_gene_ids_are_refused(Estimator):
    for labels in (GENE_IDS, list(map(str, GENE_IDS))):
        model = fit_to(quick(Estimator), pd.DataFrame(X, columns=labels), y)
        with pytest.raises(ValueError, match="unseen at fit time:\n- 99"):
            model.predict(pd.DataFrame(X, columns=[99, *GENE_IDS[1:]]))


@in_turn("container", [np.array, sparse.csr_array, np.float32], WIDE)
def test_a_column_that_varies_by_rounding_is_constant(Estimator, container):
    value = np.float32(0.3) if container is np.float32 else 0.3
    noisy, constant = X.copy(), X.copy()
    noisy[:, 4] = np.where(y, np.nextafter(value, type(value)(1)), value)
    constant[:, 4] = value
    held = container(noisy)
    model = fit_to(quick(Estimator), held, y)
    expected = fit_to(quick(Estimator), container(constant), y)
    assert_allclose(predictions(model, X), predictions(expected, X), rtol=1e-9)
    assert abs(held - container(noisy)).max() == 0


def with_gaps():
    is_gap = np.random.default_rng(0).random(X.shape) < 0.1
    return np.where(is_gap, np.nan, X), is_gap


GAPS = {
    "masked": lambda X, gaps: np.ma.array(np.where(gaps, 1e6, X), mask=gaps),
    "None in lists": lambda X, gaps: np.where(gaps, None, X).tolist(),
    "NA among objects": lambda X, gaps: pd.DataFrame(np.where(gaps, pd.NA, X)),
    "nullable": lambda X, gaps: pd.DataFrame(X).astype("Float64"),
    "polars nulls": lambda X, gaps: pl.DataFrame(columns(np.where(gaps, None, X))),
    "pyarrow nulls": lambda X, gaps: pa.table(columns(np.where(gaps, None, X))),
    "blank text": lambda X, gaps: np.where(gaps, "", X.astype(str)),
}


@in_turn("gaps", GAPS, TAKES_NAN, always=OWN_READER)
def test_every_kind_of_gap_is_nan(Estimator, gaps):
    with_nan, is_gap = with_gaps()
    assert_allclose(
        fitted_predictions(Estimator, gaps(with_nan, is_gap), y),
        fitted_predictions(Estimator, with_nan, y),
        rtol=1e-9,
    )


@in_turn("gaps", GAPS, TWO_CLASS)
def test_the_binary_models_refuse_every_kind_of_gap(Estimator, gaps):
    with pytest.raises(ValueError, match="X contains NaN"):
        quick(Estimator).fit(gaps(*with_gaps()), y)


@pytest.mark.parametrize("container", [np.array, sparse.csr_array])
@for_each(TAKES_NAN)
def test_a_gap_carries_no_information(Estimator, container):
    with_nan, _ = with_gaps()
    with_nan[:, 4] = np.nan
    model = fit_to(quick(Estimator), container(with_nan), y)
    X_new, y_new = make_data(200, seed=1)
    X_new[:, 3] = np.nan
    found = predictions(model, container(X_new)).reshape(200, -1)[:, -1]
    assert np.mean((found > 0.5) == y_new) > 0.8
    unknown = predictions(model, container(np.full((1, 5), np.nan)))
    assert_allclose(unknown, 0.5, atol=0.25)


NOT_NUMBERS = {
    "text": ["low", "high"] * 20,
    "one mark": ["?", *map(str, range(39))],
    "dates": [dt.date(2024, 1, 1) + dt.timedelta(i) for i in range(40)],
    "durations": [dt.timedelta(i) for i in range(40)],
}


@in_turn("entries", NOT_NUMBERS, WIDE)
def test_a_column_that_is_not_numbers_is_named(Estimator, entries):
    model = fit_to(quick(Estimator), pd.DataFrame(columns()), y)
    for frame in LIBRARIES.values():
        table = frame(columns() | {"d": entries})
        with pytest.raises(ValueError, match=r"Column 'd' of X.*ColumnTransformer"):
            fit_to(quick(Estimator), table, y)
        with pytest.raises(ValueError, match=r"Column 'd' of X.*ColumnTransformer"):
            model.predict(table)


@for_each([*READERS, VotingGibbsSurvival, PanelRegressor])
def test_rows_in_another_order_than_their_labels(Estimator):
    table, labels = pd.DataFrame(X), pd.Series(y)
    with pytest.warns(UserWarning, match="same index in different orders") as caught:
        fit_to(quick(Estimator), table, labels.sort_values())
    assert caught[0].filename == inspect.getfile(fit_to)
    fit_to(quick(Estimator), table[::-1], labels[::-1])
    fit_to(quick(Estimator), table.set_axis(100 + table.index), labels)


@for_each([E for E in ALL if E not in SURVIVAL])
def test_survival_outcomes_are_refused(Estimator):
    outcomes = np.rec.fromarrays([y == 1, X[:, 0]], names="event,time")
    with pytest.raises(ValueError, match="Survival outcomes"):
        quick(Estimator).fit(X, outcomes)


@for_each(ALL)
@pytest.mark.filterwarnings("ignore:In the new rows")
def test_harmless_underflow_is_no_error(Estimator):
    far = 300 * X
    with np.errstate(all="raise"):
        model = fit_to(quick(Estimator), X + 20 * y[:, None], y)
        found = predictions(model, far)
        for name in ("predict", "decision_function"):
            assert np.isfinite(getattr(model, name, model.predict)(far)).all()
        if hasattr(model, "predict_interval"):
            assert np.isfinite(limits_of(model, far)).all()
    assert_array_equal(found, predictions(model, far))


def csv_columns(Estimator):
    """Return a strategy for columns of the kinds that an estimator takes."""
    kinds = [
        st.floats(-1e6, 1e6).filter(lambda x: x == 0 or abs(x) > 1e-3),
        st.integers(-3, 40),
        st.booleans(),
    ]
    if Estimator is CompressedInteractionLogistic:
        kinds += [
            st.sampled_from(["yes", "no", "a, b", "2", "01"]),
            st.dates(dt.date(2020, 1, 1), dt.date(2020, 12, 31)),
        ]
    if Estimator not in TWO_CLASS:
        kinds += [kind | kind | st.none() for kind in kinds]
    if Estimator is CompressedInteractionLogistic:
        # Never beside a null: pandas' reader would merge the two before we see them.
        kinds.append(st.sampled_from(["None", "Mild", "Severe"]))
    return st.one_of([st.lists(kind, min_size=36, max_size=36) for kind in kinds])


@pytest.mark.filterwarnings("ignore:Column 'c.' holds .* among its numbers")
@for_each([*READERS, BiasCorrectedNaiveBayes, VotingGibbsClassifier])
@settings(max_examples=12, phases=[Phase.generate])
@given(data=st.data())
@pytest.mark.slow
def test_a_csv_file_gives_the_same_predictions_through_any_reader(Estimator, data):
    drawn = data.draw(st.lists(csv_columns(Estimator), min_size=1, max_size=3))
    table = pl.DataFrame({f"c{j}": c for j, c in enumerate([X[:36, 0], *drawn])})
    model = fit_to(quick(Estimator), table, y[:36])
    expected = predictions(model, table)
    for text in (table.write_csv(), table.to_pandas().to_csv(index=False)):
        for read in CSV_READERS:
            loaded = read(io.BytesIO(text.encode()))
            assert_allclose(predictions(model, loaded), expected, rtol=1e-6, atol=1e-9)
