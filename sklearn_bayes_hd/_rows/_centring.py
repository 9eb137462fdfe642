"""Moving each cohort's columns to common means and a common spread.

A cohort's mean of a column is moved by its best linear unbiased prediction, so cohorts
that differ only by chance stay where they are. No outcome takes part.
"""

from typing import NamedTuple, Self

import numpy as np
from scipy import sparse
from scipy.special import chdtri

from .._memory import BATCH_VALUES, batches
from .._typing import FloatArray, IntArray, Matrix
from ._standardization import Standardization

COVARIATE = -1
# An assay is rescaled only if it has this many columns. With fewer, a change of units
# cannot be told from a cohort whose patients really vary more.
_LEAST_SCALED_COLUMNS = 20
# Between cohorts that are measured in the same units, the log spread has about this sd.
_USUAL_LOG_SPREAD = 0.1
# Below this share of a column's variance, what is left within cohorts is rounding.
_ROUNDING = 1e-20


class Centring(NamedTuple):
    """In each cohort, x becomes factor * x - offset.

    `blocks` has each column's assay, or `COVARIATE`. `factors` go by cohort and assay,
    and end with a 1 for the covariates. `offsets` go by cohort and entry of `columns`.
    """

    blocks: IntArray
    factors: FloatArray
    columns: IntArray
    offsets: FloatArray

    def apply(self, X: Matrix, cohorts: IntArray) -> Matrix:
        """Return a moved copy of dense or CSR rows."""
        if sparse.issparse(X):
            X = X.tocsr(copy=True)
            X.data *= self.factors[
                cohorts.repeat(np.diff(X.indptr)), self.blocks[X.indices]
            ]
            offsets = sparse.csr_array(self.offsets)[cohorts]
            parts = offsets.data, self.columns[offsets.indices], offsets.indptr
            return X - sparse.csr_array(parts, X.shape, X.dtype)
        moved = np.array(X, order="C")
        columns = slice(None) if len(self.columns) == X.shape[1] else self.columns
        for rows in batches(*X.shape, is_cached=True):
            part = X[rows] * self.factors[cohorts[rows]][:, self.blocks]
            part[:, columns] -= self.offsets[cohorts[rows]]
            moved[rows] = part
        return moved

    def of_features(self) -> Self:
        """Return the centring that leaves the covariates as they are."""
        is_feature = self.blocks[self.columns] != COVARIATE
        return self._replace(offsets=self.offsets * is_feature)

    def of_cohort(self, cohort: int) -> Self:
        return self._replace(
            factors=self.factors[[cohort]], offsets=self.offsets[[cohort]]
        )

    def by_column(self) -> tuple[FloatArray, FloatArray]:
        """Return the first cohort's factor and offset for every column."""
        offsets = np.zeros(len(self.blocks))
        offsets[self.columns] = self.offsets[0]
        return self.factors[0, self.blocks], offsets


class _Moments(NamedTuple):
    """By cohort and column, in standard scores: known values, mean, sum of squares."""

    counts: FloatArray
    means: FloatArray
    squares: FloatArray


def centring_of(
    X: Matrix,
    members: sparse.csr_array,
    pooled: Standardization,
    blocks: IntArray,
    least_shares: FloatArray | float = 0.0,
) -> tuple[Centring, IntArray]:
    """Return the cohorts' centring, and the columns that vary only between cohorts.

    `members` has each row's weight, by cohort and row. Beyond what its columns call
    for, each cohort's means are moved by `least_shares` of what is left.
    """
    columns = _movable_columns(X, members, pooled)
    counts, means, squares = _moments(X, members, pooled, columns)
    within = _pooled_variances(counts, squares)
    is_flat, within = within < _ROUNDING, within.clip(_ROUNDING)
    sizes = members.sum(axis=1)
    freedom = max(int(np.count_nonzero(sizes)) - 1, 1)
    # Analysis of variance: E F = 1 + usual size * variance between / variance within
    f_ratios = np.sum(counts * means**2, axis=0) / freedom / within
    usual_size = max(sizes.sum() - sizes @ sizes / sizes.sum(), 1) / freedom
    ratios = _excess(f_ratios, freedom, blocks[columns]) / usual_size
    shares = 1 - (1 - np.reshape(least_shares, (-1, 1))) / (1 + counts * ratios)
    log_spreads = _log_spreads(
        counts, squares, np.where(is_flat, 0, within), blocks, columns
    )
    # The median cohort keeps its units.
    log_spreads -= np.quantile(
        log_spreads, 0.5, 0, weights=sizes, method="inverted_cdf"
    )
    centring = _centring(shares * means, log_spreads, sizes, pooled, blocks, columns)
    return centring, columns[is_flat & pooled.varies[columns]]


