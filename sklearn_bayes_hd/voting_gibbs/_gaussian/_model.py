"""The posterior that the chains sample, for an outcome of mean 0 and variance 1."""

from typing import NamedTuple

import numpy as np

from ..._typing import FloatArray
from .._candidates import Candidates
from .._pairs import Pairs
from .._subset_prior import SubsetPrior
from ._rows import Gram, IndependentRows, gram_of, independent_rows

SCALE_NAMES = ("coef_scale", "dense_scale", "noise_scale")
# Columns are held to about 1e-7, so a learned scale stays well above that.
_LEAST_SCALE = 1e-5
_MOST_GRAM_COLUMNS = 2048
_ROUNDING = 4 * np.finfo(np.float64).eps


class Units(NamedTuple):
    """The sampler's outcome is ``(y - mean) / scale``."""

    mean: float
    scale: float

    @classmethod
    def of(cls, y: FloatArray) -> "Units":
        """Return y's mean and standard deviation, or its size if it is constant."""
        size = float(np.abs(y).max()) or 1.0
        # Squares of these cannot overflow, and a constant leaves exact zeros.
        offsets = y / size - y[0] / size
        spread = float(offsets.std())
        is_constant = spread <= _ROUNDING
        return cls(float(y[0] + offsets.mean() * size), size * (is_constant or spread))

    def standardize(self, y: FloatArray) -> FloatArray:
        return (y - self.mean) / self.scale


class ScalePrior(NamedTuple):
    """A scale x is `value`. If that is None, log x has a density proportional to

        x^power (1 + (x / high)^2)^(-(1 + power) / 2) exp(-(low / x)^2 / 2)

    Above `low`, a power of 1 makes x half-Cauchy. A power of 0 makes it log-uniform up
    to `high`, and 2 keeps it away from 0. All have the same tail.
    """

    value: float | None
    power: float
    low: float
    high: float


class Model(NamedTuple):
    """The first columns are the candidates; the rest are in every subset."""

    rows: IndependentRows
    subset_prior: SubsetPrior
    scale_priors: tuple[ScalePrior, ...]
    pairs: Pairs
    gram: Gram | None

    @property
    def n_candidates(self) -> int:
        return len(self.subset_prior.feature_log_odds)

    @property
    def n_columns(self) -> int:
        return len(self.rows.design.starts)


def build_model(
    candidates: Candidates, y: FloatArray, scales: list[float | None]
) -> Model:
    """Return the model. `scales` go by SCALE_NAMES, and None is a scale to learn."""
    design, columns = candidates.design, candidates.columns
    n_candidates = candidates.n_candidates
    coef, dense, noise = scales
    if n_candidates == 0:
        dense = 0.0
    # A flat intercept absorbs the columns' means, whether or not they are standardized.
    centred = design._replace(shift=design.shift - (columns.fill - columns.center))
    rows = independent_rows(centred, y - y.mean(), 0 if dense == 0 else n_candidates)
    unit = 1 / _root_mean_square(design.gain[: n_candidates or None])
    # Smaller effects could not be told from none, so that including them would be free.
    detectable = 1 / np.sqrt(len(y))
    # The dense part is for effects too small to see, which few columns cannot add up.
    unseen = min(0.25 * detectable * np.sqrt(max(n_candidates, 1)), 1)
    priors = (
        ScalePrior(coef, 0, detectable * unit, unit),
        ScalePrior(dense, 2, _LEAST_SCALE * unit, unseen * unit),
        ScalePrior(noise, 1, _LEAST_SCALE, 1),
    )
    pairs = candidates.guides(y[None])[0]
    # Without a dense part all rows weigh the same, and inner products can be kept.
    has_gram = dense == 0 and 0 < len(design.starts) <= _MOST_GRAM_COLUMNS
    gram = gram_of(rows.design, rows.outcomes) if has_gram else None
    return Model(rows, candidates.subset_prior, priors, pairs, gram)


def _root_mean_square(values: FloatArray) -> float:
    return float(np.sqrt(np.mean(values**2))) if len(values) else 1.0
