"""The classifier that pools sparse, independent and dense models."""

from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit, log_softmax

from .._base import BaseClassifier, MemberKind, log_odds
from .._input import check_level
from .._numerics import ignore_underflow, single_threaded_blas
from .._outcomes import Classes
from .._rows import Rows, Split, check_splits
from .._typing import FloatArray, Matrix, Seed
from ..bias_correction import NaiveBayesMember
from ..voting_gibbs import SparseMember, VotingGibbsClassifier
from ._intervals import log_odds_limits, probits, variance_of_shares
from ._ridges import Ridge, WeightedRidge
from ._stacked_model import StackedModel

# A logistic curve has the slope of a normal one whose variance is 8 / pi.
_PROBIT_VARIANCE = np.pi / 8


class AutoBayesClassifier(StackedModel, BaseClassifier):
    """A classifier for wide data that learns whether the signal is sparse or dense.

    It fits models that suit a few strong features, many independent ones and many
    correlated ones. Inner cross-validation tells how far to trust each, and predictions
    average over the uncertainty in those weights. There is nothing to tune. Read more
    in the :ref:`manual <auto>`.

    Parameters
    ----------
    members : {"all", "fast"} or list of str, default="all"
        The members to pool, from "voting_gibbs", "naive_bayes", "ridge",
        "weighted_ridge", "rank_ridge" and "rank_weighted_ridge". "fast" is those that
        do not sample: all but the first.
    always_include : list of int, str or bool, or callable, default=None
        Indices, names, a mask or a selector of covariates, such as age. They get a
        model of their own, which does not compete with the other columns for a share.
        They may be text or categories, with gaps.
    blocks : dict, default=None
        Each assay's name and its columns, which are given as for `always_include`. A
        block gets members of its own. Columns in none form the block "remainder".
    cv : int, cross-validation splitter or iterable, default=5
        The inner folds. An integer gives shuffled, stratified folds that keep each
        group together, or without groups, rows that are far more alike than others.
    class_prior : array-like of shape (n_classes,) or dict, default=None
        The classes' shares of the population, if the rows were sampled by class. None
        takes their shares of the training rows.
    n_jobs : int or None, default=None
        The number of folds to fit at once. It does not change the result.
    random_state : int, RandomState, Generator or None, default=None
        Seeds the folds, the chains and the draws of the weights.
    verbose : int, default=0
        1 shows a progress bar.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The class labels.
    member_weights_ : dict
        Each member's share of what the pool explains, by name. They sum to 1. The
        model of `always_include` is named "covariates".
    block_weights_ : dict
        Each block's share, by name. They sum to 1, and leave out covariates that are
        in no block. Empty without `blocks`.
    cv_proba_ : ndarray of shape (n_samples, n_classes)
        Each training row's probabilities, from members that were fitted without it.
        They are for the training shares of the classes, whatever `class_prior` is, and
        NaN for a row that `cv` never holds out.
    covariate_cv_proba_ : ndarray of shape (n_samples, n_classes) or None
        The same from the covariates alone. None without `always_include`.
    feature_importances_ : ndarray of shape (n_features,)
        How much the pool relies on each feature. They are free of units, and sum to 1
        unless no column varies.
    cohorts_ : ndarray of shape (n_cohorts,)
        The cohorts' names, if `fit` was given any.
    n_features_in_ : int
        The number of features seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features,)
        Their names, if X had names that are all strings.

    See Also
    --------
    VotingGibbsClassifier : The sparse member, which also tells which features matter.
    BiasCorrectedGaussianNB : The member for independent features.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn_bayes_hd import AutoBayesClassifier
    >>> X = np.random.default_rng(0).normal(size=(80, 500))
    >>> y = X[:, 7] > X[:, 42]
    >>> model = AutoBayesClassifier(random_state=0).fit(X, y)
    >>> max(model.member_weights_, key=model.member_weights_.get)
    'voting_gibbs'
    >>> np.sort(model.feature_importances_.argsort()[-2:])
    array([ 7, 42])
    """

    _kinds: ClassVar[dict[str, MemberKind]] = {
        "voting_gibbs": SparseMember(VotingGibbsClassifier),
        "naive_bayes": NaiveBayesMember(),
        "ridge": Ridge(),
        "weighted_ridge": WeightedRidge(),
        "rank_ridge": Ridge(sees_ranks=True),
        "rank_weighted_ridge": WeightedRidge(sees_ranks=True, n_models=2),
    }
    _prior_variance = 2.5**2
    _added_parameters: ClassVar = {"always_include": None, "blocks": None}

    def __init__(
        self,
        members: str | list[str] = "all",
        *,
        always_include: ArrayLike | None = None,
        blocks: dict[str, Any] | None = None,
        cv: Any = 5,
        class_prior: Any = None,
        n_jobs: int | None = None,
        random_state: Seed = None,
        verbose: int = 0,
    ) -> None:
        self.members = members
        self.always_include = always_include
        self.blocks = blocks
        self.cv = cv
        self.class_prior = class_prior
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def _check_splits(self, splits: list[Split], rows: Rows) -> None:
        check_splits(splits, rows.y, self.classes_.tolist())

    def _set_held_out(self, pool: FloatArray, covariates: FloatArray | None) -> None:
        self.cv_proba_, self.covariate_cv_proba_ = pool, covariates

    def _fit(self, rows: Rows) -> None:
        super()._fit(rows)
        of_shares = variance_of_shares(np.exp(self._null_scores_), len(rows.y))
        self._variances_ = _PROBIT_VARIANCE * self._variances_ + of_shares

    def _log_proba(self, X: Matrix) -> FloatArray:
        return self._mean_scores(X, self._log_prior_ratio_).T

    @staticmethod
    def _against_rest(scores: FloatArray) -> FloatArray:
        return _log_odds(scores).swapaxes(0, 1)

    @staticmethod
    def _normal_scale(scores: FloatArray) -> FloatArray:
        return probits(_log_odds(scores)).swapaxes(0, 1)

    def _limits(
        self, draws: FloatArray, variances: FloatArray, quantiles: tuple[float, float]
    ) -> FloatArray:
        centres = _log_odds(Classes.average(draws))
        limits = log_odds_limits(centres, variances.T, quantiles)
        # The variances hold under the training shares. Others move all log odds alike.
        log_proba = Classes.average(draws + self._log_prior_ratio_[:, None, None])
        limits = expit(limits + (_log_odds(log_proba) - centres)[..., None])
        # The mean of a skewed posterior can lie outside its central quantiles.
        proba = np.exp(log_softmax(log_proba.T, axis=1))
        lower, upper = np.moveaxis(limits, 2, 0)
        return np.stack([np.minimum(lower, proba), np.maximum(upper, proba)], axis=2)

    @ignore_underflow
    def predict_interval(self, X: Matrix, level: float = 0.9) -> FloatArray:
        """Return approximate credible limits of each row's true class probabilities.

        They allow for the members' errors, for the doubt about their weights and for
        signal that so few rows could not reveal. They always hold the prediction. With
        few rows and many features they are wide. See the
        :ref:`manual <auto_intervals>`.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            Rows to classify.
        level : float, default=0.9
            Posterior probability between the limits.

        Returns
        -------
        limits : ndarray of shape (n_samples, n_classes, 2)
            Lower and upper limits.
        """
        X = self._check_new_rows(X)
        quantiles = check_level(level)
        with single_threaded_blas():
            parts = [self._limits(*part, quantiles) for part in self._posterior(X)]
        return self._adapted_limits(X, np.concatenate(parts), quantiles[0])

    def _migrate(self, version: int) -> None:
        if version < 3:
            self._members_ = [
                {"name": name, "columns": None, "block": None, "state": state}
                for name, state in self.__dict__.pop("_states_").items()
            ]
            self._null_scores_ = np.log(self.__dict__.pop("_class_shares_"))
            self._cv_means_ = self.cv_proba_
            self._knots_ = self._fences_ = self._training_checksum_ = None
            self._block_parts_: dict[str, FloatArray] = {}
            self._block_losses_, self.block_weights_ = {}, {}
            self.covariate_cv_proba_ = None
        if version < 4:  # The ranks had a second stage, which stays as a member.
            members, self._members_ = self._members_, []
            for m in members:
                is_split = m["name"] == "rank_weighted_ridge"
                states = [[stage] for stage in m["state"]] if is_split else [m["state"]]
                self._members_ += [m | {"state": state} for state in states]
        super()._migrate(version)


def _log_odds(logits: FloatArray) -> FloatArray:
    """Turn logits by class and row into log odds by row and class."""
    return log_odds(Classes.normalized(logits).swapaxes(0, 1))