def centring_towards(
    X: Matrix, training: Standardization, blocks: IntArray
) -> Centring:
    """Return the centring of one new cohort, towards centred training rows."""
    members, sizes = sparse.csr_array(np.ones((1, X.shape[0]))), np.array([X.shape[0]])
    columns = _movable_columns(X, members, training)
    counts, means, squares = _moments(X, members, training, columns)
    known = training.known[columns].clip(1)
    # Both sides are weighed by their pooled variance. By the training rows' alone, a
    # rare large value would look like other units.
    both = np.vstack([counts, known]), np.vstack([squares, known - 1])
    within = training.varies[columns] * _pooled_variances(*both)
    own, usual = _log_spreads(*both, within, blocks, columns)
    log_spreads = (own - usual)[None]
    scales = _factors(log_spreads, sizes)[:, blocks[columns]]
    variances = np.maximum(scales**2 * squares / (counts - 1).clip(1), 1)
    f_ratios = (scales * means) ** 2 / (variances / counts.clip(1) + 1 / known)
    shares = 1 - 1 / (1 + _excess(f_ratios[0], 1, blocks[columns]))
    return _centring(shares * means, log_spreads, sizes, training, blocks, columns)


def _pooled_variances(counts: FloatArray, squares: FloatArray) -> FloatArray:
    return squares.sum(axis=0) / (counts - 1).clip(0).sum(axis=0).clip(1)


def _movable_columns(X: Matrix, members: Matrix, pooled: Standardization) -> IntArray:
    """Return all columns, or of sparse data the few whose cohorts differ most."""
    if not sparse.issparse(X):
        return np.arange(X.shape[1])
    sums, sizes = members @ X, members.sum(axis=1)
    sums.data = np.nan_to_num(sums.data)
    # sum(size (cohort's mean - mean)^2)
    between = 1 / sizes.clip(1e-9) @ sums.power(2)
    between += pooled.means * (sizes.sum() * pooled.means - 2 * sums.sum(axis=0))
    n_rows = max(X.shape[0], int(pooled.known.max()))
    n_movable = max(X.nnz, BATCH_VALUES) // n_rows
    return np.sort(np.argsort(-between / pooled.sds**2, kind="stable")[:n_movable])


def _moments(
    X: Matrix, members: sparse.csr_array, pooled: Standardization, columns: IntArray
) -> _Moments:
    moments = _Moments(*np.empty((3, members.shape[0], len(columns))))
    X, cohorts = X.tocsc() if sparse.issparse(X) else X, members.argmax(axis=0)
    for some in batches(len(columns), X.shape[0], is_cached=True):
        values = X[:, columns[some]].toarray() if sparse.issparse(X) else X[:, some]
        is_known, scores = values == values, pooled.apply(values, columns[some])
        moments.counts[:, some] = counts = members @ is_known
        moments.means[:, some] = means = members @ scores / counts.clip(1e-9)
        moments.squares[:, some] = members @ (is_known * (scores - means[cohorts]) ** 2)
    return moments


def _excess(f_ratios: FloatArray, freedom: int, blocks: IntArray) -> FloatArray:
    """Return each column's F - 1, without the part that chance could explain.

    That is the larger of two estimates: one from the median F of the column's assay,
    and the amount by which its own F exceeds the 1% critical value.
    """
    excess = f_ratios - chdtri(freedom, 0.01) / freedom
    for block in np.unique(blocks):
        is_own = (blocks == block) & (f_ratios > 0)
        if block != COVARIATE and is_own.any():
            usual = np.median(f_ratios[is_own]) / (chdtri(freedom, 0.5) / freedom)
            excess[is_own] = np.maximum(excess[is_own], usual - 1)
    return excess.clip(0)


def _log_spreads(
    counts: FloatArray,
    squares: FloatArray,
    within: FloatArray,
    blocks: IntArray,
    columns: IntArray,
) -> FloatArray:
    """Return the log of each cohort's sd over the usual one, by cohort and assay."""
    log_spreads = np.zeros((len(counts), blocks.max() + 2))
    for block in range(blocks.max() + 1):
        is_own = (blocks[columns] == block) & (within > 0)
        if is_own.sum() >= _LEAST_SCALED_COLUMNS:
            sums = squares[:, is_own] @ (1 / within[is_own])
            freedom = (counts[:, is_own] - 1).clip(0).sum(axis=1)
            is_told = sums > 0
            log_spreads[is_told, block] = np.log(sums[is_told] / freedom[is_told]) / 2
    return log_spreads


def _factors(log_spreads: FloatArray, sizes: FloatArray) -> FloatArray:
    """Undo a spread as far as it exceeds two standard errors (James and Stein)."""
    # Correlated columns tell a spread about as well as four independent ones do.
    errors = _USUAL_LOG_SPREAD**2 + 1 / (8 * (sizes[:, None] - 1).clip(1e-9))
    shares = 1 - 4 * errors / np.maximum(log_spreads**2, 4 * errors)
    return np.exp(-shares * log_spreads)


def _centring(
    moves: FloatArray,
    log_spreads: FloatArray,
    sizes: FloatArray,
    pooled: Standardization,
    blocks: IntArray,
    columns: IntArray,
) -> Centring:
    factors, means = _factors(log_spreads, sizes), pooled.means[columns]
    scales = factors[:, blocks[columns]]
    # x' = mean + factor (x - mean - move)
    offsets = (scales - 1) * means + scales * moves * pooled.sds[columns]
    return Centring(blocks, factors, columns, offsets)
