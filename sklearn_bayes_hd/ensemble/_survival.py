"""The pool for times to an event."""

from dataclasses import replace
from typing import ClassVar

import numpy as np
from scipy.special import ndtri

from .._base import BayesianSurvival, MemberKind, survival_at
from .._mcmc import Schedule
from .._numerics import single_threaded_blas
from .._outcomes import Survival
from .._rows import Rows
from .._typing import FloatArray, IntArray, Matrix
from ..voting_gibbs import SparseMember, VotingGibbsSurvival
from ._ridges import Ridge, WeightedRidge
from ._stacked_model import StackedModel

# The classifier's shorter chains lose Brier skill where few features matter.
_SPARSE = SparseMember(VotingGibbsSurvival, Schedule(40, 120), Schedule(80, 300))
# A log hazard seldom spreads as widely as log odds do.
_RIDGE = Ridge((0.25, 4.0))
_WEIGHTED_RIDGE = WeightedRidge((1.5, 6.0), n_models=2)


class AutoBayesSurvival(StackedModel, BayesianSurvival):
    """A prognosis from wide data, which learns whether the signal is sparse or dense.

    It pools Cox models that suit a few strong features and many weak ones, as
    :class:`AutoBayesClassifier` pools classifiers. y holds each row's event and time,
    in two columns or fields. Read more in the :ref:`manual <survival>`.

    Parameters
    ----------
    members : {"all", "fast"} or list of str, default="all"
        The members to pool, from "voting_gibbs", "ridge", "weighted_ridge",
        "rank_ridge" and "rank_weighted_ridge". "fast" is all but the first.
    always_include : list of int, str or bool, or callable, default=None
        The covariates, such as age and stage. They get a model of their own.
        They may be text or categories, with gaps.
    blocks : dict, default=None
        The columns of each assay, by its name. Each gets ridges of its own.
    cv : int, cross-validation splitter or iterable, default=5
        The inner folds. An integer shares out the events evenly, and keeps each
        patient's rows together.
    n_jobs : int or None, default=None
        The number of folds to fit at once. It does not change the result.
    random_state : int, RandomState, Generator or None, default=None
        Seeds the folds, the chains and the draws of the weights.
    verbose : int, default=0
        1 shows a progress bar.

    Attributes
    ----------
    unique_times_ : ndarray of shape (n_unique_times,)
        The distinct training times, censored or not.
    member_weights_ : dict
        Each member's share of what the pool explains, by name.
    block_weights_ : dict
        Each block's share, by name. Empty without `blocks`.
    cv_risk_ : ndarray of shape (n_samples,)
        Each training row's risk, from members that were fitted without it. It is NaN
        for a row that `cv` never holds out.
    covariate_cv_risk_ : ndarray of shape (n_samples,) or None
        The same from the covariates alone. None without `always_include`.
    feature_importances_ : ndarray of shape (n_features,)
        How much the pool relies on each feature, as shares that are free of units.
    cohorts_ : ndarray of shape (n_cohorts,)
        The cohorts' names, if `fit` was given any.
    n_features_in_ : int
        The number of features seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features,)
        Their names, if X had names that are all strings.

    See Also
    --------
    VotingGibbsSurvival : The sparse member, which also tells which features matter.

    Examples
    --------
    >>> from sklearn_bayes_hd import AutoBayesSurvival
    >>> from sklearn_bayes_hd.datasets import make_sparse_survival
    >>> X, y = make_sparse_survival(200, 300, random_state=0)
    >>> model = AutoBayesSurvival(random_state=0).fit(X[:120], y[:120])
    >>> model.score(X[120:], y[120:]) > 0.7
    True
    """

    _kinds: ClassVar[dict[str, MemberKind]] = {
        "voting_gibbs": _SPARSE,
        "ridge": _RIDGE,
        "weighted_ridge": _WEIGHTED_RIDGE,
        "rank_ridge": replace(_RIDGE, sees_ranks=True),
        "rank_weighted_ridge": replace(_WEIGHTED_RIDGE, sees_ranks=True),
    }

    def _set_held_out(self, pool: FloatArray, covariates: FloatArray | None) -> None:
        self.cv_risk_ = pool[:, 0]
        self.covariate_cv_risk_ = None if covariates is None else covariates[:, 0]

    def _fit(self, rows: Rows) -> None:
        super()._fit(rows)
        assert isinstance(rows.outcome, Survival)
        # The baseline comes from held-out risks, which spread as those of new rows do.
        risks, risk_sets = self._cv_means_[:, 0].copy(), rows.outcome.risk_sets()
        if len(untested := np.flatnonzero(np.isnan(risks))):
            risks[untested] = self._risks(rows.by_row[untested])
        self._log_hazards_ = risk_sets.log_hazards(risks)
        self._baseline_variances_ = risk_sets.log_hazard_variances(risks)

    def _risks(self, X: Matrix) -> FloatArray:
        return self._mean_scores(X)[0]

    def _survival(self, X: Matrix, passed: IntArray) -> FloatArray:
        return survival_at(self._risks(X)[:, None] + self._log_hazards_[passed])

    def _survival_limits(
        self, X: Matrix, passed: IntArray, levels: tuple[float, float]
    ) -> FloatArray:
        with single_threaded_blas():
            parts = [(d[0].mean(axis=1), v[0]) for d, v in self._posterior(X)]
        risks, variances = np.hstack(parts)
        spreads = np.sqrt(variances[:, None] + self._baseline_variances_[passed])
        centres = risks[:, None] + self._log_hazards_[passed]
        return survival_at(centres[..., None] - spreads[..., None] * ndtri(levels))

    def _migrate(self, version: int) -> None:
        super()._migrate(version)
        if version < 4:
            variances = self.__dict__.pop("_variances_")
            self._variances_ = np.array([variances["members"]], dtype=float)
            self._baseline_variances_ = variances["baseline"]
