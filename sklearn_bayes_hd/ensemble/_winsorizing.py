"""Winsorizing new values, so that no member extrapolates far from its training rows."""

from collections.abc import Callable
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse
from sklearn.utils.sparsefuncs import min_max_axis

from .._memory import batches
from .._rows import listed
from .._typing import FloatArray, IntArray, Matrix
from .._warnings import warn

# The limits lie this share of the training range beyond it.
_MARGIN = 0.25
# A value is far out if it exceeds a limit by this many times the distance between them.
_FAR = 1.0
# Far values get a warning if they carry this share of the fit in one row, or if a
# column has them in half of the new rows and in at least _MANY_ROWS.
_NOTABLE_RELIANCE, _MANY_ROWS = 0.1, 5


class Cells(NamedTuple):
    rows: IntArray
    columns: IntArray
    values: FloatArray


class WinsorizingLimits(NamedTuple):
    """Each column's limits. A constant column, which no member uses, has none."""

    low: FloatArray
    high: FloatArray

    @classmethod
    @np.errstate(over="ignore")
    def of(cls, X: Matrix) -> Self:
        if sparse.issparse(X):
            ends = min_max_axis(X, axis=0, ignore_nan=True)
        else:
            ends = np.fmin.reduce(X), np.fmax.reduce(X)
        low, high = np.nan_to_num(np.array(ends, dtype=np.float64))
        margin = np.where(low < high, _MARGIN * (high - low), np.inf)
        return cls(low - margin, high + margin)

    def clip(self, X: Matrix) -> tuple[Matrix, Cells]:
        """Return dense or CSR rows within the limits, and the cells that were not."""
        X = self._with_outlying_zeros(X) if sparse.issparse(X) else X
        rows, columns, values = outside = self._outside(X)
        if len(rows):
            X = X.copy()
            X[rows, columns] = values.clip(self.low[columns], self.high[columns])
        return X, outside

    @np.errstate(over="ignore")
    def warn_if_far(
        self,
        outside: Cells,
        n_rows: int,
        reliance: FloatArray,
        names: Callable[[], list[str]],
    ) -> None:
        """Name far values that sway their row, or fill half of their column.

        `reliance` is each column's share of the fit.
        """
        rows, columns, values = outside
        low, high = self.low[columns], self.high[columns]
        is_far = np.maximum(low - values, values - high) > _FAR * (high - low)
        is_far &= reliance[columns] > 0
        of_row = np.bincount(rows, is_far * reliance[columns])[rows]
        in_column = np.bincount(columns, is_far)[columns]
        is_common = in_column >= max(_MANY_ROWS, n_rows / 2)
        cells = np.flatnonzero(is_far & (is_common | (of_row > _NOTABLE_RELIANCE)))
        if not len(cells):
            return
        cells = cells[np.argsort(-reliance[columns[cells]], kind="stable")]
        labels, first = np.take(names(), columns[cells]).tolist(), cells[0]
        others = (
            f" Such values are in the columns {listed([*dict.fromkeys(labels)])}, and "
            f"the rows at positions {listed(np.unique(rows[cells]).tolist())}."
        )
        warn(
            f"In the new rows, the value {values[first]:g} at position {rows[first]} "
            f"of the column {labels[0]!r} lies far outside the training range, and is "
            f"read as {values[first].clip(low[first], high[first]):.3g}."
            f"{others * (len(cells) > 1)} Check for a typing error, and that the rows "
            "are in the same units, and logged or standardized alike."
        )

    def _with_outlying_zeros(self, X: Matrix) -> Matrix:
        """Return CSR rows that store the zeros which lie outside the limits."""
        # Such a column had no zero in training, so it is not a sparse one.
        columns = np.flatnonzero((self.low > 0) | (self.high < 0))
        if not len(columns):
            return X.tocsr()
        X, rows = X.tocoo(), np.arange(X.shape[0])
        where = (
            np.append(X.row, rows.repeat(len(columns))),
            np.append(X.col, np.tile(columns, len(rows))),
        )
        values = np.pad(X.data, (0, len(rows) * len(columns)))
        return sparse.coo_array((values, where), X.shape).tocsr()

    def _outside(self, X: Matrix) -> Cells:
        if sparse.issparse(X):
            is_out = (X.data < self.low[X.indices]) | (X.data > self.high[X.indices])
            return Cells(X.tocoo().row[is_out], X.indices[is_out], X.data[is_out])
        found = [
            np.flatnonzero((X[part] < self.low) | (X[part] > self.high))
            + part.start * X.shape[1]
            for part in batches(len(X), X.shape[1])
        ]
        rows, columns = np.divmod(np.concatenate(found), X.shape[1])
        return Cells(rows, columns, X[rows, columns])
