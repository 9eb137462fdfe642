"""Limits on new values, so that one wild value cannot decide a prediction.

A column's fences lie a little beyond its training range. A value outside is moved to
the fence, or read as missing if it is several times that range away.
"""

from collections.abc import Callable
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse
from sklearn.utils import gen_batches
from sklearn.utils.sparsefuncs import min_max_axis

from .._rows import listed
from .._typing import BoolArray, FloatArray, IntArray, Matrix
from .._warnings import warn

# In units of the training range, and of the distance between the fences
_MARGIN, _REACH = 0.25, 2.5
_MOST_EXCESS = 1e30
_BATCH_VALUES = 2**20
# So many wild values in a row, or rows in a column, are no accident.
_MANY_VALUES, _MANY_ROWS = 10, 5

Names = Callable[[], list[str]]


class Cells(NamedTuple):
    rows: IntArray
    columns: IntArray
    values: FloatArray

    def take(self, is_taken: BoolArray) -> "Cells":
        return Cells(self.rows[is_taken], self.columns[is_taken], self.values[is_taken])


class Fences(NamedTuple):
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

    def tamed(self, X: Matrix) -> Matrix:
        """Return dense or CSR rows with no wild value: X itself, if it has none."""
        X = self._with_wild_zeros_stored(X)
        return _replaced(X, self._moved(self._wild(X)))

    def tamed_for(
        self, X: Matrix, reliance: FloatArray, covariates: IntArray, names: Names
    ) -> Matrix:
        """Do as `tamed` does, for a fit that relies on each column by some share.

        A few wild values that bear each other out stay, but none of a covariate, which
        is more likely in other units. Warn if much is lost.
        """
        X = self._with_wild_zeros_stored(X)
        wild, n_rows = self._wild(X), X.shape[0]
        shares, top = reliance[wild.columns], np.zeros(n_rows)
        np.maximum.at(top, wild.rows, shares)
        # Even without the strongest, they carry most of what the fit relies on.
        stays = np.bincount(wild.rows, shares, n_rows) - top > (1 - top) / 2
        moved = self._moved(wild)
        n_lost = np.bincount(wild.rows, np.isnan(moved.values), n_rows)
        stays &= n_lost < _MANY_VALUES
        moved = moved.take(~stays[wild.rows] | np.isin(wild.columns, covariates))
        _warn_of_losses(moved.take(np.isnan(moved.values)), n_rows, reliance, names)
        return _replaced(X, moved)

    def excess(self, X: Matrix) -> Cells:
        """Return how far values lie outside, over the distance between the fences."""
        wild = self._wild(X)
        low, high = self.low[wild.columns], self.high[wild.columns]
        with np.errstate(over="ignore"):
            excess = (wild.values - wild.values.clip(low, high)) / (high - low)
        return wild._replace(values=excess.clip(-_MOST_EXCESS, _MOST_EXCESS))

    def _with_wild_zeros_stored(self, X: Matrix) -> Matrix:
        if not sparse.issparse(X):
            return X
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

    def _wild(self, X: Matrix) -> Cells:
        if sparse.issparse(X):
            cells = Cells(X.tocoo().row, X.indices, X.data)
            return cells.take(
                (X.data < self.low[X.indices]) | (X.data > self.high[X.indices])
            )
        found = [
            np.flatnonzero((X[part] < self.low) | (X[part] > self.high))
            + part.start * X.shape[1]
            for part in gen_batches(len(X), 1 + _BATCH_VALUES // X.shape[1])
        ]
        rows, columns = np.divmod(np.concatenate(found), X.shape[1])
        return Cells(rows, columns, X[rows, columns])

    @np.errstate(over="ignore")
    def _moved(self, wild: Cells) -> Cells:
        low, high = self.low[wild.columns], self.high[wild.columns]
        values = wild.values.clip(low, high)
        is_lost = np.abs(wild.values - values) > _REACH * (high - low)
        return wild._replace(values=np.where(is_lost, np.nan, values))


def _replaced(X: Matrix, cells: Cells) -> Matrix:
    if len(cells.rows):
        X = X.copy()
        X[cells.rows, cells.columns] = cells.values
    return X


def _warn_of_losses(
    lost: Cells, n_rows: int, reliance: FloatArray, names: Names
) -> None:
    """Warn of columns that most rows lose, and of rows that lose most of the model."""
    by_column = np.bincount(lost.columns, minlength=len(reliance))
    is_lost = (by_column >= max(_MANY_ROWS, n_rows / 2)) & (reliance > 0)
    is_blind = np.bincount(lost.rows, reliance[lost.columns], n_rows) > 0.5
    is_blind &= np.bincount(lost.rows, minlength=n_rows) >= _MANY_VALUES
    is_lost[lost.columns[is_blind[lost.rows]]] = True
    if len(columns := np.flatnonzero(is_lost)):
        columns = columns[np.argsort(-reliance[columns], kind="stable")]
        named = listed(np.take(names(), columns).tolist())
        warn(
            f"In the new rows, the columns {named} lie so far outside the training "
            "range that they are read as missing. Check that they are in the same "
            "units, and logged or standardized alike."
        )
