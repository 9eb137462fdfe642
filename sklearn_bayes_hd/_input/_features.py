"""Reading X as numbers."""

import datetime
from collections.abc import Hashable
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils import check_array

from .._typing import FloatArray, Matrix
from ._frames import as_frame, column_values, first_temporal_column
from ._sequences import SPLIT_ADVICE, refuse_bare_strings
from ._values import is_missing, unmasked

_TEMPORAL = (datetime.date, datetime.time, datetime.timedelta, np.datetime64)


def read_numbers(
    X: Matrix, *, estimator: BaseEstimator, dtypes: tuple[type, ...], allow_nan: bool
) -> Matrix:
    """Return X as a dense array of one of `dtypes`, or as a canonical sparse array."""
    options = {
        "accept_sparse": ("csr", "csc"),
        "dtype": dtypes,
        "ensure_all_finite": "allow-nan" if allow_nan else True,
        "estimator": estimator,
        "input_name": "X",
    }
    # Sparse input comes first, since a change of dtype would trust the indices.
    X = canonical_sparse(X) if sparse.issparse(X) else unmasked(X)
    refuse_bare_strings(X)
    _refuse_dates(X)
    try:
        checked = check_array(X, **options)
    except (TypeError, ValueError):
        if (parsed := _parse_entries(X)) is None:
            raise
        checked = None
    if checked is None:
        checked = check_array(parsed, **options)
    if not sparse.issparse(checked):
        return checked
    if not sparse.issparse(X):  # It was a frame of sparse columns.
        checked = canonical_sparse(checked)
    return checked if checked.dtype.kind == "f" else checked.astype(np.float64)


def canonical_sparse(X: Matrix) -> Matrix:
    """Return sparse `X` as a CSR or CSC array that kernels can index blindly.

    Its indices are in range, sorted and unique. The caller's matrix is never changed,
    and is copied only if it has to be.
    """
    if X.format not in ("csr", "csc"):
        X = X.tocsr()
    container = sparse.csr_array if X.format == "csr" else sparse.csc_array
    buffers = tuple(np.ascontiguousarray(a) for a in (X.data, X.indices, X.indptr))
    X = container(buffers, shape=X.shape)
    X.check_format(full_check=True)
    if not X.has_canonical_format:
        X = X.copy()
        X.sum_duplicates()
    return X


def _refuse_dates(X: Matrix) -> None:
    """Raise on dates, which a conversion would silently count from 1970."""
    if (frame := as_frame(X)) is not None:
        if (label := first_temporal_column(frame)) is not None:
            raise _not_numeric(label, "dates or times")
    elif isinstance(X, np.ndarray) and X.dtype.kind in "mM":
        raise _not_numeric(0, "dates or times")


def _parse_entries(X: Matrix) -> FloatArray | None:
    """Convert a table entry by entry; return None if its entries are not the fault."""
    if (frame := as_frame(X)) is not None:
        labels = frame.columns
        columns = [column_values(frame, j) for j in range(len(labels))]
    elif isinstance(X, list | tuple) or (
        isinstance(X, np.ndarray) and X.dtype.kind in "OSUT"
    ):
        table = np.asarray(X, dtype=object)
        if table.ndim != 2:
            return None
        labels, columns = range(table.shape[1]), list(table.T)
    else:
        return None
    if all(column.dtype != object for column in columns):
        return None
    numbers = np.empty((len(columns[0]), len(columns)))
    try:
        for j, (label, column) in enumerate(zip(labels, columns, strict=True)):
            is_object = column.dtype == object
            numbers[:, j] = [_parse(v, label) for v in column] if is_object else column
    except TypeError:
        return None
    return numbers


def _parse(value: Any, label: Hashable) -> float:
    if isinstance(value, str | bytes):
        try:
            return float(value) if value.strip() else np.nan
        except ValueError:
            is_dna = len(value) > 3 and set(str(value).upper()) <= set("ACGTUN")
            advice = f" {SPLIT_ADVICE}" if is_dna else ""
            raise _not_numeric(label, f"text, such as {value!r}", advice) from None
    if np.ndim(value) == 0 and is_missing(value):
        return np.nan
    if isinstance(value, _TEMPORAL):
        raise _not_numeric(label, "dates or times")
    return float(value)


def _not_numeric(label: Hashable, content: str, advice: str = "") -> ValueError:
    return ValueError(
        f"Column {label!r} of X holds {content}, but this estimator takes only "
        "numbers. Drop the column or encode it, as a ColumnTransformer can. If the "
        f"entry stands for a missing value, replace it with NaN.{advice}"
    )
