"""The likelihood of new rows in the Gaussian model, given the class and g."""

import math
import sys
from typing import NamedTuple

import numpy as np
from numpy.polynomial.chebyshev import chebpts1, chebvander
from scipy import sparse

from ..._typing import FloatArray, IntArray, Matrix
from ._model import residual_share
from ._student import MAX_COLUMNS, add_log_terms

_INTERPOLATION_ERROR = 1e-9  # in a log-likelihood


class Features(NamedTuple):
    """The kept features in training. Effects are by class, in scaled units."""

    class_count: IntArray
    means: FloatArray
    inverse_scales: FloatArray
    effects: FloatArray
    between: FloatArray


def log_likelihood(X: Matrix, features: Features, gs: FloatArray) -> FloatArray:
    """Return the log-likelihood by row, class and g, up to a constant for each row.

    It is so smooth in 1 / (1 + g) that a few Chebyshev points usually give all the
    others. `gs` must increase.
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
    between, class_count = features.between, features.class_count
    if radius == 0 or not between.any():
        return sys.maxsize
    # Whatever the row, no term has a singularity within this of the interval.
    strongest = between.max(keepdims=True)
    nearest_zero = (residual_share(strongest, largest_g) / strongest).item()
    margin = min(nearest_zero, class_count.min()) / 4
    size = float(class_count.sum()) * between.size
    return math.ceil(
        math.log(size / _INTERPOLATION_ERROR) / math.asinh(margin / radius)
    )


def _log_likelihood_at(X: Matrix, features: Features, gs: FloatArray) -> FloatArray:
    (n_rows, k), n = X.shape, features.class_count.sum()
    g = gs[:, None]
    shrinkage = g / (1 + g)
    # Arrays here are by class, g and feature. A feature is Student's t with n - 1
    # degrees of freedom and squared scale residual * widening / (n - 1).
    widening = 1 + shrinkage / features.class_count[:, None, None] + (1 - shrinkage) / n
    constant = -k / 2 * np.log(widening[:, :, 0])
    log_terms = np.zeros((n_rows, constant.size))

    X = X.tocsc() if sparse.issparse(X) else X
    for start in range(0, k, MAX_COLUMNS):
        columns = slice(start, start + MAX_COLUMNS)
        residual = residual_share(features.between[columns], g)
        constant -= np.log(residual).sum(axis=1) / 2
        slopes = 1 / np.sqrt(residual * widening)
        shifts = slopes * shrinkage * features.effects[:, None, columns]
        tile = X[:, columns]
        add_log_terms(
            np.asarray(tile.toarray() if sparse.issparse(tile) else tile, float),
            features.means[columns],
            features.inverse_scales[columns],
            np.ascontiguousarray(slopes.reshape(constant.size, -1)),
            np.ascontiguousarray(shifts.reshape(constant.size, -1)),
            log_terms,
        )
    return constant - n / 2 * log_terms.reshape(n_rows, *constant.shape)
