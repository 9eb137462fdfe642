"""The posterior that the chains sample."""

from typing import NamedTuple

import numpy as np

from ..._typing import FloatArray, IntArray
from .._candidates import Candidates
from .._design import Design
from .._pairs import Pairs
from .._subset_prior import SubsetPrior
from ._blocks import dense_columns
from ._copies import dense_shares
from ._flat import DensePull, Flat
from ._outcomes import Outcomes, outcomes_of
from ._outliers import OutlierRate
from ._pilot import Regressors
from ._rows import Gram, IndependentRows, gram_of, independent_rows
from ._table import Table

SCALE_NAMES = ("coef_scale", "dense_scale", "noise_scale")
# Columns are held to about 1e-7, so a learned scale stays well above that.
_LEAST_SCALE = 1e-5
_MOST_GRAM_COLUMNS = 2048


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
    """The columns are the candidates, any forced ones that are not flat, and shifts.

    The chains begin with the coefficients of `start`.
    """

    rows: IndependentRows
    flat: Flat
    dense_shares: FloatArray
    dense_pull: DensePull
    subset_prior: SubsetPrior
    shift_prior: SubsetPrior
    scale_priors: tuple[ScalePrior, ...]
    pairs: Pairs
    gram: Gram | None
    start: FloatArray

    @property
    def n_candidates(self) -> int:
        return len(self.subset_prior.feature_log_odds)

    @property
    def n_features(self) -> int:
        return self.n_columns - len(self.shift_prior.feature_log_odds)

    @property
    def n_columns(self) -> int:
        return len(self.rows.design.starts)


def build_model(
    candidates: Candidates,
    y: FloatArray,
    weights: FloatArray,
    scales: list[float | str],
    rate: OutlierRate,
) -> tuple[Model, Outcomes]:
    """Return the model.

    `scales` go by SCALE_NAMES and then forced_scale, in the units of y or "auto".
    """
    regressors = _regressors(candidates, weights)
    design, n_candidates, covariates = regressors
    n_flat = len(covariates) if scales[-1] == "auto" else 1
    n_features = len(design.starts) - (n_flat - 1)
    outcomes = outcomes_of(
        y, weights, regressors, n_flat=n_flat, has_outliers=rate.outlying > 0
    )
    names = (*SCALE_NAMES, "forced_scale")
    coef, dense, noise, forced = map(outcomes.units.of_scale, names, scales)
    shares = dense_shares(
        design.select(np.arange(n_candidates * (dense != 0))), weights
    )
    if len(shares) == 0:
        dense = 0.0
    rows, flat = rotate(
        design, n_features, outcomes.y, weights, outcomes.suspects, shares
    )
    gains = np.split(design.gain[:n_features], [n_candidates])
    # Without a dense part all rows weigh the same, and inner products can be kept.
    has_gram = dense == 0 and 0 < n_features <= _MOST_GRAM_COLUMNS
    of_forced = np.zeros(n_features - n_candidates)
    model = Model(
        rows,
        flat,
        shares,
        dense_pull(rows, flat, shares),
        candidates.subset_prior,
        rate.shift_prior(weights, outcomes.suspects),
        _scale_priors((coef, dense, noise, forced), rows.n_samples, shares, gains),
        candidates.guides(outcomes.unexplained[None])[0],
        gram_of(rows) if has_gram else None,
        np.concatenate([outcomes.first_coef, of_forced, outcomes.first_shifts]),
    )
    return model, outcomes


def _regressors(candidates: Candidates, weights: FloatArray) -> Regressors:
    """Forced columns are covariates, if they are few enough for least squares."""
    design, columns = candidates.design, candidates.columns
    # A flat intercept absorbs the columns' means, whether or not they are standardized.
    design = design._replace(shift=design.shift - (columns.fill - columns.center))
    positions = np.arange(candidates.n_candidates, len(design.starts))
    are_few = 2 * len(positions) <= min(len(weights), weights.sum())
    covariates = _covariates(design.select(positions if are_few else positions[:0]))
    return Regressors(design, candidates.n_candidates, covariates)


def _covariates(design: Design) -> FloatArray:
    """Return a row of ones, and each column as a row, without its gain."""
    values = (dense_columns(design) + design.shift[:, None]) / design.gain[:, None]
    return np.vstack([np.ones(design.n_rows), values])


def rotate(
    design: Design,
    n_features: int,
    y: FloatArray,
    weights: FloatArray,
    suspects: IntArray,
    shares: FloatArray,
) -> tuple[IndependentRows, Flat]:
    """Return independent rows. The design's columns after `n_features` are flat."""
    parts = np.split(np.arange(len(design.starts)), [n_features])
    features, forced = map(design.select, parts)
    table = Table(features, _covariates(forced), y, np.sqrt(weights), suspects)
    rows, flat = independent_rows(table, weights.sum(), shares)
    # The table had neither the features' shifts nor the covariates' gains.
    flat.slopes[:n_features, 0] += features.shift
    gain = np.append([1.0], forced.gain)
    return rows, Flat._make(np.ascontiguousarray(part / gain) for part in flat)


def dense_pull(rows: IndependentRows, flat: Flat, shares: FloatArray) -> DensePull:
    """Return how the dense part bears on the flat coefficients."""
    if len(shares) == 0 or len(flat.estimate) == 1:
        # Centred columns leave the intercept alone.
        return DensePull(flat.slopes[:0], flat.slopes[:0])
    padded = np.pad(shares, (0, len(flat.slopes) - len(shares)))
    products = rows.times(flat.slopes.T * padded)
    return DensePull.of(flat.slopes[: len(shares)], shares, products, rows.eigenvalues)


def _scale_priors(
    values: tuple[float | None, ...],
    n_samples: float,
    shares: FloatArray,
    gains: list[FloatArray],
) -> tuple[ScalePrior, ...]:
    """`gains` are the candidates' spreads, and those of forced columns not flat."""
    coef, dense, noise, forced = values
    unit, n_forced = 1 / _root_mean_square(gains[0]), len(gains[1])
    n_dense = 1 / shares.max() if len(shares) else 1.0
    # At this scale, the forced columns together would explain all of y.
    whole = 1 / _root_mean_square(gains[1]) / np.sqrt(max(n_forced, 1))
    # Smaller effects could not be told from none, so that including them would be free.
    detectable = 1 / np.sqrt(n_samples)
    # The dense part is for effects too small to see, which few columns cannot add up.
    unseen = min(0.25 * detectable * np.sqrt(n_dense), 1)
    return (
        ScalePrior(coef, 0, detectable * unit, unit),
        ScalePrior(dense, 2, _LEAST_SCALE * unit, unseen * unit),
        ScalePrior(noise, 1, _LEAST_SCALE, 1),
        ScalePrior(forced if n_forced else 1.0, 1, whole / 10, whole),
    )


def _root_mean_square(values: FloatArray) -> float:
    return float(np.sqrt(np.mean(values**2))) if len(values) else 1.0
