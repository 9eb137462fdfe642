"""Correlations between columns, a block at a time."""

import numpy as np
from scipy import sparse

from ..._rows import filled, standardization_of
from ..._typing import FloatArray, IntArray, Matrix

# Correlations that differ by less are equal but for rounding.
ROUNDING = 1e-7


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
        block = self._rows[few]
        if sparse.issparse(block):
            # Centring one side of an inner product is enough.
            block = block.toarray()
            block -= block.mean(axis=1, keepdims=True)
            block -= block.mean(axis=1, keepdims=True)  # What rounding left of it.
        others = self._rows if many is None else self._rows[many]
        return np.abs(others @ block.T).T
