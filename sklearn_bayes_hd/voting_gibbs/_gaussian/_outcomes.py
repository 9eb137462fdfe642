"""y in the sampler's units, which neither covariates nor outliers can inflate."""

from typing import NamedTuple

import numpy as np
from scipy import linalg

from ..._typing import FloatArray, IntArray
from ._flat import span_of
from ._outliers import choose_suspects, most_outliers
from ._pilot import LEAST_SHARE, Regressors, pilot_fit

# Columns are held to about 1e-7, so no shift is larger than this. Just how far a sure
# outlier lies changes nothing.
_LARGEST_SHIFT = 1e3
# Beyond this ratio to the spread of y, a scale's square could overflow in the sampler.
_MOST_SCALE_RATIO = 1e30
_ROUNDING = 4 * np.finfo(np.float64).eps


class Units(NamedTuple):
    """The sampler's outcome is ``(y - mean) / scale``."""

    mean: float
    scale: float

    def standardize(self, y: FloatArray) -> FloatArray:
        return (y - self.mean) / self.scale

    def of_scale(self, name: str, given: float | str) -> float | None:
        """Return a scale in the sampler's units, or None if it is to be learned."""
        if given == "auto":
            return None
        ratio = float(given) / self.scale
        if given != 0 and not 1 / _MOST_SCALE_RATIO <= ratio <= _MOST_SCALE_RATIO:
            raise ValueError(
                f"{name} must be within a factor of {_MOST_SCALE_RATIO:g} of the "
                f'spread of y, which is {self.scale:.3g}, or "auto"; got {given!r}.'
            )
        return ratio


class Outcomes(NamedTuple):
    """`unexplained` is what the flat columns leave of y, without its outliers.

    The chains start with `first_coef` for the candidates and `first_shifts` for the
    `suspects`, lest features be drawn in to explain an outlier.
    """

    units: Units
    y: FloatArray
    unexplained: FloatArray
    suspects: IntArray
    first_coef: FloatArray
    first_shifts: FloatArray


def outcomes_of(
    y: FloatArray,
    weights: FloatArray,
    regressors: Regressors,
    *,
    n_flat: int,
    has_outliers: bool,
) -> Outcomes:
    """Measure y by what the first `n_flat` covariates leave of it."""
    size, middle = np.abs(y).max() or 1.0, np.quantile(y, 0.5, method="lower")
    # Squares of these cannot overflow, and a constant leaves exact zeros.
    y = y / size - middle / size
    is_constant = np.ptp(y) <= _ROUNDING
    pilot = pilot_fit(regressors, y) if has_outliers and not is_constant else None
    usual = y if pilot is None else pilot.clipped()
    left, spread = _unexplained(usual, regressors.covariates[:n_flat], weights)
    spread = 1.0 if is_constant else spread
    units = Units(float(middle), float(size * spread))
    coef, nobody = np.zeros(regressors.n_candidates), np.empty(0, dtype=np.intp)
    if pilot is None:
        return Outcomes(units, y / spread, left / spread, nobody, coef, np.empty(0))
    y, suspects = pilot.clipped(_LARGEST_SHIFT * spread), choose_suspects(pilot)
    coef[list(pilot.chosen)] = pilot.coef / spread
    shifts = ((y - pilot.fitted) * pilot.is_far / spread)[suspects]
    shifts[most_outliers(len(y)) :] = 0
    return Outcomes(units, y / spread, left / spread, suspects, coef, shifts)


def _unexplained(
    y: FloatArray, flat: FloatArray, weights: FloatArray
) -> tuple[FloatArray, float]:
    """Return the residuals of least squares, and their standard deviation."""
    roots = np.sqrt(weights)
    span, _ = span_of(flat * roots)
    left = roots * y - span @ (roots * y) @ span
    spread = linalg.norm(left) / np.sqrt(weights.sum() - (len(span) - 1))
    return left / roots, max(spread, LEAST_SHARE * np.ptp(y))
