"""Weights under which the rows of a group count for what they add to each other."""

from dataclasses import replace

import numpy as np
from scipy import sparse
from sklearn.utils import gen_batches

from .._typing import BoolArray, FloatArray, IntArray
from ._rows import Rows

_MOST_COLUMNS = 2000
_BATCH_VALUES = 2**20
# False findings come from the columns that vary least within groups.
_COLUMN_QUANTILE = 0.9


def independent(rows: Rows, is_covariate: BoolArray) -> Rows:
    """Return the rows with their groups turned into weights.

    What the covariates explain of the outcome does not make rows alike.
    """
    if rows.groups is None:
        return rows
    _, group, sizes = np.unique(rows.groups, return_inverse=True, return_counts=True)
    if sizes.max() == 1:
        return replace(rows, groups=None)
    correlation = _of_outcome(rows, is_covariate, group) * _of_columns(rows, group)
    if correlation == 0:
        return replace(rows, groups=None)
    # 1 / (1 + (m - 1) rho), the inverse of Kish's design effect
    weights = 1 / (1 + (sizes[group] - 1) * correlation)
    given = 1 if rows.weights is None else rows.weights
    return replace(rows, weights=given * weights, groups=None)


def _of_outcome(rows: Rows, is_covariate: BoolArray, group: IntArray) -> float:
    targets = rows.outcome.targets.T
    targets = targets[:, np.ptp(targets, axis=0) > 0]
    if targets.size == 0:
        return 0.0
    left = targets / np.ptp(targets, axis=0)
    left = left - left.mean(axis=0)
    columns = np.flatnonzero(is_covariate)
    if 0 < len(columns) <= len(group) / 2:
        covariates = rows.standardization.apply(rows.X[:, columns], columns)
        left -= covariates @ np.linalg.lstsq(covariates, left, rcond=None)[0]
    return float(np.clip(_within_groups(left, group).mean(), 0, 1))


def _of_columns(rows: Rows, group: IntArray) -> float:
    moments = rows.standardization
    varying = np.flatnonzero(moments.varies)
    if len(varying) == 0:
        return 0.0
    columns = varying[:: 1 + len(varying) // _MOST_COLUMNS]
    each = [
        _within_groups(moments.apply(rows.X[:, columns[some]], columns[some]), group)
        for some in gen_batches(len(columns), 1 + _BATCH_VALUES // len(group))
    ]
    return float(np.clip(np.quantile(np.concatenate(each), _COLUMN_QUANTILE), 0, 1))


def _within_groups(values: FloatArray, group: IntArray) -> FloatArray:
    """Return each column's correlation over all pairs of rows that share a group."""
    centred = values - values.mean(axis=0)
    members = sparse.csr_array((np.ones(len(group)), (group, np.arange(len(group)))))
    sizes = np.bincount(group)
    # The sum over a group's pairs of z_i z_j is (sum z)^2 - sum z^2.
    products = ((members @ centred) ** 2).sum(axis=0) - (centred**2).sum(axis=0)
    return (
        products
        / (sizes @ (sizes - 1))
        / centred.var(axis=0).clip(np.finfo(float).tiny)
    )
