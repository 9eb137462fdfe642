"""Marginal statistics of each column, from which the ridges take their priors."""

import numpy as np

from .._rows import Rows
from .._typing import FloatArray, IntArray
from ._linear_operators import ScaledColumns, scaled_columns

# A column that separates the classes perfectly must not take all the prior variance.
_LEAST_UNEXPLAINED_SHARE = 1e-3
_LEAST_SD = 1e-300


def varying_columns(rows: Rows) -> tuple[IntArray, FloatArray, FloatArray]:
    """Return the columns that vary, their means, and their sds with means for NaN."""
    means, sds, varies, known = rows.standardization
    columns = np.flatnonzero(varies & (sds > _LEAST_SD))
    return columns, means[columns], (sds * np.sqrt(known / len(rows.y)))[columns]


def _standardized(rows: Rows) -> ScaledColumns:
    columns, means, sds = varying_columns(rows)
    return scaled_columns(rows.by_row, columns, means, 1 / sds, allows_single=True)


def evenness(rows: Rows) -> FloatArray:
    """Return mean absolute deviation over sd: near 0 if few rows make the spread."""
    return _standardized(rows).absolute_sums() / len(rows.y)


def squared_t(rows: Rows) -> FloatArray:
    """Return the squared t statistics, by output and column.

    With classes, each is compared with all others, against the variance within them.
    """
    targets, n_rows = rows.outcome.targets, len(rows.y)
    residuals = targets - targets.mean(axis=1, keepdims=True)
    gram, products = residuals @ residuals.T, _standardized(rows).correlate(residuals)
    explained = np.sum(products * (np.linalg.pinv(gram, 1e-10) @ products), axis=0)
    unexplained = np.maximum(1 - explained / n_rows, _LEAST_UNEXPLAINED_SHARE)
    return products**2 / np.maximum(gram.diagonal(), 1e-300)[:, None] / unexplained
