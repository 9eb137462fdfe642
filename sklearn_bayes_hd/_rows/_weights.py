"""Weights that discount the correlated rows of a group by their design effect."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from .._memory import batches
from .._typing import BoolArray, FloatArray, IntArray
from ._rows import Rows

_MOST_COLUMNS = 2000
_MOST_LUCK = 0.5


def independent(rows: Rows, is_covariate: BoolArray) -> Rows:
    """Return the rows with their groups turned into weights.

    What the covariates explain of the outcome does not make rows alike.
    """
    if rows.groups is None:
        return rows
    effects = design_effects(rows, rows.groups, is_covariate)
    if np.all(effects == 1):
        return replace(rows, groups=None)
    given = 1 if rows.weights is None else rows.weights
    return replace(rows, weights=given / effects, groups=None)


def design_effects(
    rows: Rows,
    groups: NDArray[Any],
    is_covariate: BoolArray,
    *,
    on_average: bool = False,
) -> FloatArray:
    """Return how many rows of each row's group are worth one independent row.

    That is for the columns that vary least within groups, or else `on_average`.
    """
    _, group, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    if sizes.max() == 1:
        return np.ones(len(group))
    correlation = _of_outcome(rows, is_covariate, group)
    correlation *= correlation and _of_columns(rows, is_covariate, group, on_average)
    counts = 1.0 * sizes
    if rows.weights is not None:
        # The effective group size, m = (sum w)^2 / sum w^2, ignores rows of weight 0.
        shares = rows.weights / np.bincount(group, rows.weights)[group]
        counts = 1 / np.bincount(group, shares**2)
    # Kish's design effect, 1 + (m - 1) rho
    return 1 + (counts[group] - 1) * correlation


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


def _of_columns(
    rows: Rows, is_covariate: BoolArray, group: IntArray, on_average: bool
) -> float:
    """Return the columns' correlation within groups: the mean, or else the largest.

    False findings come from the columns with the largest, however few they are.
    """
    moments = rows.standardization
    varying = np.flatnonzero(moments.varies)
    if len(varying) == 0:
        return 0.0
    columns = varying[:: 1 + len(varying) // _MOST_COLUMNS]
    columns = np.union1d(columns, np.flatnonzero(is_covariate & moments.varies))
    each = [
        _within_groups(moments.apply(rows.X[:, columns[some]], columns[some]), group)
        for some in batches(len(columns), len(group))
    ]
    if on_average:
        return float(np.clip(np.concatenate(each).mean(), 0, 1))
    # By chance, the largest of p correlations is near sqrt(2 log p / pairs).
    sizes = np.bincount(group)
    luck = min(np.sqrt(4 * np.log(len(columns)) / (sizes @ (sizes - 1))), _MOST_LUCK)
    return float(np.clip((np.concatenate(each).max() - luck) / (1 - luck), 0, 1))


def _within_groups(values: FloatArray, group: IntArray) -> FloatArray:
    """Return each column's correlation over all pairs of rows that share a group."""
    centred = values - values.mean(axis=0)
    sizes = np.bincount(group)
    is_paired = sizes[group] > 1
    paired = centred[is_paired]
    _, own = np.unique(group[is_paired], return_inverse=True)
    members = sparse.csr_array((np.ones(len(own)), (own, np.arange(len(own)))))
    # The sum over a group's pairs of z_i z_j is (sum z)^2 - sum z^2.
    products = ((members @ paired) ** 2).sum(axis=0) - (paired**2).sum(axis=0)
    variances = np.einsum("ij,ij->j", centred, centred) / len(group)
    return products / (sizes @ (sizes - 1)) / variances.clip(np.finfo(float).tiny)
