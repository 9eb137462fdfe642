"""Correlations between columns, a block at a time."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from ..._memory import batches
from ..._rows import filled, standardization_of
from ..._typing import FloatArray, IntArray, Matrix

# Correlations that differ by less are equal but for rounding.
ROUNDING = 1e-7
_N_PROBES = 4
# Copies in single precision differ by less than this in their product with a probe.
_PROBE_ROUNDING = 1e-5


class Correlations:
    """Absolute correlations of the columns of X.

    A missing value counts as its column's mean. A constant column has a correlation of
    0 with every column. Sparse columns stay sparse.
    """

    def __init__(self, X: Matrix) -> None:
        self.shape = X.shape
        moments = standardization_of(X)
        # The columns become rows, which have a length of 1 once they are centred.
        lengths = np.sqrt(np.maximum(moments.known, 1))
        if sparse.issparse(X):
            factors = sparse.diags_array(moments.varies / moments.sds / lengths)
            self._rows = (filled(X.tocsr(), moments.means) @ factors).T.tocsr()
        else:
            self._rows = np.ascontiguousarray(
                (moments.apply(X, slice(None)) / lengths).T
            )

    def between(self, few: IntArray, many: IntArray | None = None) -> FloatArray:
        """Return an array with a row for each of `few`, and a column for the others."""
        return np.abs(self.products(self.unit_vectors(few), many))

    def unit_vectors(self, few: IntArray) -> FloatArray:
        """Return a few columns as dense, centred rows."""
        block = self._rows[few]
        return _centred(block.toarray()) if sparse.issparse(block) else block

    def products(self, centred: FloatArray, many: IntArray | None = None) -> FloatArray:
        # Centring one side of an inner product is enough.
        others = self._rows if many is None else self._rows[many]
        return (others @ centred.T).T


def neighbours(
    X: Matrix, leaders: IntArray, columns: IntArray, limit: float
) -> list[IntArray]:
    """List for each leader the positions in `columns` that are near, nearest first."""
    vectors = Correlations(X[:, leaders]).unit_vectors(np.arange(len(leaders)))
    strength = np.abs(np.hstack([*_products(X, columns, vectors)]))
    near = [np.flatnonzero(row >= limit) for row in strength]
    return [
        some[np.argsort(-row[some], kind="stable")]
        for some, row in zip(near, strength, strict=True)
    ]


def label_copies(X: Matrix, columns: IntArray) -> IntArray:
    """Give one number to the columns that differ only in units, offset or sign."""
    probes = _centred(np.random.default_rng(0).normal(size=(_N_PROBES, X.shape[0])))
    keys = np.hstack([*_products(X, columns, probes)])
    keys *= np.sign(keys[0])
    order = np.argsort(keys[0])
    keys = keys[:, order]
    is_new = np.abs(np.diff(keys, prepend=np.inf)).max(axis=0) > _PROBE_ROUNDING
    # A constant column is correlated with nothing.
    is_new |= ~keys.any(axis=0)
    return np.cumsum(is_new)[np.argsort(order)]


def _products(
    X: Matrix, columns: IntArray, centred: FloatArray
) -> Iterator[FloatArray]:
    per_column = 1 + X.nnz // X.shape[1] if sparse.issparse(X) else X.shape[0]
    for some in batches(len(columns), per_column):
        yield Correlations(X[:, columns[some]]).products(centred)


def _centred(vectors: FloatArray) -> FloatArray:
    vectors = vectors - vectors.mean(axis=1, keepdims=True)
    return vectors - vectors.mean(axis=1, keepdims=True)  # What rounding left of it.
