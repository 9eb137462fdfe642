"""Reading data frames of any library, and AnnData."""

from collections.abc import Hashable, Iterable
from typing import Any

import narwhals.stable.v1 as nw
import numpy as np
from narwhals.dependencies import is_pandas_index, is_pandas_series
from numpy.typing import NDArray
from scipy import sparse

from .._typing import BoolArray


def as_frame(X: Any) -> Any:
    """Return X as a narwhals frame, or None if it is no frame."""
    if isinstance(X, np.ndarray | list | tuple):
        return None
    frame = nw.from_native(X, pass_through=True)
    if isinstance(frame, nw.LazyFrame):
        method = "compute" if frame.implementation.is_dask() else "collect"
        raise TypeError(f"A lazy frame holds no values yet. Call its {method}() first.")
    if not isinstance(frame, nw.DataFrame):
        return None
    if nw.get_level(frame) == "interchange":  # Such as a pyarrow RecordBatch.
        is_arrow = hasattr(X, "__arrow_c_stream__")
        return nw.from_arrow(X, backend="pyarrow") if is_arrow else None
    return frame


def _is_annotated(X: Any) -> bool:
    return all(hasattr(type(X), name) for name in ("X", "obs_names", "var_names"))


def unannotated(X: Any) -> Any:
    """Return the matrix of an AnnData, and anything else as it is."""
    if not _is_annotated(X):
        return X
    if (matrix := X.X) is None:
        raise ValueError("This AnnData has no X. Assign one of its layers to it.")
    if isinstance(matrix, np.ndarray) or sparse.issparse(matrix):
        return matrix
    # It is on disk, or lazy. The raw counts have no to_memory of their own.
    return (X if hasattr(X, "to_memory") else X.to_adata()).to_memory().X


def only_column(table: Any) -> Any:
    """Return a frame of one column as a series, and anything else as it is."""
    frame = as_frame(table)
    is_column = frame is not None and frame.shape[1] == 1
    return frame[:, 0].to_native() if is_column else table


def frame_labels(X: Any) -> list[Hashable] | None:
    """Return the labels of a frame's columns, which pandas lets be of any type."""
    if isinstance(X, np.ndarray) and X.dtype.names:
        return list(X.dtype.names)
    if _is_annotated(X):
        return list(X.var_names)
    frame = as_frame(X)
    return None if frame is None else list(frame.columns)


def row_index(table: Any) -> Any:
    """Return the index of a frame or a series, or None if it has none."""
    if isinstance(table, np.ndarray | list | tuple):
        return None
    if _is_annotated(table):
        return table.obs_names
    if (wrapped := as_frame(table)) is None:
        wrapped = nw.from_native(table, series_only=True, pass_through=True)
    is_wrapped = isinstance(wrapped, nw.DataFrame | nw.Series)
    return nw.maybe_get_index(wrapped) if is_wrapped else None


def first_temporal_column(frame: Any) -> Hashable | None:
    """Return the label of the first column of dates, times or durations, if any."""
    labels = (label for label, dtype in frame.schema.items() if dtype.is_temporal())
    return next(labels, None)


def plain_columns(frame: Any) -> BoolArray:
    """Tell which columns the frame's own library can be trusted to turn into floats.

    Others are hazards: pyarrow, for one, gives a dictionary's nulls a value.
    """
    if not frame.implementation.is_pandas_like():
        return np.array([_is_plain(d) for d in frame.schema.values()], dtype=bool)
    dtypes = frame.to_native().dtypes
    return np.array(
        [d.kind in "biufc" and not hasattr(d, "fill_value") for d in dtypes], dtype=bool
    )


def _is_plain(dtype: Any) -> bool:
    # NumPy has no integers so wide.
    is_wide = dtype in (nw.Int128, nw.UInt128)
    return (dtype.is_numeric() and not is_wide) or dtype == nw.Boolean


def as_sparse(frame: Any) -> Any:
    """Return a frame whose columns all leave out zeros as a sparse matrix, or None."""
    if not frame.implementation.is_pandas_like():
        return None
    table = frame.to_native()
    dtypes = set(table.dtypes)
    fills = [getattr(dtype, "fill_value", None) for dtype in dtypes]
    if not fills or not all(np.isscalar(fill) and fill == 0 for fill in fills):
        return None
    if len(dtypes) > 1:  # Or integers beside booleans would become objects.
        table = table.astype(type(dtypes.pop())(float, 0))
    return table.sparse.to_coo()


def take_columns(frame: Any, mask: BoolArray) -> Any:
    """Return some columns, as a frame of the library's own."""
    if frame.implementation.is_pandas_like():
        return frame.to_native().iloc[:, mask]
    return frame[:, np.flatnonzero(mask).tolist()].to_native()


def object_columns(frame: Any, mask: BoolArray) -> Iterable[NDArray[Any]]:
    """Return some columns as objects, far sooner than `column_values` would many."""
    table = take_columns(frame, mask)
    if frame.implementation.is_pandas_like():
        return table.astype(object).to_numpy().T
    return (np.fromiter(c.to_list(), object) for c in as_frame(table).iter_columns())


def column_values(frame: Any, position: int) -> NDArray[Any]:
    """Return a column as numbers if its type is a plain numeric one, or as objects."""
    column = frame[:, position]
    if column.dtype.is_float() or (
        column.dtype.is_integer()
        and _is_plain(column.dtype)
        and not column.null_count()
    ):
        return column.to_numpy()
    return np.fromiter(column.to_list(), dtype=object, count=len(column))


def is_categorical(frame: Any, position: int) -> bool:
    """Tell whether a column's own type declares it categorical."""
    return frame[:, position].dtype in (nw.Categorical, nw.Enum)


def declared_levels(frame: Any, position: int) -> list[Any] | None:
    """Return a categorical column's levels, if they have an order of their own."""
    if not is_categorical(frame, position):
        return None
    column = frame[:, position]
    if frame.implementation.is_pandas_like():
        return column.to_native().cat.categories.tolist()
    if column.dtype == nw.Enum:
        return column.to_native().dtype.categories.to_list()
    is_ordered = nw.is_ordered_categorical(column) and frame.implementation.is_pyarrow()
    return column.cat.get_categories().to_list() if is_ordered else []


def without_pandas(value: Any) -> Any:
    """Return a parameter with lists and dicts in place of an Index or a Series."""
    if type(value) is dict:
        return {key: without_pandas(item) for key, item in value.items()}
    if is_pandas_series(value) and value.index.tolist() != [*range(len(value))]:
        return dict(zip(value.index.tolist(), value.tolist(), strict=True))
    return (
        value.tolist() if is_pandas_series(value) or is_pandas_index(value) else value
    )


def like_frame(values: Any, X: Any, names: list[str] | None = None) -> Any:
    """Return a 2-D array as a frame with X's library and labels, if X has labels."""
    if _is_annotated(X):
        X = X.var_names.to_frame().T
    if (frame := as_frame(X)) is None or not isinstance(values, np.ndarray):
        return values
    if frame.implementation.is_pandas_like():
        return type(X)(values, columns=names or X.columns)  # Labels need not be text.
    return nw.from_numpy(
        values, names or frame.columns, backend=frame.implementation
    ).to_native()
