"""The likelihood of new rows in the Gaussian model, given the class and g."""

import math
import sys
from collections.abc import Iterator

import numpy as np
from numpy.polynomial.chebyshev import chebpts1, chebvander
from scipy import sparse
from sklearn.utils import gen_batches

from ..._typing import FloatArray, IntArray, Matrix
from ._g_prior import Features, residual_share
from ._student import MAX_COLUMNS, add_log_terms

_INTERPOLATION_ERROR = 1e-9  # in a log-likelihood


def log_likelihood(X: Matrix, features: Features, gs: FloatArray) -> FloatArray:
    """Return the log-likelihood by row, class and g, up to a constant for each row.

    It is so smooth in 1 / (1 + g) that a few Chebyshev points usually give all the
    others. `gs` must increase. A feature that is NaN in a row is left out of it.
    """
    u = 1 / (1 + gs)
    middle, radius = (u[0] + u[-1]) / 2, (u[0] - u[-1]) / 2
    n_points = _points_needed(features, gs[-1], radius)
    if n_points >= gs.size:
        return _log_likelihood_at(X, features, gs)

    points = chebpts1(n_points)
    values = _log_likelihood_at(X, features, 1 / (middle + radius * points) - 1)
    weights = np.linalg.solve(
        chebvander(points, n_points - 1).T,
        chebvander((u - middle) / radius, n_points - 1).T,
    )
    values = values - values[:, :1, :1]  # a far row's large constant would cost digits
    return (values.reshape(-1, n_points) @ weights).reshape(*values.shape[:2], gs.size)


def _points_needed(features: Features, largest_g: float, radius: float) -> int:
    """Bound the number of points by Bernstein's theorem on analytic functions."""
    between, counts = features.between, features.counts
    if radius == 0 or not between.any():
        return sys.maxsize
    # Whatever the row, no term has a singularity within this of the interval.
    strongest = between.max(keepdims=True)
    nearest_zero = (residual_share(strongest, largest_g) / strongest).item()
    margin = min(nearest_zero, max(counts.min(), 1)) / 4
    size = float(counts.sum())
    return math.ceil(
        math.log(size / _INTERPOLATION_ERROR) / math.asinh(margin / radius)
    )


def log_densities(row: FloatArray, features: Features, g: float) -> FloatArray:
    """Return the terms of a row's log-likelihood, by class and feature. NaN has 0."""
    n = features.counts.sum(axis=0)
    slopes, shifts = _students(features, slice(None), n, np.array([g]))
    z = (row - features.means) * features.inverse_scales
    terms = np.log(slopes) - n * np.log(np.hypot(1, z * slopes - shifts))
    return np.where(np.isnan(row), 0, terms - terms.mean(axis=0))


def _students(
    features: Features, columns: slice | IntArray, n: int | IntArray, gs: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """Return slopes and shifts, with a row for each class and g.

    A feature is Student's t with n - 1 degrees of freedom and squared scale
    residual * widening / (n - 1).
    """
    g = gs[:, None]
    shrinkage = g / (1 + g)
    counts = np.maximum(features.counts[:, None, columns], 1)
    widening = 1 + shrinkage / counts + (1 - shrinkage) / n
    slopes = 1 / np.sqrt(residual_share(features.between[columns], g) * widening)
    shifts = slopes * shrinkage * features.effects[:, None, columns]
    shape = len(counts) * len(gs), slopes.shape[2]
    slopes, shifts = (np.ascontiguousarray(v.reshape(shape)) for v in (slopes, shifts))
    return slopes, shifts


def _log_likelihood_at(X: Matrix, features: Features, gs: FloatArray) -> FloatArray:
    total = np.zeros((X.shape[0], len(features.counts) * gs.size))
    X = X.tocsc() if sparse.issparse(X) else X
    for columns, n in _tiles(features.counts.sum(axis=0)):
        slopes, shifts = _students(features, columns, n, gs)
        tile, means = X[:, columns], features.means[columns]
        tile = np.asarray(tile.toarray() if sparse.issparse(tile) else tile, float)
        log_slopes = np.log(slopes)
        if (is_missing := np.isnan(tile)).any():
            # Put a missing value at the mean, and take its term back out.
            tile = np.where(is_missing, means, tile)
            total -= is_missing @ (log_slopes - n / 2 * np.log1p(shifts**2)).T
        log_terms = np.zeros_like(total)
        inverse_scales = features.inverse_scales[columns]
        add_log_terms(tile, means, inverse_scales, slopes, shifts, log_terms)
        # log density = log slope - n / 2 log(1 + (z slope - shift)^2) + constant
        total += log_slopes.sum(axis=1) - n / 2 * log_terms
    return total.reshape(X.shape[0], -1, gs.size)


def _tiles(n_observed: IntArray) -> Iterator[tuple[slice | IntArray, int]]:
    """Yield a few columns at a time that have one number of observed values, and it."""
    for n in np.unique(n_observed).tolist():
        columns = np.flatnonzero(n_observed == n)
        for part in gen_batches(columns.size, MAX_COLUMNS):
            yield part if columns.size == n_observed.size else columns[part], n
