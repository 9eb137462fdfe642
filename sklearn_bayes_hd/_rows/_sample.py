"""A few columns that stand for all, in the checks of whole rows."""

from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from .._typing import BoolArray, FloatArray, IntArray, Matrix

_MOST_COLUMNS, _LEAST_COLUMNS, _MOST_VALUES = 256, 32, 2**21
# A value is "telling" if it is neither NaN nor its column's usual value, such as 0. A
# column's spread is estimated only from at least this many of them.
LEAST_TELLING = 5


class Sample(NamedTuple):
    """Evenly spaced columns: of sparse data, from among the fullest."""

    columns: IntArray
    values: FloatArray
    medians: FloatArray

    @classmethod
    def of(cls, X: Matrix) -> Self:
        columns = np.arange(X.shape[1])
        wanted = np.clip(_MOST_VALUES // X.shape[0], _LEAST_COLUMNS, _MOST_COLUMNS)
        if sparse.issparse(X) and len(columns) > wanted:
            counts = np.asarray((X != 0).sum(axis=0))
            columns = columns[counts >= min(np.sort(counts)[-wanted], X.shape[0] / 4)]
        columns = columns[:: -(-len(columns) // wanted)]
        values = values_at(X, columns)
        return cls(columns, values, quantiles(values, 0.5))


def take_columns(X: Matrix, columns: IntArray) -> Matrix:
    """Return ``X[:, columns]``, in C order or, if `X` is sparse, as a CSC array."""
    if sparse.issparse(X):
        return X[:, columns].tocsc()
    # `take` is the faster, but would copy the whole of any other X.
    if X.flags.c_contiguous:
        return X.take(columns, axis=1)
    return np.ascontiguousarray(X[:, columns])


def values_at(X: Matrix, columns: IntArray) -> FloatArray:
    """Return a few columns as a dense table, which is clipped against overflow."""
    values = take_columns(X, columns)
    values = values.toarray() if sparse.issparse(X) else values
    values = np.asarray(values, dtype=np.float64, order="C")
    return values.clip(-1e150, 1e150, out=values)


def quantiles(values: FloatArray, level: float) -> FloatArray:
    """Return each column's value at or below this quantile, skipping NaN."""
    last = np.maximum(np.sum(values == values, axis=0) - 1, 0)
    places = (level * last).astype(np.intp)
    return np.sort(values, axis=0)[places, np.arange(values.shape[1])]


def telling(values: FloatArray, usual: FloatArray) -> BoolArray:
    """Tell which values are known, and not their column's usual one, such as 0."""
    return (values == values) & (values != usual)
