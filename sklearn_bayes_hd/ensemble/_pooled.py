"""A pool of members, for any outcome."""

from collections.abc import Iterator
from typing import Any, ClassVar, NamedTuple

import numpy as np
from scipy import sparse
from sklearn.utils import Tags, gen_batches

from .._base import BaseModel, MemberKind, check_stored_floats, check_stored_indices
from .._input import as_generator, check_run_parameters
from .._numerics import single_threaded_blas
from .._rows import Rows
from .._tasks import progress_of
from .._typing import FloatArray, IntArray, Matrix, Seed
from ._folds import Split, check_cv_parameter, inner_splits
from ._members import Member, member_scores, model_importances, normalized
from ._pool import (
    HeldOut,
    draw_weights,
    leave_one_out_means,
    loss_of_mixture,
    mean_loss,
    pooled_scores,
    row_batches,
)
from ._prevalidation import prevalidate

_SPEED_ADVICE = 'To shorten it, raise n_jobs or set members="fast".'
_PREDICTED_ROWS = 2048


class PooledModel(BaseModel):
    """A subclass names its `_outcome` and `_kinds`, and has the parameters below."""

    _kinds: ClassVar[dict[str, MemberKind]]

    cv: Any
    n_jobs: int | None
    random_state: Seed
    verbose: int

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.allow_nan = True
        return tags

    def _check_params(self) -> None:
        check_cv_parameter(self.cv)
        check_run_parameters(self)

    def _choose_members(self, rows: Rows) -> list[Member]:
        """Return the members to fit, each under the name of its kind."""
        return [Member(name, kind) for name, kind in self._kinds.items()]

    def _splits(self, rows: Rows, rng: np.random.Generator) -> list[Split]:
        return inner_splits(self.cv, rows, rng)

    def _fit(self, rows: Rows, rng: np.random.Generator | None = None) -> None:
        rng = rng or as_generator(self.random_state)
        members, splits = self._choose_members(rows), self._splits(rows, rng)
        with progress_of(self, _SPEED_ADVICE) as progress:
            members, scores = prevalidate(
                rows, members, splits, rng, n_jobs=self.n_jobs, progress=progress
            )
        self._members_ = [
            {"name": name, "columns": columns, "state": state}
            for name, _, columns, state in members
        ]
        self._null_scores_ = rows.outcome.null_scores()
        cases = np.concatenate([test for _, test in splits])
        # A row that is held out several times still counts once.
        counts = 1 / np.bincount(cases)[cases]
        held_out = HeldOut(scores, rows.outcome.take(cases), counts, self._null_scores_)
        concentrations = [m.kind.concentration for m in members]
        with single_threaded_blas():
            priors = np.take(concentrations, self._owners())
            self._weights_ = draw_weights(held_out, priors, rng)
            self._describe_held_out(held_out, cases, len(rows.y))
            shares = normalized(self._weights_).mean(axis=0)
            pooled = shares @ model_importances(members, self.n_features_in_)
        self.feature_importances_ = normalized(pooled)
        self.member_weights_ = {
            name: float(draws.mean()) for name, draws in self._share_draws().items()
        }

    def _members(self) -> list[Member]:
        return [Member(kind=self._kinds[m["name"]], **m) for m in self._members_]

    def _owners(self) -> IntArray:
        """Return the position of the member that each model belongs to."""
        counts = [len(m.importances(self.n_features_in_)) for m in self._members()]
        return np.repeat(np.arange(len(counts)), counts)

    def _masks(self) -> dict[str, Any]:
        """Tell for each member's name which models go by it."""
        names = np.take([member["name"] for member in self._members_], self._owners())
        return {name: names == name for name in names.tolist()}

    def _share_draws(self) -> dict[str, FloatArray]:
        shares = normalized(self._weights_)
        return {name: shares @ mask for name, mask in self._masks().items()}

    def _describe_held_out(
        self, held_out: HeldOut, cases: IntArray, n_rows: int
    ) -> None:
        means = leave_one_out_means(self._weights_, held_out)
        self._cv_means_ = np.full((n_rows, len(means)), np.nan)
        self._cv_means_[cases] = 0
        np.add.at(self._cv_means_, cases, (means * held_out.counts).T)

        null = self._outcome.means(self._null_scores_[:, None] + 0 * means)
        self._log_losses_ = {
            "pool": mean_loss(means, held_out),
            "frequencies": mean_loss(null, held_out),
        }
        for name, mask in self._masks().items():
            own = normalized(self._weights_.mean(axis=0) * mask)
            self._log_losses_[name] = loss_of_mixture(own, held_out)

    def _held_out_means(self) -> FloatArray:
        return self._cv_means_.T

    def _score_draws(self, X: Matrix) -> Iterator[tuple[slice, FloatArray]]:
        """Yield so few rows that they fit in cache, and their `pooled_scores`."""
        X = X.tocsr() if sparse.issparse(X) else X
        members, null = self._members(), self._null_scores_
        for rows in gen_batches(X.shape[0], _PREDICTED_ROWS):
            scores = member_scores(members, X[rows], self._outcome, null)
            for part in row_batches(scores.shape[2], len(self._weights_) * len(null)):
                own = slice(rows.start + part.start, rows.start + part.stop)
                yield own, pooled_scores(self._weights_, scores[:, :, part], null)

    def _mean_scores(self, X: Matrix, shift: FloatArray | float = 0.0) -> FloatArray:
        """Return the scores of checked rows by output and row, with each draw moved."""
        shift = np.reshape(shift, (-1, 1, 1))
        with single_threaded_blas():
            parts = [self._outcome.average(s + shift) for _, s in self._score_draws(X)]
        return np.hstack(parts)

    def _check_stored(self) -> None:
        super()._check_stored()
        check_stored_floats(self._null_scores_, "the null scores", (None,))
        for stored, member in zip(self._members_, self._members(), strict=True):
            n_columns, n_outputs = self.n_features_in_, len(self._null_scores_)
            if member.columns is not None:
                check_stored_indices(member.columns, "a member", below=n_columns)
                n_columns = len(member.columns)
            stored["state"] = member.kind.load(member.state, n_columns, n_outputs)
        check_stored_floats(self._weights_, "the pool", (None, len(self._owners())))


class PoolReport(NamedTuple):
    """By member: draws of its share, and its held-out loss alone.

    The losses also have an entry for the "pool", and one for the "frequencies".
    """

    share_draws: dict[str, FloatArray]
    losses: dict[str, float]


def report_of(model: PooledModel) -> PoolReport:
    """Return how the members of a fitted pool did."""
    return PoolReport(model._share_draws(), dict(model._log_losses_))
