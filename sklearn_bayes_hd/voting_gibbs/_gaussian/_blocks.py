"""Reading a design in blocks of double precision, and always without its `shift`."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from ..._memory import batches
from ..._typing import FloatArray
from .._design import Design, padded_length

# Rotated columns are dense. Below this share of non-zeros they are never stored.
_SPARSE_SHARE = 1 / 8


def is_mostly_zero(design: Design) -> bool:
    n_values = design.n_rows * len(design.starts)
    n_stored = (design.stops - design.starts).sum()
    return design.rows is not None and n_stored < _SPARSE_SHARE * n_values


def empty_design(n_rows: int, gain: FloatArray) -> Design:
    """Return dense columns of zeros."""
    stride = padded_length(n_rows)
    starts = np.arange(len(gain)) * stride
    values = np.zeros(len(gain) * stride, dtype=np.float32)
    return Design(n_rows, values, None, starts, starts + stride, gain, 0 * gain)


def sparse_design(columns: sparse.csr_array, gain: FloatArray) -> Design:
    """Return the design that has a column for each of these rows."""
    values = columns.data / np.repeat(gain, np.diff(columns.indptr))
    rows, bounds = columns.indices.astype(np.int32), columns.indptr.astype(np.intp)
    parts = values.astype(np.float32), rows, bounds[:-1], bounds[1:]
    return Design(columns.shape[1], *parts, gain, 0 * gain)


def sparse_columns(design: Design) -> sparse.csr_array:
    """Return a row for each column of a sparse design."""
    return sparse.diags_array(design.gain) @ design.as_sparse()


def dense_columns(design: Design, rows: slice | np.ndarray = slice(None)) -> FloatArray:
    """Return a row for each column of a design."""
    if design.rows is not None:
        return sparse_columns(design)[:, rows].toarray()
    stored = design.starts // padded_length(design.n_rows)
    return design.table()[:, rows][stored] * design.gain[:, None]


def column_blocks(design: Design) -> Iterator[tuple[slice, FloatArray]]:
    """Yield a few whole columns at a time, each as a dense row."""
    positions = np.arange(len(design.starts))
    for some in batches(len(positions), design.n_rows):
        yield some, dense_columns(design.select(positions[some]))


def inner_products(design: Design, more: FloatArray, factors: FloatArray) -> FloatArray:
    """Return those of the columns and of `more`, with each row times its factor."""
    more = more * factors
    if is_mostly_zero(design):
        scaled = sparse_columns(design) @ sparse.diags_array(factors)
        stacked = sparse.vstack([scaled, sparse.csr_array(more)], format="csr")
        return (stacked @ stacked.T).toarray(order="C")
    total = np.zeros((len(design.starts) + len(more),) * 2)
    by_row = None if design.rows is None else sparse_columns(design).tocsc()
    for some in batches(design.n_rows, len(total)):
        part = (
            dense_columns(design, some) if by_row is None else by_row[:, some].toarray()
        )
        part = np.vstack([part * factors[some], more[:, some]])
        total += part @ part.T
    return total
