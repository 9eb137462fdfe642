"""The base class of the estimators that stack base learners, for any outcome."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from operator import attrgetter
from typing import Any, ClassVar, NamedTuple, cast

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.utils import Tags, gen_batches

from .._base import MemberKind, Terms, check_stored_indices, check_stored_shapes
from .._input import (
    as_generator,
    check_blocks,
    check_run_parameters,
    chosen_blocks,
    coding_of,
    covariate_mask,
    design_names,
)
from .._mcmc import checksum
from .._memory import batches
from .._numerics import ignore_underflow, single_threaded_blas
from .._outcomes import along_path
from .._rows import (
    N_KNOTS,
    Knots,
    Rows,
    Split,
    check_cv_parameter,
    design_effects,
    inner_splits,
    relatives_of,
)
from .._tasks import check_size, progress_of
from .._typing import FloatArray, IntArray, Matrix, Seed
from ..voting_gibbs import SparseMember
from ._base_learners import COVARIATES, BaseLearners, Member, normalized
from ._ensemble_model import EnsembleModel
from ._intervals import detection_limit, error_variance
from ._prevalidation import fit_in_folds
from ._stacking import (
    HeldOut,
    draw_weights,
    explained_parts,
    held_out_means,
    in_own_cohorts,
    losses_of_mixtures,
    mean_loss,
    pooled_scores,
    tempering_for,
    with_cohort_intercepts,
)
from ._winsorizing import WinsorizingLimits

_SPEED_ADVICE = 'To shorten it, raise n_jobs or set members="fast".'
_PREDICTED_ROWS, _CHECKED_ROWS = 2048, 16
# A sample of the training rows is enough to measure their influence.
_COMPARED_ROWS, _COMPARED_VALUES = (200, 6000), 2**25
# Noise often explains this much, on the scale of a chi-squared statistic.
_CHANCE_SQUARES = 10.0
# With fewer training rows, far values get no warning: ordinary ones can lie well
# outside so small a sample's range.
_LEAST_ROWS = 10


class StackedModel(EnsembleModel):
    """A subclass names its `_outcome` and `_kinds`."""

    _kinds: ClassVar[dict[str, MemberKind]]
    # The prior variance of the true scores. It sets the width of the limits where the
    # data cannot tell how much signal there is.
    _prior_variance: ClassVar[float] = 1.0
    _may_scale_rows = True

    def __init__(
        self,
        members: str | list[str] = "all",
        *,
        always_include: ArrayLike | None = None,
        blocks: dict[str, Any] | None = None,
        cv: Any = 5,
        n_jobs: int | None = None,
        random_state: Seed = None,
        verbose: int = 0,
    ) -> None:
        self.members = members
        self.always_include = always_include
        self.blocks = blocks
        self.cv = cv
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.allow_nan = True
        return tags

    def _check_params(self) -> None:
        self._member_names()
        check_blocks(self.blocks)
        check_cv_parameter(self.cv)
        check_run_parameters(self)

    def _member_names(self) -> list[str]:
        """Return the chosen members, in an order that does not depend on the user's."""
        if isinstance(self.members, str) and self.members in ("all", "fast"):
            is_all = self.members == "all"
            return [n for n, kind in self._kinds.items() if is_all or not kind.samples]
        is_list = isinstance(self.members, list | tuple | set | np.ndarray)
        given = list(map(str, self.members)) if is_list else []
        names = [name for name in self._kinds if name in given]
        if not names or len(names) < len(given):
            raise ValueError(
                "members must be 'all', 'fast' or a list of distinct names from "
                f"{list(self._kinds)}; got {self.members!r}."
            )
        return names

    def _check_splits(self, splits: list[Split], rows: Rows) -> None:
        if not splits:
            raise ValueError("cv holds out no row, so the members cannot be tested.")

    def _set_held_out(self, pool: FloatArray, covariates: FloatArray | None) -> None:
        """Publish the held-out means, which go by given row and output."""

    def _fit(self, rows: Rows) -> None:
        rng = as_generator(self.random_state)
        is_covariate = covariate_mask(self)
        blocks = chosen_blocks(self, is_covariate)
        check_size(
            len(blocks), "blocks", slow=20, most=100, advice="Give one for each assay."
        )
        kinds = {name: self._kinds[name] for name in self._member_names()}
        learners = BaseLearners.for_study(kinds, is_covariate, blocks)
        relatives = relatives_of(rows)
        splits = inner_splits(self.cv, rows, relatives, rng)
        self._check_splits(splits, rows)
        # Drawn now, so that the pool's draws do not depend on the number of splits.
        pool_rng = np.random.default_rng(rng.integers(2**63))
        are_related = relatives.max() + 1 < len(relatives)
        study = replace(rows, groups=relatives if are_related else None)
        with progress_of(self, _SPEED_ADVICE) as progress:
            learners, scores = fit_in_folds(
                study, learners, splits, rng, n_jobs=self.n_jobs, progress=progress
            )
        self._members_ = [
            {key: value for key, value in member._asdict().items() if key != "kind"}
            for member in learners.members
        ]
        self._knots_ = learners.knots and learners.knots._asdict()
        self._winsorizing_ = learners.limits and learners.limits._asdict()
        self._null_scores_ = rows.outcome.null_scores()
        self._training_checksum_: str | None = _checksum_of(rows)
        cases = np.concatenate([test for _, test in splits])
        split_of = np.repeat(range(len(splits)), [len(test) for _, test in splits])
        with single_threaded_blas():
            # However often a row is held out, it weighs 1 / its design effect in all.
            effects = design_effects(rows, relatives, is_covariate)
            counts = 1 / (np.bincount(cases)[cases] * effects[cases])
            power, null_quantile = tempering_for(counts.sum())
            outcome, null = rows.outcome.take(cases), self._null_scores_
            held_out = HeldOut(scores, outcome, power * counts, cases, split_of, null)
            prior = learners.prior(null_quantile)
            if outcome.cohorts is not None:
                held_out = with_cohort_intercepts(held_out, prior)
            self._weights_ = draw_weights(held_out, prior, pool_rng)
            self._describe_held_out(held_out, rows)
            self._describe_shares(held_out, blocks)
        variance = self._error_variance(rows, np.unique(cases), counts.sum(), rng)
        self._variances_ = np.full(len(null), variance)

    def _error_variance(
        self, rows: Rows, tested: IntArray, n_effective: float, rng: np.random.Generator
    ) -> float:
        """Return the error variance of the `_against_rest` scores.

        It is estimated from how far the `tested` rows' fitted scores lie from their
        held-out ones.
        """
        X, n_rows = rows.by_row, len(rows.y)
        most = np.clip(_COMPARED_VALUES // (1 + X.size // n_rows), *_COMPARED_ROWS)
        if len(tested) > most:
            tested = rng.choice(tested, most, replace=False)
        outcome = rows.outcome.take(tested)
        held_out = outcome.link(self._cv_means_[tested].T)
        fitted = self._mean_scores(X[tested] if len(tested) < n_rows else X)
        fitted = outcome.link(outcome.means(fitted))  # Clipped as `held_out` is
        return error_variance(
            self._against_rest(fitted) - self._against_rest(held_out),
            -outcome.loss(held_out)[1],
            outcome.curvatures(held_out),
            detection_limit(n_effective, rows.standardization.varies.sum()),
            self._prior_variance,
        )

    @staticmethod
    def _against_rest(scores: FloatArray) -> FloatArray:
        """Return each output's score against all the others, if there are any."""
        return scores

    @staticmethod
    def _normal_scale(scores: FloatArray) -> FloatArray:
        """Return the scores on the scale where their posterior is about normal."""
        return scores

    def _describe_held_out(self, held_out: HeldOut, rows: Rows) -> None:
        outcome, learners, cases = self._outcome, self._learners(), held_out.rows
        null, once = held_out.null_scores[:, None], 1 / np.bincount(cases)[cases]

        def by_row(means: FloatArray) -> FloatArray:
            table = np.full((len(rows.y), len(means)), np.nan)
            table[cases] = 0
            np.add.at(table, cases, (means * once).T)
            return table

        def losses_alone(key: str) -> dict[str, float]:
            masks, weights = learners.masks(key), self._weights_.mean(axis=0)
            shares = [normalized(weights * mask) for mask in masks.values()]
            return dict(zip(masks, losses_of_mixtures(shares, held_out), strict=True))

        (means,), guess = (
            held_out_means(self._weights_[None], held_out),
            outcome.means(null),
        )
        self._cv_means_, alone = by_row(means), None
        self._log_losses_ = {
            "pool": mean_loss(means, held_out),
            "frequencies": mean_loss(guess + 0 * means, held_out),
        } | losses_alone("name")
        self._block_losses_ = losses_alone("block")
        for scores in held_out.scores[
            learners.by_model(attrgetter("is_of_covariates"))
        ]:
            own = outcome.means(null + scores)
            self._log_losses_["covariates"] = mean_loss(own, held_out)
            alone = rows.as_given(by_row(own), guess.T)
        if held_out.outcome.cohorts is not None:
            means = outcome.means(in_own_cohorts(outcome.link(means), held_out))
        self._set_held_out(rows.as_given(by_row(means), guess.T), alone)

    def _held_out_scores(self, fitted: FloatArray) -> FloatArray:
        held_out = self._outcome.link(self._cv_means_.T)
        return np.where(np.isnan(held_out), fitted, held_out)

    def _link_scores(self, X: Matrix) -> FloatArray:
        limits = self._learners().limits
        return self._mean_scores(limits.clip(X)[0] if limits else X)

    def _describe_shares(self, held_out: HeldOut, blocks: dict[str, IntArray]) -> None:
        learners, n_features = self._learners(), self._width
        explained = explained_parts(self._weights_, held_out)
        # Where little is explained, the shares fall back on the stacking weights. The
        # covariates' weight is left out: it is near 1 whether they say anything or not.
        is_own = learners.by_model(attrgetter("is_of_covariates"))
        by_weight = normalized(self._weights_ * (~is_own | is_own.all()))
        shares = normalized(explained + _CHANCE_SQUARES * by_weight)
        is_sparse = learners.by_model(attrgetter("samples_all_features"))
        self._sparse_share_ = float(np.mean(normalized(explained) @ is_sparse))
        # Member by member, since a table of all models and features can be large.
        importances, parts, means = np.zeros(n_features), [], shares.mean(axis=0)
        for member in learners.members:
            own, means = np.split(means, [member.kind.n_models])
            importances += own @ member.importances(n_features)
            # A model of all columns is divided among the blocks as it relies on them.
            for reliance in member.reliance(n_features):
                parts.append([reliance[columns].sum() for columns in blocks.values()])
        self.feature_importances_ = coding_of(self).summed(normalized(importances))
        self._keep_shares(shares, dict(zip(blocks, np.transpose(parts), strict=True)))
        self.member_weights_ = _means_of(self._share_draws_)
        self.block_weights_ = _means_of(self._block_draws_)

    def _keep_shares(self, shares: FloatArray, parts: dict[str, FloatArray]) -> None:
        """Sum draws of the models' shares by member, and by each block's `parts`."""
        masks = self._learners().masks("name")
        self._share_draws_ = {name: shares @ mask for name, mask in masks.items()}
        by_block = shares @ np.reshape([*parts.values()], (-1, shares.shape[1])).T
        self._block_draws_ = dict(zip(parts, normalized(by_block).T, strict=True))

    def _learners(self) -> BaseLearners:
        kinds = self._kinds | COVARIATES
        members = [Member(kind=kinds[m["name"]], **m) for m in self._members_]
        limits = WinsorizingLimits(**self._winsorizing_) if self._winsorizing_ else None
        knots = Knots(**self._knots_) if self._knots_ else None
        return BaseLearners(members, knots, limits)

    def _held_out_means(self, rows: Rows) -> FloatArray | None:
        is_same = _checksum_of(rows) == self._training_checksum_
        return self._cv_means_.T if is_same else None

    @ignore_underflow
    def _check_new_rows(self, X: Matrix) -> Matrix:
        X = super()._check_new_rows(X)
        members, _, limits = self._learners()
        if limits is None:  # Fits from before format 3 have none.
            return X
        X, outside = limits.clip(X)
        if len(self._cv_means_) < _LEAST_ROWS:
            return X
        reliance = normalized(self.feature_importances_**2)
        reliance = np.pad(reliance, (0, X.shape[1] - len(reliance)))
        for member in members:
            if member.is_of_covariates:  # Always warn of a far covariate.
                reliance[member.columns] = 1
        limits.warn_if_far(outside, X.shape[0], reliance, partial(design_names, self))
        return X

    def _score_draws(self, X: Matrix) -> Iterator[FloatArray]:
        """Yield the `pooled_scores` of a few rows at a time."""
        X = X.tocsr() if sparse.issparse(X) else X
        learners, null = self._learners(), self._null_scores_
        width = len(self._weights_) * len(null)
        for rows in gen_batches(X.shape[0], _PREDICTED_ROWS):
            scores = learners.scores(X[rows], self._outcome, null)
            for part in batches(scores.shape[2], width, is_cached=True):
                yield pooled_scores(self._weights_, scores[:, :, part], null)

    def _mean_scores(self, X: Matrix, shift: FloatArray | float = 0.0) -> FloatArray:
        """Return the scores of checked rows by output and row, with each draw moved."""
        shift = np.reshape(shift, (-1, 1, 1))
        with single_threaded_blas():
            parts = [self._outcome.average(s + shift) for s in self._score_draws(X)]
        return np.hstack(parts)

    def _posterior(self, X: Matrix) -> Iterator[tuple[FloatArray, FloatArray]]:
        """Yield a few rows' `pooled_scores`, and variances on the `_normal_scale`."""
        X = X.tocsr() if sparse.issparse(X) else X
        sampled = [m for m in self._learners().members if m.samples_all_features]
        variances, stop = self._variances_[:, None], 0
        for draws in self._score_draws(X):
            start, stop, mixed = stop, stop + draws.shape[1], variances
            # By its share, Voting Gibbs's posterior variance replaces the measured one,
            # which then comes mostly from members that overfit but have little weight.
            for member in sampled:
                kind, rows = cast(SparseMember, member.kind), member.read(X[start:stop])
                own = self._normal_scale(kind.score_draws(member.state, rows))
                mixed = variances + self._sparse_share_ * (own.var(axis=2) - variances)
            yield draws, mixed + self._normal_scale(draws).var(axis=2)

    def _terms(self, rows: Iterator[FloatArray]) -> Iterator[Terms]:
        learners, outcome, null = self._learners(), self._outcome, self._null_scores_
        moved = null + self._log_prior_ratio_

        def draws_at(row: FloatArray) -> FloatArray:
            scores = learners.scores(row, outcome, null)
            return pooled_scores(self._weights_, scores, moved)[:, 0]

        start = draws_at(np.full((1, self._width), np.nan))
        if_known = learners.terms_of_being_known(self._width, outcome, null)
        for row in rows:
            slopes = along_path(outcome.average_slopes, start, draws_at(row))
            of_models = (slopes @ self._weights_).swapaxes(1, 2)
            terms = learners.terms(row, outcome) + if_known * ~np.isnan(row)
            yield Terms(outcome.average(start), np.tensordot(of_models, terms, axes=2))

    def _migrate(self, version: int) -> None:
        super()._migrate(version)
        if version < 4:
            self._winsorizing_ = self.__dict__.pop("_fences_")
            self._check_stored()  # This also converts the members' states.
            parts = self.__dict__.pop("_block_parts_")
            self._keep_shares(normalized(self._weights_), parts)
            self._sparse_share_ = self.member_weights_.get("voting_gibbs", 0.0) ** 2

    def _check_stored(self) -> None:
        super()._check_stored()
        members, n_features = self._learners().members, self._width
        if knots := self._knots_:
            check_stored_shapes(knots, (len(knots["table"]), N_KNOTS), "table")
            check_stored_shapes(knots, (n_features,), "lines")
            check_stored_indices(knots["lines"], "lines", below=len(knots["table"]))
        for stored, member in zip(self._members_, members, strict=True):
            n_columns = n_features if member.columns is None else len(member.columns)
            stored["state"] = member.kind.load(member.state, n_columns)


class PoolReport(NamedTuple):
    """By member and by block: draws of its share, and its held-out loss alone.

    The members' losses also have an entry for the "pool" and the "frequencies". A block
    with no members of its own has no loss.
    """

    share_draws: dict[str, FloatArray]
    losses: dict[str, float]
    block_draws: dict[str, FloatArray]
    block_losses: dict[str, float]


def report_of(model: StackedModel) -> PoolReport:
    """Return how the members and the blocks of a fitted pool did."""
    losses, block_losses = dict(model._log_losses_), dict(model._block_losses_)
    shares, block_shares = dict(model._share_draws_), dict(model._block_draws_)
    return PoolReport(shares, losses, block_shares, block_losses)


def _checksum_of(rows: Rows) -> str:
    """Return a checksum by which a panel recognizes the pool's training rows.

    A few rows stand for X, and none with cohorts, which a panel centres differently.
    """
    few = [] if rows.centring else [rows.by_row[:: 1 + len(rows.y) // _CHECKED_ROWS]]
    return checksum(*few, *rows.arrays[1:])


def _means_of(draws: dict[str, FloatArray]) -> dict[str, float]:
    return {name: float(values.mean()) for name, values in draws.items()}
