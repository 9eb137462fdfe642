"""The rows of several cohorts, as a fit compares them: each within its own cohort."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from .._outcomes import Numbers, random_intercepts
from .._typing import IntArray, Matrix
from ._centring import centring_of
from ._folds import Split
from ._rows import Rows


def within_cohorts(rows: Rows, blocks: IntArray, *, moves_covariates: bool) -> Rows:
    """Return centred rows. `blocks` is as in a `Centring`.

    A model that has no intercepts of the cohorts needs its covariates centred too.
    """
    outcome, cohorts = rows.outcome, rows.outcome.cohorts
    assert cohorts is not None
    weights = np.ones(len(cohorts)) if rows.weights is None else rows.weights
    shape = outcome.n_cohorts, len(cohorts)
    members = sparse.csr_array((weights, (cohorts, np.arange(len(cohorts)))), shape)
    shares = np.zeros(outcome.n_cohorts)
    if isinstance(outcome, Numbers):
        # Random intercepts leave independent errors once this share of each cohort's
        # means is taken off X and y alike (Fuller and Battese 1973).
        nothing, unit = np.zeros((1, len(cohorts))), outcome.score_unit
        effects = random_intercepts(outcome, nothing, cohorts, len(shares), unit)
        shares = 1 - np.sqrt(effects.variances / effects.between)
        (means,), _ = outcome.intercept_estimates(nothing, cohorts, effects.means, unit)
        moves = shares * (means - np.average(means[cohorts], weights=weights))
        outcome = replace(outcome, y=outcome.y - moves[cohorts])
    X, pooled = rows.by_row, rows.standardization
    centring, flat = centring_of(X, members, pooled, blocks, shares)
    if not moves_covariates:
        centring, flat = centring.of_features(), flat[blocks[flat] >= 0]
    X = centring.apply(X, cohorts)
    if len(flat):  # Rounding error would still tell the cohorts apart.
        X = _with_constants(X, flat, pooled.means[flat])
    return replace(rows, X=X, outcome=outcome, uncentred=rows, centring=centring)


def split_rows(rows: Rows, split: Split) -> tuple[Rows, Matrix]:
    """Return a split's training rows, and its held-out X.

    Cohorts are centred by the training rows alone. A held-out row that had a part in
    its cohort's means would leave a trace in the other rows, which a ridge finds.
    """
    train, test = split
    if rows.uncentred is None or rows.centring is None:
        return rows.take(train), rows.by_row[test]
    raw = replace(rows.uncentred, groups=rows.groups)
    training = within_cohorts(
        raw.take(train), rows.centring.blocks, moves_covariates=True
    )
    assert training.centring is not None
    centring = training.centring.of_features()
    return training, centring.apply(
        raw.by_row[test], np.asarray(raw.outcome.cohorts)[test]
    )


def _with_constants(X: Matrix, columns: IntArray, values: Matrix) -> Matrix:
    if not sparse.issparse(X):
        X[:, columns] = values
        return X
    X.data[np.isin(X.indices, columns)] = 0
    places = np.zeros(len(columns), dtype=int), columns
    row = sparse.csr_array((values, places), (1, X.shape[1]), X.dtype)
    return X + row[np.zeros(X.shape[0], dtype=int)]
