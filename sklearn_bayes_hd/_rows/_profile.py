"""What the training rows looked like, to tell new rows that are unlike them."""

from typing import NamedTuple, Self

import numpy as np
from scipy import sparse
from scipy.optimize import lsq_linear

from .._memory import batches
from .._typing import FloatArray, IntArray, Matrix
from .._warnings import warn
from ._oddities import listed, warn_of_a_code
from ._rows import Rows
from ._sample import LEAST_TELLING, telling, values_at

# Fewer rows have no known range, and fewer values cannot tell a bad row from luck.
_LEAST_ROWS, _LEAST_VALUES, _LEAST_BATCH = 10, 10, 5
# A new value is far out if it exceeds the training range by _FAR times its width. A row
# is an outlier if more than _FAR_SHARE of its values are far out.
_FAR_SHARE, _FAR = 0.3, 0.5
# A batch is shifted if its median row has _OUTSIDE_SHARE of its values outside the
# range, or its median column's mean is off by so many sds and so many standard errors.
_OUTSIDE_SHARE, _SHIFT, _SHIFT_ERRORS = 0.2, 0.7, 3.5
_BATCH_ROWS = 512
_ADVICE = (
    "Their predictions cannot be trusted. Check that they are in the same units, and "
    "were logged, normalized and standardized as the training rows were. For another "
    "hospital's rows, see for_new_cohort."
)


class Profile(NamedTuple):
    """Summaries of a sample of the columns.

    `usual` is a value that half of a column shares, or NaN. `class_means` are
    standardized, by stratum and column.
    """

    columns: IntArray
    low: FloatArray
    high: FloatArray
    usual: FloatArray
    means: FloatArray
    sds: FloatArray
    class_means: FloatArray
    n_rows: int

    @classmethod
    def of(cls, rows: Rows) -> Self:
        columns, values, medians = rows.sample
        n_telling = telling(values, medians).sum(axis=0)
        usual = np.where(2 * n_telling <= np.sum(values == values, 0), medians, np.nan)
        kept = (n_telling >= LEAST_TELLING) & (len(values) >= _LEAST_ROWS)
        kept &= np.any(rows.y != rows.y[0])  # With a constant y, X does not matter.
        values = values[:, kept]
        means, sds = np.nanmean(values, axis=0), np.nanstd(values, axis=0).clip(1e-300)
        strata = rows.outcome.strata
        members = strata == np.unique(strata)[:, None]
        scores = np.nan_to_num((values - means) / sds)
        class_means = members @ scores / members.sum(axis=1, keepdims=True)
        # A hair wider than the values, so that rounding takes none of them outside.
        low = np.fmin.reduce(values) - sds / 1e4
        high = np.fmax.reduce(values) + sds / 1e4
        return cls(
            columns[kept], low, high, usual[kept], means, sds, class_means, len(values)
        )

    def warn_if_unlike(self, X: Matrix, *, expects_batches: bool) -> None:
        """Warn of new rows in other units, or unexpectedly from another batch."""
        if len(self.columns) < _LEAST_VALUES:
            return
        X = X.tocsr() if sparse.issparse(X) else X
        parts = batches(X.shape[0], len(self.columns), is_cached=True)
        far, outside = np.hstack([self._shares_outside(X[rows]) for rows in parts])
        if far.any():
            training_range = np.linspace(self.low, self.high, _LEAST_ROWS)
            values = values_at(X[:_BATCH_ROWS], self.columns)
            warn_of_a_code(np.vstack([training_range, values]))
        if len(odd := np.flatnonzero(far > _FAR_SHARE)):
            warn(
                f"The new rows at positions {listed(odd.tolist())} are unlike the "
                f"training rows: {far[odd].mean():.0%} of their values lie far outside "
                f"the training range. {_ADVICE}"
            )
        elif expects_batches or len(far) < _LEAST_BATCH:
            return
        # By chance, a value is the least or the greatest of n + 1 twice in n + 1 times.
        elif np.median(outside) > _OUTSIDE_SHARE + 4 / (self.n_rows + 1):
            warn(
                f"The new rows are unlike the training rows: {outside.mean():.0%} of "
                f"their values lie outside the training range. {_ADVICE}"
            )
        elif shift := self._clear_shift(X[:: 1 + len(far) // _BATCH_ROWS]):
            warn(
                "The new rows are unlike the training rows, as another batch or cohort "
                f"is: most features' means differ by {shift:.1f} standard deviations "
                f"or more. {_ADVICE}"
            )

    def _shares_outside(self, X: Matrix) -> FloatArray:
        """Return each row's shares of values far outside the range, and outside it."""
        values = values_at(X, self.columns)
        n_telling = telling(values, self.usual).sum(axis=1)
        counts = [
            np.sum((values < self.low - margin) | (values > self.high + margin), axis=1)
            for margin in (_FAR * (self.high - self.low), 0)
        ]
        return np.where(n_telling >= _LEAST_VALUES, counts / n_telling.clip(1), 0)

    def _clear_shift(self, X: Matrix) -> float:
        """Return the median shift that no mix of classes explains, or 0 if small."""
        values = values_at(X, self.columns)
        n_known = np.sum(values == values, axis=0)
        # Rows that were made up to differ in a few columns are no batch.
        varies = np.fmin.reduce(values) < np.fmax.reduce(values)
        if (kept := varies & (n_known >= _LEAST_BATCH)).sum() < _LEAST_VALUES:
            return 0.0
        # Clip to the training range, so that a few wild values cannot move the means.
        means = np.nanmean(values.clip(self.low, self.high)[:, kept], axis=0)
        shifts = (means - self.means[kept]) / self.sds[kept]
        if np.median(np.abs(shifts)) < _SHIFT:
            return 0.0
        class_means = self.class_means[:, kept].T
        mix = lsq_linear(class_means, shifts, (0, 1), method="bvls").x
        shifts -= class_means @ mix
        error = np.sqrt(1 / np.median(n_known[kept]) + 1 / self.n_rows)
        shift = float(np.median(np.abs(shifts)))
        return shift if shift > max(_SHIFT, _SHIFT_ERRORS * error) else 0.0
