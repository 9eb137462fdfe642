"""Giving each row the usual level and spread of an assay's values.

That undoes a change of units from one row alone, as it must where the cohort is
unknown.
"""

from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from .._memory import batches
from .._typing import FloatArray, IntArray, Matrix
from ._rows import Rows

# A row's mean and spread reveal its units only if they rest on at least this many
# columns of similar variance.
_LEAST_COLUMNS = 30
# This share of each tail of a row is winsorized, so that one typing error cannot decide
# the row's spread.
_TAIL = 0.01
# Noise exceeds this chi-squared statistic about once in a hundred times.
_CLEAR_SIGNAL = 7.0


class RowScaling(NamedTuple):
    """The columns of each assay that is scaled, and their means and mean squares."""

    assays: list[IntArray]
    means: list[FloatArray]
    squares: list[FloatArray]

    @classmethod
    def of(cls, rows: Rows, blocks: IntArray) -> Self | None:
        """Choose the assays whose rows can be scaled without loss, if there are any."""
        scaling, moments = cls([], [], []), rows.standardization
        for block in range(0 if sparse.issparse(rows.X) else blocks.max() + 1):
            columns = np.flatnonzero((blocks == block) & moments.varies)
            shares = (moments.sds[columns] / moments.sds[columns].max(initial=0)) ** 2
            if shares.sum() ** 2 <= _LEAST_COLUMNS * np.sum(shares**2):
                continue
            values = _winsorized(rows.X[:, columns])
            if np.mean(values == 0) > 0.5:  # Zero then means none, in any units.
                continue
            levels, spreads = _moments(values, values**2, values == values)
            is_known = spreads > 0
            log_spreads = np.log(spreads, out=np.zeros_like(spreads), where=is_known)
            if _is_signal(levels, rows) or _is_signal(log_spreads, rows):
                continue
            scaled = (values - levels[:, None])[is_known] / spreads[is_known, None]
            scaled = np.median(levels) + np.median(spreads) * scaled
            scaling.assays.append(columns)
            scaling.means.append(np.nanmean(scaled, axis=0))
            scaling.squares.append(np.nanmean(scaled**2, axis=0))
        return scaling if scaling.assays else None

    def apply(self, X: Matrix) -> Matrix:
        """Return a dense copy. A row with gaps is matched on its known columns."""
        X = X.toarray() if sparse.issparse(X) else np.array(X)
        for columns, means, squares in zip(*self, strict=True):
            for some in batches(len(X), len(columns)):
                values = X[some][:, columns]
                tame, is_known = _winsorized(values), values == values
                levels, spreads = _moments(tame, tame**2, is_known)
                wanted_levels, wanted_spreads = _moments(means, squares, is_known)
                is_told = (is_known.sum(axis=1) >= _LEAST_COLUMNS) & (spreads > 0)
                factors = np.divide(
                    wanted_spreads, spreads, out=levels**0, where=is_told
                )
                offsets = is_told * (factors * levels - wanted_levels)
                X[some][:, columns] = factors[:, None] * values - offsets[:, None]
        return X


def _winsorized(values: Matrix) -> FloatArray:
    ordered, last = np.sort(values), np.sum(values == values, axis=1)[:, None] - 1
    n_cut = np.ceil(_TAIL * last).astype(np.intp)
    low, high = (np.take_along_axis(ordered, k, axis=1) for k in (n_cut, last - n_cut))
    return values.clip(low, high).astype(np.float64)


def _moments(
    values: FloatArray, squares: FloatArray, is_known: Matrix
) -> tuple[FloatArray, FloatArray]:
    """Return each row's mean and standard deviation, over its known columns."""
    counts = is_known.sum(axis=1).clip(1)
    mean, square = (
        np.where(is_known, v, 0).sum(axis=1) / counts for v in (values, squares)
    )
    return mean, np.sqrt((square - mean**2).clip(0))


def _is_signal(values: FloatArray, rows: Rows) -> bool:
    """Tell whether a statistic of each row carries signal that scaling would erase.

    It does if it correlates with y within cohorts, and varies more within cohorts than
    between them.
    """
    cohorts = rows.outcome.cohorts
    assert cohorts is not None

    def within(v: FloatArray) -> FloatArray:
        return v - (np.bincount(cohorts, v) / np.bincount(cohorts))[cohorts]

    own, targets = within(values), np.array([*map(within, rows.outcome.targets)])
    # n r^2 against its limit, for each output
    products = len(own) * (targets @ own) ** 2
    is_clear = products > _CLEAR_SIGNAL * np.sum(targets**2, axis=1) * (own @ own)
    return bool(is_clear.any() and 2 * own.var() > values.var())
