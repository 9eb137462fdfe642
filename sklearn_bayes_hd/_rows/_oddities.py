"""Training values that are no measurements, or not on the scale of the others."""

from collections.abc import Sequence

import numpy as np

from .._input import row_index
from .._typing import BoolArray, FloatArray, IntArray
from .._warnings import warn
from ._rows import Rows
from ._sample import LEAST_TELLING, quantiles, telling, values_at

# A column's spread is this quantile of its deviations: 1.44 sds of a normal one.
_SPREAD_LEVEL = 0.85
# A row is wild if, by one of these rules, (at least so many values, and this share of
# its values) lie more than so many spreads from their columns' medians. The rules catch
# a failed array, one that was not logged, and a row of codes in a narrow table.
_WILD = [(10, 0.4, 6.0), (15, 0.1, 15.0), (3, 0.5, 20.0)]
_MOST_NAMED, _LEAST_CODED_ROWS = 10, 10
# Common codes for a missing value, which are suspect even if only one column has them.
_USUAL_CODES, _MOST_CODE_SHARE = [-9999, -999, -99, 999, 9999], 0.2
_LONE_RANGES = 3.0
_LEAST_COUNTED_COLUMNS, _LEAST_USUAL_COUNT, _MOST_DEPTH_RATIO = 20, 3, 3.0


def wild_rows(rows: Rows) -> BoolArray:
    """Tell which rows are outliers in many columns at once.

    If half or more of a class or a cohort would be marked, none of its rows is: the
    difference is then taken to be real.
    """
    _, values, medians = rows.sample
    is_telling = telling(values, medians)
    is_telling &= is_telling.sum(axis=0) >= LEAST_TELLING
    deviations = np.where(is_telling, np.abs(values - medians), np.nan)
    spreads = quantiles(deviations, _SPREAD_LEVEL)
    is_wild = np.zeros(len(values), dtype=bool)
    for number, share, n_spreads in _WILD:
        n_far = np.sum(deviations > n_spreads * spreads, axis=1)
        is_wild |= n_far >= np.maximum(number, share * is_telling.sum(axis=1))
    for names in rows.cohorts, rows.outcome.strata:
        if names is not None:
            _, kinds, sizes = np.unique(names, return_inverse=True, return_counts=True)
            is_wild &= (2 * np.bincount(kinds, is_wild) < sizes)[kinds]
    return is_wild


def warn_of_wild_rows(rows: Rows, is_wild: BoolArray) -> None:
    if is_wild.any():
        warn(
            f"The training rows at {_named(rows, np.flatnonzero(is_wild))} lie so far "
            "out in most features that they are left out. Check that they are logged "
            "and scaled like the others, and that their missing values are NaN."
        )


def warn_of_odd_values(rows: Rows, covariates: dict[int, str]) -> None:
    """Warn of raw counts, a code for missing values and a covariate's typing error."""
    values = rows.sample.values
    if (ratio := _depth_ratio(values)) > _MOST_DEPTH_RATIO:
        warn(
            f"X looks like raw counts, whose totals differ {ratio:.0f}-fold between "
            "rows. That hides the signal. Divide each row by its total and take logs, "
            "as in np.log1p(1e6 * X / X.sum(axis=1, keepdims=True))."
        )
    if len(values) < _LEAST_CODED_ROWS:
        return
    forced = values_at(rows.X, np.array([*covariates], dtype=np.intp))
    code = warn_of_a_code(np.hstack([values, forced]))
    for name, column in zip(covariates.values(), forced.T, strict=True):
        if (row := _lone_value(column)) is not None and column[row] != code:
            warn(
                f"The covariate {name!r} is {column[row]:g} at "
                f"{_named(rows, np.array([row]))}, far from all its other values. That "
                "can hide its effect. Correct a typing error, or take logs if it is "
                "skewed."
            )


def warn_of_a_code(values: FloatArray) -> float | None:
    """Warn of a value that seems to stand for a missing one, and return it."""
    if (code := _stray_code(values)) is not None:
        warn(
            f"X holds the stray value {code:g}, far outside the other values of its "
            "columns. If it is a code for a missing value, replace it with NaN."
        )
    return code


def listed(items: Sequence[object]) -> str:
    """Return the first few items as text."""
    n_others = len(items) - _MOST_NAMED
    return f"{items[:_MOST_NAMED]}" + f" and {n_others} more" * (n_others > 0)


def _named(rows: Rows, positions: IntArray) -> str:
    positions = rows.positions[positions]
    text, index = f"positions {listed(positions.tolist())}", row_index(rows.given)
    if index is None or (labels := index[positions].tolist()) == positions.tolist():
        return text
    return f"{text} (index {listed(labels)})"


def _lone_value(values: FloatArray) -> int | None:
    """Return the place of a value that lies several times the others' range away."""
    ordered = np.sort(values[values == values])
    if len(np.unique(ordered)) < _LEAST_CODED_ROWS:
        return None
    if ordered[-1] - ordered[-2] > _LONE_RANGES * (ordered[-2] - ordered[0]):
        return int(np.nanargmax(values))
    if ordered[1] - ordered[0] > _LONE_RANGES * (ordered[-1] - ordered[1]):
        return int(np.nanargmin(values))
    return None


def _depth_ratio(values: FloatArray) -> float:
    """Return how far the totals of large counts differ between rows, or else 1.

    Most words of a text occur once or twice, and no genotype is above 2.
    """
    is_wide = values.shape[1] >= _LEAST_COUNTED_COLUMNS
    if not is_wide or np.any(values < 0) or not np.any(values >= _LEAST_USUAL_COUNT):
        return 1.0
    counts = values[values > 0]
    if np.any(counts != np.rint(counts)) or np.median(counts) < _LEAST_USUAL_COUNT:
        return 1.0
    # Cap the largest counts, so that one skewed column cannot dominate a row's total.
    totals = np.nansum(np.minimum(values, np.quantile(counts, 0.9)), axis=1)
    low, high = np.quantile(totals[totals > 0], [0.05, 0.95])
    return high / low


def _stray_code(values: FloatArray) -> float | None:
    """Return a value that is the least or the greatest of columns, and far from all."""
    for sign in (1, -1):
        signed = sign * values
        lowest = np.fmin.reduce(signed)
        candidates, counts = np.unique(lowest, return_counts=True)
        is_suspect = (counts >= LEAST_TELLING) | np.isin(
            sign * candidates, _USUAL_CODES
        )
        # Try the two lowest suspects, not the commonest: many columns may share a real
        # floor that lies above the code.
        for code in candidates[is_suspect & (candidates == candidates)][:2]:
            if _is_stray(code, signed[:, lowest == code]):
                return sign * float(code) + 0.0
    return None


def _is_stray(code: float, values: FloatArray) -> bool:
    """Tell whether these columns' least value lies further out than their range."""
    is_code = values == code
    rest = np.where(is_code, np.nan, values)
    starts, ends = np.fmin.reduce(rest), np.fmax.reduce(rest)
    if is_code.mean() > _MOST_CODE_SHARE or not np.any(ends > starts):
        return False
    width, gaps = np.median((ends - starts)[ends > starts]), starts - code
    # Require a gap in every column, since real values come close to a limit of
    # detection. It must also span several steps, or the 0 of counts would be a code.
    step = np.diff(np.unique(rest[rest == rest])).min()
    return np.nanmedian(gaps) > width and np.nanmin(gaps) > max(width / 2, 3 * step)
