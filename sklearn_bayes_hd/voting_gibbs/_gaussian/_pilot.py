"""A quick fit that outliers cannot move, which tells the sampler where they may be."""

from typing import NamedTuple

import numpy as np
from scipy import linalg
from scipy.special import ndtri

from ..._typing import BoolArray, FloatArray
from .._design import Design
from ._blocks import dense_columns
from ._flat import span_of

_MOST_COLUMNS, _MOST_ITERATIONS = 10, 30
_DEGREES_OF_FREEDOM = 3
# In standard deviations. Normal noise goes further once in 16,000 rows.
_FAR = 4.0
# Columns are held to about 1e-7, so no fit is closer than this share of its own spread.
LEAST_SHARE = 1e-5
_LEAST_GAIN = 4.0


class Regressors(NamedTuple):
    """A design whose candidates come first, and rows of covariates, led by ones."""

    design: Design
    n_candidates: int
    covariates: FloatArray


class Pilot(NamedTuple):
    """A fit under Student's t noise, on the covariates and the candidates `chosen`."""

    residuals: FloatArray
    fitted: FloatArray
    scale: float
    chosen: tuple[int, ...]
    coef: FloatArray

    @property
    def is_far(self) -> BoolArray:
        return np.abs(self.residuals) > _FAR * self.scale

    def clipped(self, limit: float | None = None) -> FloatArray:
        """Return y with no residual beyond a limit, by default that of `is_far`."""
        limit = _FAR * self.scale if limit is None else limit
        return self.fitted + self.residuals.clip(-limit, limit)

    def bounded(self, scale: float) -> FloatArray:
        """Return the residuals over a scale, and none too large to be squared."""
        return self.residuals.clip(-1e100 * scale, 1e100 * scale) / scale


def pilot_fit(regressors: Regressors, y: FloatArray) -> Pilot:
    """Add candidates one by one, while they explain more than any one row."""
    design, n_candidates, _ = regressors
    first = fit = _robust_fit(regressors, y, ())
    while len(fit.chosen) < min(_MOST_COLUMNS, n_candidates, len(y) // 8):
        # A rare variant of large effect shows only in the rows that are far out.
        z = fit.bounded(fit.scale)
        signals = np.array([z * _weights(z), np.sign(z) * fit.is_far])
        signals = signals[: 1 + fit.is_far.any()]
        products = design.products(signals - signals.mean(axis=1, keepdims=True))
        best = np.unique(np.abs(products[:, :n_candidates]).argmax(axis=1)).tolist()
        trials = [_robust_fit(regressors, y, (*fit.chosen, j)) for j in best]
        gains = [_gain(fit, trial) for trial in trials]
        if not max(gains) > np.log(n_candidates) + _LEAST_GAIN:
            break
        fit = trials[np.argmax(gains)]
    # The chains start without these columns, unless rows would then pass for outliers.
    is_needed = np.any(first.is_far & ~fit.is_far)
    return fit if is_needed else fit._replace(chosen=(), coef=fit.coef[:0])


def _robust_fit(
    regressors: Regressors, y: FloatArray, chosen: tuple[int, ...]
) -> Pilot:
    design, _, covariates = regressors
    selected = design.select(np.array(chosen, dtype=np.intp))
    added = dense_columns(selected) / selected.gain[:, None]
    span, root = span_of(np.vstack([covariates, added]))
    # As many residuals as there are columns can be 0 whatever the noise.
    middle = min((len(y) + len(span)) // 2, len(y) - 1)
    weights, scale = np.ones(len(y)), np.inf
    for _ in range(_MOST_ITERATIONS):
        weighted = span * weights
        along = linalg.lstsq(weighted @ span.T, weighted @ y)[0]
        fitted = along @ span
        residuals, last = y - fitted, scale
        scale = np.partition(np.abs(residuals), middle)[middle] / ndtri(0.75)
        scale = max(scale, LEAST_SHARE * np.ptp(fitted), np.finfo(float).tiny)
        coef = (along @ root[: len(span)])[len(covariates) :] / selected.gain
        fit = Pilot(residuals, fitted, scale, chosen, coef)
        if abs(last - scale) < 0.002 * scale:
            break
        weights = _weights(fit.bounded(scale))
    return fit


def _weights(z: FloatArray) -> FloatArray:
    return 1 / (_DEGREES_OF_FREEDOM + z**2)


def _gain(old: Pilot, new: Pilot) -> float:
    """Return the gain in log-likelihood, without that of the row that gains most."""
    ratios = _weights(new.bounded(old.scale)) / _weights(old.bounded(old.scale))
    gains = (_DEGREES_OF_FREEDOM + 1) / 2 * np.log(ratios)
    return float(gains.sum() - gains.max())
