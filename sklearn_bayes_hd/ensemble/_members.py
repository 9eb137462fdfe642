"""The members of a pool, and their scores side by side."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn.utils import gen_batches

from .._base import MemberKind, Training
from .._outcomes import Outcome
from .._rows import Knots, has_nan, knots_of, ranks_of
from .._typing import FloatArray, IntArray, Matrix
from ._winsorizing import WinsorizingLimits

_BATCH_ROWS = 2048


class Member(NamedTuple):
    """A kind of model on some columns, or on all, with its state once it is fitted.

    `block` names those columns, if they are one.
    """

    name: str
    kind: MemberKind
    columns: IntArray | None = None
    block: str | None = None
    state: Any = None

    @property
    def sees_ranks(self) -> bool:
        return self.name.startswith("rank_")

    def read(self, X: Matrix) -> Matrix:
        """Return this member's columns."""
        return X if self.columns is None else X[:, self.columns]

    def widened(self, values: FloatArray, n_features: int) -> FloatArray:
        """Spread a last axis of this member's columns over all, with 0 for the rest."""
        if self.columns is None:
            return values
        wide = np.zeros((*values.shape[:-1], n_features))
        wide[..., self.columns] = values
        return wide

    def importances(self, n_features: int) -> FloatArray:
        """Return each feature's share of each model, by model and feature."""
        n_columns = n_features if self.columns is None else len(self.columns)
        own = self.kind.importances(self.state, n_columns)
        return self.widened(normalized(own), n_features)

    def reliance(self, n_features: int) -> FloatArray:
        """Return about each feature's share of each model's variance."""
        return normalized(self.importances(n_features) ** 2)


class Team(NamedTuple):
    """Members, with the knots and the limits through which they see the columns."""

    members: list[Member]
    knots: Knots | None = None
    limits: WinsorizingLimits | None = None

    def fit(self, training: Training) -> "Team":
        rows, fitted = training.rows, []
        needs_knots = any(member.sees_ranks for member in self.members)
        knots = knots_of(rows.X) if needs_knots else None
        for members, X in Team(self.members, knots)._views(rows.X):
            own = training._replace(rows=replace(rows, X=X))
            fitted += [m._replace(state=m.kind.fit(own)) for m in members]
            del own, X  # Or two views would be held at once.
        return Team(fitted, knots, WinsorizingLimits.of(rows.X))

    def scores(
        self, X: Matrix, outcome: type[Outcome], null_scores: FloatArray
    ) -> FloatArray:
        """Return what each model adds to the null scores, by model, output and row."""

        scores_of = partial(self._plain_scores, outcome, null_scores)
        batches = gen_batches(X.shape[0], _BATCH_ROWS)
        scores = np.concatenate([scores_of(X[rows]) for rows in batches], axis=2)
        if not has_nan(X):
            return scores
        # A model reads NaN as the column's mean, which speaks for the larger classes.
        # That evidence is withdrawn, as far as the model relies on what is missing.
        blank = scores_of(np.full((1, X.shape[1]), np.nan))
        gaps = _gaps(X)
        missed = [gaps @ member.reliance(X.shape[1]).T for member in self.members]
        return scores - np.hstack(missed).T[:, None] * blank

    def terms(self, row: FloatArray, outcome: type[Outcome]) -> FloatArray:
        """Return what each value adds to `scores`, by model, output and feature."""
        parts = []
        for members, view in self._views(row):
            for member in members:
                own = member.kind.terms(member.state, view.astype(float), outcome)
                parts.append(member.widened(own, row.size))
        return np.concatenate(parts)

    def terms_of_being_known(
        self, n_features: int, outcome: type[Outcome], null_scores: FloatArray
    ) -> FloatArray:
        """Return the evidence that `scores` withdraws for a gap, in the same form."""
        nothing = np.full((1, n_features), np.nan)
        reliance = np.vstack([member.reliance(n_features) for member in self.members])
        return self._plain_scores(outcome, null_scores, nothing) * reliance[:, None]

    def _plain_scores(
        self, outcome: type[Outcome], null_scores: FloatArray, X: Matrix
    ) -> FloatArray:
        parts = [
            member.kind.scores(member.state, view, outcome)
            for members, view in self._views(X)
            for member in members
        ]
        by_output = outcome.normalized(np.concatenate(parts).swapaxes(0, 1))
        return by_output.swapaxes(0, 1) - null_scores[:, None]

    def _views(self, X: Matrix) -> Iterator[tuple[list[Member], Matrix]]:
        """Yield each run of members that see the same, and what they see."""

        def view_of(member: Member) -> tuple[bytes | None, bool]:
            columns = None if member.columns is None else member.columns.tobytes()
            return columns, member.sees_ranks

        for _, run in groupby(self.members, view_of):
            members = list(run)
            yield members, self._seen_by(members[0], X)

    def _seen_by(self, member: Member, X: Matrix) -> Matrix:
        values = member.read(X)
        if self.knots is None or not member.sees_ranks:
            return values
        own = slice(None) if member.columns is None else member.columns
        return ranks_of(values, self.knots._replace(lines=self.knots.lines[own]))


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
