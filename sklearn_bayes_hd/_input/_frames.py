"""Data frames of any library: the only module that looks inside one."""

from collections.abc import Hashable
from typing import Any

import narwhals.stable.v1 as nw
import numpy as np
from numpy.typing import NDArray


def as_frame(X: Any) -> Any:
    """Return X as a narwhals frame, or None if it is no frame."""
    if isinstance(X, np.ndarray | list | tuple):
        return None
    frame = nw.from_native(X, eager_only=True, pass_through=True)
    return frame if isinstance(frame, nw.DataFrame) else None


def frame_labels(X: Any) -> list[Hashable] | None:
    """Return the labels of a frame's columns, which pandas lets be of any type."""
    frame = as_frame(X)
    return None if frame is None else list(frame.columns)


def row_index(table: Any) -> Any:
    """Return the index of a frame or a series, or None if it has none."""
    if isinstance(table, np.ndarray | list | tuple):
        return None
    wrapped = nw.from_native(table, allow_series=True, pass_through=True)
    is_wrapped = isinstance(wrapped, nw.DataFrame | nw.Series)
    return nw.maybe_get_index(wrapped) if is_wrapped else None


def first_temporal_column(frame: Any) -> Hashable | None:
    """Return the label of the first column of dates, times or durations, if any."""
    labels = (label for label, dtype in frame.schema.items() if dtype.is_temporal())
    return next(labels, None)


def column_values(frame: Any, position: int) -> NDArray[Any]:
    """Return a column as numbers if its type is a plain numeric one, or as objects."""
    column = frame[:, position]
    if column.dtype.is_float() or (
        column.dtype.is_integer() and not column.null_count()
    ):
        return column.to_numpy()
    return np.fromiter(column.to_list(), dtype=object, count=len(column))


def is_categorical(frame: Any, position: int) -> bool:
    """Tell whether a column's own type declares it categorical."""
    return frame[:, position].dtype in (nw.Categorical, nw.Enum)


def like_frame(values: Any, X: Any) -> Any:
    """Return a 2-D array as a frame with X's library and labels, if X is a frame."""
    if (frame := as_frame(X)) is None or not isinstance(values, np.ndarray):
        return values
    if frame.implementation.is_pandas_like():
        return type(X)(values, columns=X.columns)  # Its labels need not be strings.
    return nw.from_numpy(
        values, frame.columns, backend=frame.implementation
    ).to_native()
