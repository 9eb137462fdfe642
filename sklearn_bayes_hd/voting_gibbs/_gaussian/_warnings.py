"""What a finished fit shows to be amiss with its data."""

import numpy as np

from ..._typing import FloatArray, IntArray
from ..._warnings import warn
from ._outliers import WILD_SHIFT, code_in
from ._posterior import Posterior

_LEAST_SKEWED, _SKEWED_SHARE, _ONE_SIDED = 5, 0.03, 0.9
_MOST_NAMED = 10
# A noise below this share of the spread of y is an exact fit.
_EXACT = 1e-3


def warn_if_exact(posterior: Posterior, n_rows: int) -> None:
    """For a learned noise. It vanishes if wide X and y obey the same constraints."""
    noise, dense, size = (
        np.median(posterior.traces[name])
        for name in ("noise_scale", "dense_scale", "model_size")
    )
    is_wide = len(posterior.columns.source) >= n_rows - 1
    is_flexible = 4 * size > n_rows or _EXACT * dense > noise
    if is_wide and is_flexible and noise < _EXACT * posterior.units.scale:
        warn(
            "Many features together fit y exactly, so the rows cannot be independent "
            "and findings may be false. If covariates were regressed out of X and y, "
            "undo that and name them in always_include. If rows are repeated, or have "
            "weights above 1, enter each once."
        )


def warn_of_outcomes(y: FloatArray, chances: FloatArray, shifts: FloatArray) -> None:
    """Name the likeliest cause of outliers, given each row's chance and mean shift.

    Rows that were not fitted have NaN for y.
    """
    is_wild = (chances > 0.5) & (np.abs(shifts) > WILD_SHIFT)
    sides = np.array(
        [np.sum((chances > 0.5) & (sign * shifts > 0)) for sign in (-1, 1)]
    )
    many = max(_LEAST_SKEWED, _SKEWED_SHARE * np.count_nonzero(y == y))
    if (code := code_in(y[y == y])) is not None:
        warn(
            f"y is {code:g} in {_named(np.flatnonzero(y == code))}, far from all its "
            "other values. If that stands for a missing outcome, drop those rows."
        )
    elif sides.max() >= max(many, _ONE_SIDED * sides.sum()):
        warn(
            f"y is so skewed that {sides.max()} rows count as outliers, all "
            "on one side, which count only towards the intercept. Transform y, as by "
            "its logarithm or its ranks. outlier_probabilities_ shows the rows."
        )
    elif is_wild.any():
        warn(
            f"y is wild in {_named(np.flatnonzero(is_wild))}: over {WILD_SHIFT:g} "
            "standard deviations from the fit, which sets such rows aside. Check them."
        )


def _named(rows: IntArray) -> str:
    listed = ", ".join(map(str, rows[:_MOST_NAMED]))
    if len(rows) > _MOST_NAMED:
        listed += f" and {len(rows) - _MOST_NAMED} more"
    return f"row{'s' * (len(rows) > 1)} {listed} (counting from 0)"
