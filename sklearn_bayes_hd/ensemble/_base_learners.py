"""The base learners of a pool: which a study gets, their prior, and their scores."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import groupby
from operator import attrgetter
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.utils import gen_batches

from .._base import MemberKind, Training
from .._outcomes import Outcome
from .._rows import Knots, has_nan, ranks_of
from .._typing import BoolArray, FloatArray, IntArray, Matrix
from ._ridges import Covariates, Ridge
from ._stacking import Prior
from ._winsorizing import WinsorizingLimits

COVARIATES: dict[str, MemberKind] = {"covariates": Covariates()}
# A "source" is the models that see the same columns in the same form. These are the
# Dirichlet parameters of a source's share, if it sees values and if it sees ranks.
_OF_VALUES, _OF_RANKS = 0.5, 0.25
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
    def is_of_covariates(self) -> bool:
        return isinstance(self.kind, Covariates)

    @property
    def is_linear(self) -> bool:
        """Whether it is fitted to a `Table`."""
        return isinstance(self.kind, Ridge)

    @property
    def samples_all_features(self) -> bool:
        return self.kind.samples and self.block is None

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


class BaseLearners(NamedTuple):
    """Members, with the knots and the limits through which they see the columns."""

    members: list[Member]
    knots: Knots | None = None
    limits: WinsorizingLimits | None = None

    @classmethod
    def for_study(
        cls,
        kinds: dict[str, MemberKind],
        is_covariate: BoolArray,
        blocks: dict[str, IntArray],
    ) -> Self:
        """Return members for the covariates, for all other columns and for each block.

        A block gets the kinds that do not sample, unless there is no other.
        """
        members, features = [], None
        if is_covariate.any():
            covariates = np.flatnonzero(is_covariate)
            features = np.flatnonzero(~is_covariate)
            members = [Member(*named, covariates) for named in COVARIATES.items()]
        if not is_covariate.all():
            members += [Member(*named, features) for named in kinds.items()]
        fast = {name: kind for name, kind in kinds.items() if not kind.samples}
        for block, columns in blocks.items():
            own = columns[~is_covariate[columns]]
            if 0 < len(own) < np.sum(~is_covariate):
                members += [
                    Member(*named, own, block) for named in (fast or kinds).items()
                ]
        return cls(members)

    def by_model(self, of_member: Callable[[Member], Any]) -> NDArray[Any]:
        """Return a property of each model's member."""
        counts = [member.kind.n_models for member in self.members]
        return np.repeat([of_member(member) for member in self.members], counts)

    def masks(self, key: str) -> dict[str, BoolArray]:
        """Tell which models have each "name", or each "block"."""
        names = self.by_model(attrgetter(key))
        return {n: names == n for n in dict.fromkeys(names.tolist()) if n is not None}

    def prior(self, null_quantile: float) -> Prior:
        """Return the prior in which a source is some columns, as values or as ranks.

        A whole source can then lose its share at once. The blocks together are expected
        to weigh as much as the members of all columns do.
        """
        source_of = attrgetter("block", "kind.sees_ranks")
        sources = dict.fromkeys(
            source_of(m) for m in self.members if not m.is_of_covariates
        )
        numbers = {source: number for number, source in enumerate(sources)}
        n_blocks = len(self.masks("block"))
        of_sources = [
            (_OF_RANKS if ranks else _OF_VALUES) / (1 if block is None else n_blocks)
            for block, ranks in sources
        ]
        return Prior(
            self.by_model(attrgetter("kind.concentration")),
            np.array(of_sources),
            self.by_model(lambda member: numbers.get(source_of(member), -1)),
            null_quantile,
        )

    def by_input(self) -> list[Self]:
        """Divide the members into runs that have the same `input`."""

        def form_of(member: Member) -> tuple[str | None, bool, bool, bool]:
            columns = member.block, member.is_of_covariates
            return *columns, member.kind.sees_ranks, member.is_linear

        runs = groupby(self.members, form_of)
        return [self._replace(members=list(run)) for _, run in runs]

    def input(self, X: Matrix) -> Matrix:
        """Return the values or the ranks that the first member sees."""
        member = self.members[0]
        if self.knots is None or not member.kind.sees_ranks:
            return member.read(X)
        own = slice(None) if member.columns is None else member.columns
        lines = self.knots.lines[own]
        return ranks_of(member.read(X), self.knots._replace(lines=lines))

    def fit(self, training: Training) -> Self:
        """Fit members of one input. For linear ones, the rows hold its table."""
        if not self.members[0].is_linear:
            rows = replace(training.rows, X=self.input(training.rows.X))
            training = training._replace(rows=rows)
        fitted = [m._replace(state=m.kind.fit(training)) for m in self.members]
        return self._replace(members=fitted)

    def scores(
        self, X: Matrix, outcome: type[Outcome], null_scores: FloatArray
    ) -> FloatArray:
        """Return what each model adds to the null scores, by model, output and row."""
        scores_of = partial(self._plain_scores, outcome, null_scores)
        batches = gen_batches(X.shape[0], _BATCH_ROWS)
        scores = np.concatenate([scores_of(X[rows]) for rows in batches], axis=2)
        if not has_nan(X):
            return scores
        # Mean imputation favours the larger classes. So a model's score at the means
        # is subtracted, times the share of the model that the missing columns carry.
        blank = scores_of(np.full((1, X.shape[1]), np.nan))
        gaps = _gaps(X)
        missed = [gaps @ member.reliance(X.shape[1]).T for member in self.members]
        return scores - np.hstack(missed).T[:, None] * blank

    def terms(self, row: FloatArray, outcome: type[Outcome]) -> FloatArray:
        """Return what each value adds to `scores`, by model, output and feature."""
        parts = []
        for group in self.by_input():
            seen = group.input(row).astype(float)
            for member in group.members:
                own = member.kind.terms(member.state, seen, outcome)
                parts.append(member.widened(own, row.size))
        return np.concatenate(parts)

    def terms_of_being_known(
        self, n_features: int, outcome: type[Outcome], null_scores: FloatArray
    ) -> FloatArray:
        """Return what `scores` subtracts for each missing value, in the same form."""
        nothing = np.full((1, n_features), np.nan)
        reliance = np.vstack([member.reliance(n_features) for member in self.members])
        return self._plain_scores(outcome, null_scores, nothing) * reliance[:, None]

    def _plain_scores(
        self, outcome: type[Outcome], null_scores: FloatArray, X: Matrix
    ) -> FloatArray:
        parts = []
        for group in self.by_input():
            seen = group.input(X)
            parts += [m.kind.scores(m.state, seen, outcome) for m in group.members]
        by_output = outcome.normalized(np.concatenate(parts).swapaxes(0, 1))
        return by_output.swapaxes(0, 1) - null_scores[:, None]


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
