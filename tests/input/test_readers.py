"""Equal values in other containers and types, as every estimator's reader sees them."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from sklearn_bayes_hd import BiasCorrectedGaussianNB
from sklearn_bayes_hd._input import read_numbers

from ..common.estimators import (
    ENSEMBLES,
    READERS,
    fit_to,
    fitted_predictions,
    for_each,
    make_data,
    quick,
    short_chains,
)

pytestmark = short_chains


X, y = make_data(n_features=3)
X[:, 2] = X[:, 2] > 0
X[::4, 1] = X[1::5, 2] = np.nan
FRAME = pd.DataFrame(X, columns=list("abc"))
ARROW = pa.Table.from_pandas(FRAME)
MASKED = np.ma.array(np.nan_to_num(X, nan=99), mask=np.isnan(X))
RECORDS = FRAME.fillna(99).to_records(index=False).view(np.ndarray)

TABLES = {
    "Arrow dictionary": ARROW.set_column(2, "c", ARROW["c"].dictionary_encode()),
    "record batch": ARROW.to_batches()[0],
    "Arrow-backed": FRAME.convert_dtypes(dtype_backend="pyarrow"),
    "categorical": FRAME.astype({"c": "category"}),
    "polars text": pl.from_pandas(FRAME).with_columns(pl.col("b").cast(pl.String)),
    "one sparse column": FRAME.astype({"c": pd.SparseDtype(float, 0)}),
    "sparse in NaN": FRAME.astype(pd.SparseDtype(float, np.nan)),
    "sparse in ones": FRAME.astype(pd.SparseDtype(float, 1)),
    "masked rows": list(MASKED),
    "structured": FRAME.to_records(index=False),
    "masked structured": np.ma.array(RECORDS, mask=list(map(tuple, MASKED.mask))),
}


@pytest.mark.parametrize("table", TABLES.values(), ids=TABLES)
@for_each(READERS)
def test_gaps_and_values_survive_their_container(Estimator, table):
    expected = fitted_predictions(Estimator, X, y)
    assert_allclose(fitted_predictions(Estimator, table, y), expected, rtol=1e-9)


@pytest.mark.parametrize("kinds", [(float, float), (bool, bool), (int, bool)])
def test_a_frame_of_sparse_columns_stays_sparse(kinds):
    dtypes = {j: pd.SparseDtype(kind, kind(0)) for j, kind in enumerate(kinds)}
    frame = pd.DataFrame(np.eye(2)).astype(dtypes)
    numbers = read_numbers(frame, estimator=None, dtypes=(float,), allow_nan=False)
    assert_array_equal(numbers.toarray(), np.eye(2))


@pytest.mark.parametrize(
    "entries",
    [
        [np.datetime64(i, "ns") for i in range(40)],
        [np.timedelta64(i, "D") for i in range(40)],
        [f"1_{i}" for i in range(40)],
    ],
    ids=["dates", "durations", "IDs"],
)
def test_what_numpy_would_take_for_numbers_is_refused(entries):
    rows = [[*row, entry] for row, entry in zip(X, entries, strict=True)]
    records = np.rec.fromarrays([*X.T, entries], names="0,1,2,3")
    for table in rows, pd.DataFrame(rows, dtype=object), records:
        with pytest.raises(ValueError, match=r"Column '?3'? of X holds"):
            BiasCorrectedGaussianNB().fit(table, y)


def test_periods_and_lazy_frames_get_advice():
    with pytest.raises(ValueError, match=r"Column 'd' of X.*ColumnTransformer"):
        BiasCorrectedGaussianNB().fit(FRAME.assign(d=pd.Period("2024-01")), y)
    with pytest.raises(TypeError, match="collect"):
        BiasCorrectedGaussianNB().fit(pl.from_pandas(FRAME).lazy(), y)


@for_each(READERS)
def test_the_fields_of_a_structured_array_are_names(Estimator):
    model = quick(Estimator).fit(FRAME, y)
    with pytest.raises(ValueError, match="same order"):
        model.predict(FRAME[list("bac")].to_records(index=False))


def test_whole_numbers_name_the_same_thing_as_floats():
    by_id = FRAME.set_axis([7157, 672, 1956], axis=1)
    model = BiasCorrectedGaussianNB(class_prior={"1": 0.2, "0": 0.8})
    model.fit(by_id, 1.0 * y)
    assert_allclose(model.class_prior_, [0.8, 0.2])
    as_floats = by_id.set_axis([7157.0, 672.0, 1956.0], axis=1)
    assert_array_equal(model.predict(as_floats), model.predict(by_id))


def test_a_frame_of_one_column_is_matched_by_name():
    prior = pd.DataFrame({"share": [0.2, 0.8]}, index=[1, 0])
    model = BiasCorrectedGaussianNB(class_prior=prior).fit(X, y)
    assert_allclose(model.class_prior_, [0.8, 0.2])


@pytest.mark.parametrize(
    ("labels", "classes"),
    [
        (pd.DataFrame({"y": y == 1}, dtype="boolean"), [False, True]),
        (pl.DataFrame({"y": y}), [0, 1]),
        (pa.table({"y": pa.array(y.astype(str)).dictionary_encode()}), ["0", "1"]),
        (y.astype(str).astype(np.dtypes.StringDType()), ["0", "1"]),
    ],
)
def test_labels_in_other_containers_give_no_warning(labels, classes):
    assert repr(BiasCorrectedGaussianNB().fit(X, labels).classes_.tolist()) == repr(
        classes
    )


@pytest.mark.parametrize(("stray", "message"), [("", "empty"), ("No", "both 'No'")])
def test_a_stray_label_is_pointed_out(stray, message):
    labels = [stray] * 3 + [["no", "yes"][i] for i in y[3:]]
    with pytest.warns(UserWarning, match=message):
        BiasCorrectedGaussianNB().fit(X, labels)


def test_an_index_in_another_order_and_another_type():
    with pytest.warns(UserWarning, match="X and y have the same index"):
        BiasCorrectedGaussianNB().fit(FRAME.rename(index=str), pd.Series(y)[::-1])


@for_each(ENSEMBLES)
def test_groups_in_another_order(Estimator):
    groups = pd.Series(np.arange(40) // 2)[::-1]
    with pytest.warns(UserWarning, match="X and groups have the same index"):
        fit_to(quick(Estimator), FRAME, y, groups=groups)
