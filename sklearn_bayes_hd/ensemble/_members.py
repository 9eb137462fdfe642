"""The members of a pool, and their scores side by side."""

from typing import Any, NamedTuple, Self

import numpy as np
from scipy import sparse
from sklearn.utils import gen_batches

from .._base import MemberKind, Training
from .._outcomes import Outcome
from .._rows import has_nan
from .._typing import FloatArray, IntArray, Matrix

_BATCH_ROWS = 2048


class Member(NamedTuple):
    """A kind of model on some columns, or on all, with its state once it is fitted."""

    name: str
    kind: MemberKind
    columns: IntArray | None = None
    state: Any = None

    def fit(self, training: Training) -> Self:
        if self.columns is not None:
            training = training._replace(rows=training.rows.of_columns(self.columns))
        return self._replace(state=self.kind.fit(training))

    def read(self, X: Matrix) -> Matrix:
        """Return this member's columns."""
        return X if self.columns is None else X[:, self.columns]

    def importances(self, n_features: int) -> FloatArray:
        """Return each feature's share of each model, by model and feature."""
        columns = np.arange(n_features) if self.columns is None else self.columns
        own = self.kind.importances(self.state, len(columns))
        shares = np.zeros((len(own), n_features))
        shares[:, columns] = normalized(own)
        return shares


def member_scores(
    members: list[Member], X: Matrix, outcome: type[Outcome], null_scores: FloatArray
) -> FloatArray:
    """Return what each model adds to the null scores, by model, output and row."""

    def scores_of(X: Matrix) -> FloatArray:
        parts = [m.kind.scores(m.state, m.read(X), outcome) for m in members]
        by_output = outcome.normalized(np.concatenate(parts).swapaxes(0, 1))
        return by_output.swapaxes(0, 1) - null_scores[:, None]

    batches = gen_batches(X.shape[0], _BATCH_ROWS)
    scores = np.concatenate([scores_of(X[rows]) for rows in batches], axis=2)
    if not has_nan(X):
        return scores
    # A model reads NaN as the column's mean, which speaks for the larger classes. That
    # evidence is withdrawn, as far as the model relies on what is missing.
    blank = scores_of(np.full((1, X.shape[1]), np.nan))
    reliance = normalized(model_importances(members, X.shape[1]) ** 2)
    return scores - (_gaps(X) @ reliance.T).T[:, None] * blank


def model_importances(members: list[Member], n_features: int) -> FloatArray:
    """Return each feature's share of each model, by model and feature."""
    return np.concatenate([member.importances(n_features) for member in members])


def normalized(sizes: FloatArray) -> FloatArray:
    """Return shares of the sum along the last axis, or zeros if that is 0."""
    totals = sizes.sum(axis=-1, keepdims=True)
    return sizes / np.where(totals > 0, totals, 1)


def _gaps(X: Matrix) -> Matrix:
    """Return where dense or CSR data are NaN."""
    is_missing = np.isnan(X.data if sparse.issparse(X) else X)
    if sparse.issparse(X):
        return sparse.csr_array((is_missing, X.indices, X.indptr), X.shape)
    return sparse.csr_array(is_missing)
