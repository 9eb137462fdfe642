"""Reading X as numbers."""

import contextlib
import datetime
from collections.abc import Hashable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils import assert_all_finite, check_array

from .._typing import FloatArray, Matrix
from ._frames import (
    as_frame,
    as_sparse,
    first_temporal_column,
    frame_labels,
    object_columns,
    plain_columns,
    take_columns,
    unannotated,
)
from ._sequences import SPLIT_ADVICE, refuse_bare_strings
from ._values import is_missing, unmasked

_TEMPORAL = (
    datetime.date,
    datetime.time,
    datetime.timedelta,
    np.datetime64,
    np.timedelta64,
)
_PLAIN = {bool, int, float, np.bool_, np.int64, np.float32, np.float64}


class _NotNumeric(ValueError):
    """A column holds something else than numbers."""


def read_numbers(
    X: Matrix, *, estimator: BaseEstimator, dtypes: tuple[type, ...], allow_nan: bool
) -> Matrix:
    """Return X as a dense array of one of `dtypes`, or as a canonical sparse array."""
    labels, X = frame_labels(X), unannotated(X)
    try:
        # Sparse input comes first, since a change of dtype would trust the indices.
        X = (
            canonical_sparse(X)
            if sparse.issparse(X)
            else _with_numeric_entries(unmasked(X))
        )
    except _NotNumeric as error:
        is_taken = "always_include" in estimator.get_params(deep=False)
        advice = (
            " A covariate in always_include may have levels. If the training rows' "
            "levels all look like numbers, make the column categorical."
        )
        raise ValueError(f"{error}{advice * is_taken}") from None
    checked = check_array(
        X,
        accept_sparse=("csr", "csc"),
        dtype=dtypes,
        ensure_all_finite=False,
        estimator=estimator,
        input_name="X",
    )
    try:
        assert_all_finite(
            checked,
            allow_nan=allow_nan,
            input_name="X",
            estimator_name=type(estimator).__name__,
        )
    except ValueError as error:
        raise ValueError(
            f"{_first_not_finite(checked, labels, allow_nan)} {error}"
        ) from None
    if not sparse.issparse(checked):
        return checked
    return checked if checked.dtype.kind == "f" else checked.astype(np.float64)


def _first_not_finite(X: Matrix, labels: list[Any] | None, allow_nan: bool) -> str:
    is_bad = np.isinf if allow_nan else lambda values: ~np.isfinite(values)
    if sparse.issparse(X):
        cells = X.tocoo()
        row, column = np.array(cells.coords)[:, is_bad(cells.data).argmax()].tolist()
    else:
        row, column = np.argwhere(is_bad(X))[0].tolist()
    cause = " The log of 0 gives that: use np.log1p." * bool(X[row, column] == -np.inf)
    label = labels[column] if labels else column
    return f"Column {label!r} of X is {X[row, column]} in row {row} (from 0).{cause}"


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


def _with_numeric_entries(X: Matrix) -> Matrix:
    """Convert a table that holds more than plain numbers, and name a column that fails.

    Left to NumPy, dates would silently count from 1970, and the ID "1_2" would be 12.
    What is no table is returned as it is, for scikit-learn to refuse.
    """
    refuse_bare_strings(X)
    if (frame := as_frame(X)) is not None:
        return _numeric_frame(frame)
    if not isinstance(X, list | tuple | np.ndarray):
        return X
    table = np.asarray(X)
    if table.dtype.kind in "mM":
        raise _not_numeric(0, "dates or times")
    if table.dtype.kind not in "OSUT" or table.ndim != 2 or not table.size:
        return table if isinstance(X, list | tuple) else X
    columns = np.asarray(X, dtype=object).T
    return np.column_stack([_as_numbers(c, j) for j, c in enumerate(columns)])


def _numeric_frame(frame: Any) -> Matrix:
    if not frame.columns:
        raise ValueError(
            f"X has no columns: 0 feature(s) (shape={frame.shape}). If it is from a "
            "file, check the separator, and that no column was taken as the index."
        )
    if (label := first_temporal_column(frame)) is not None:
        raise _not_numeric(label, "dates or times")
    if (matrix := as_sparse(frame)) is not None:
        return canonical_sparse(matrix)
    is_plain = plain_columns(frame)
    if is_plain.all():
        return frame.to_native()
    labels, numbers = frame.columns, np.empty(frame.shape, order="F")
    if is_plain.any():
        plain = take_columns(frame, is_plain)
        numbers[:, is_plain] = check_array(plain, dtype=float, ensure_all_finite=False)
    others = np.flatnonzero(~is_plain)
    for j, column in zip(others, object_columns(frame, ~is_plain), strict=True):
        try:
            numbers[:, j] = _as_numbers(column, labels[j])
        except TypeError:
            raise _not_numeric(labels[j], "entries that are not numbers") from None
    return numbers


def _as_numbers(column: NDArray[Any], label: Hashable) -> FloatArray:
    if set(map(type, column)) <= _PLAIN:
        return column.astype(np.float64)
    return np.array(
        [_parse(value, label, row) for row, value in enumerate(column)],
        dtype=np.float64,
    )


def _parse(value: Any, label: Hashable, row: int) -> float:
    if isinstance(value, str | bytes):
        if (number := as_number(value)) is not None:
            return number
        text = str(
            value.decode(errors="replace") if isinstance(value, bytes) else value
        )
        is_dna = len(text) > 3 and set(text.upper()) <= set("ACGTUN")
        content = f"text, such as {text!r} in row {row} (from 0)"
        raise _not_numeric(label, content, f" {SPLIT_ADVICE}" * is_dna)
    if np.ndim(value) == 0 and is_missing(value):
        return np.nan
    if isinstance(value, _TEMPORAL):
        raise _not_numeric(label, "dates or times")
    if isinstance(value, complex | np.complexfloating):
        raise ValueError(f"Complex data not supported, as in column {label!r} of X.")
    return float(value)


def as_number(text: str | bytes) -> float | None:
    """Return the number that text spells, NaN if it is blank, or else None."""
    if "_" not in str(text):
        with contextlib.suppress(ValueError):
            return float(text) if text.strip() else np.nan
    return None


def _not_numeric(label: Hashable, content: str, advice: str = "") -> ValueError:
    return _NotNumeric(
        f"Column {label!r} of X holds {content}, but this estimator takes only "
        "numbers. Drop the column or encode it, as a ColumnTransformer can. If the "
        f"entry stands for a missing value, replace it with NaN.{advice}"
    )
