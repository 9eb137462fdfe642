"""Naive Bayes for binary features, corrected for screening."""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from .._base import check_stored_indices
from .._typing import FloatArray, IntArray, Matrix
from ._binary._beta_bernoulli import BinaryModel, log_likelihood_given_alpha
from ._binary._scores import distinct_counts
from ._binary._screening import BinaryScreeningMixin
from ._shared._luck import binary_overstatement
from ._shared._naive_bayes import BaseNaiveBayes
from ._shared._repetition import score_residuals
from ._shared._screening import Discards

_BATCH_COLUMNS = 2048


class BiasCorrectedNaiveBayes(
    BinaryScreeningMixin, BaseNaiveBayes[BinaryModel, IntArray]
):
    """Two-class naive Bayes on binary features that stays calibrated after screening.

    It keeps the features most correlated with the class, and also conditions on
    the fact that the others scored lower. That tells it how much of the kept
    features' correlation is luck. Pass it all the features, not a selection.

    Read more in the :ref:`User Guide <naive_bayes>`.

    Parameters
    ----------
    k : int, "all" or "auto", default="auto"
        The most features to keep; ties go to the lower index. "auto" is 100, or
        "all" when `gamma` is set.
    gamma : float in [0, 1], default=None
        Keep only features whose absolute correlation with the class exceeds it.
    correct_bias : bool, default=True
        Whether to condition on the discarded features' low scores.
    n_discarded : int, default=0
        The number of features dropped before `X` was passed, by the same score on
        the same rows.
    class_prior : array-like of shape (n_classes,) or dict, default=None
        Class probabilities in the population to be predicted, in the order of
        `classes_` or by label. None learns them, with one case added to each class.
    temperature : float or "auto", default="auto"
        Divides the class log-likelihoods; 1.0 trusts the model. "auto" learns it from
        five inner folds, each of which screens and fits anew. With `n_discarded` or
        ``correct_bias=False`` there are no folds, and a formula estimates it.
    binarize : "auto", float or None, default="auto"
        A value above this threshold counts as 1. "auto" leaves columns of 0 and 1
        alone and splits the others at their training medians. None requires 0 and 1.
    alpha_shape : float, default=0.5
        Shape of the inverse gamma prior on alpha. The larger alpha is, the less the
        features differ between the classes.
    alpha_scale : float, default=5.0
        Scale of that prior.

    Attributes
    ----------
    classes_ : ndarray of shape (2,)
        The class labels.
    class_count_ : ndarray of shape (2,)
        The number of training rows in each class.
    class_prior_ : ndarray of shape (2,)
        The class probabilities before any feature is seen.
    scores_ : ndarray of shape (n_features,)
        Absolute correlations of the binarized features with the class.
    feature_importances_ : ndarray of shape (n_features,)
        `scores_`, with 0 for the discarded features.
    gamma_ : float
        The threshold in effect: `gamma`, or the lowest kept score if `k` decided.
    bin_thresholds_ : ndarray of shape (n_features,)
        The threshold at which each column is split.
    temperature_ : float
        The temperature in effect.
    correct_bias_ : bool
        Whether predictions use the corrected posterior. ``temperature="auto"`` takes
        the uncorrected one where the inner folds clearly favour it, as with rare words
        or a few strong features. The temperature alone then corrects for screening.
    alpha_grid_ : ndarray of shape (n_nodes,)
        Increasing, unevenly spaced values of alpha that span the posterior.
    alpha_posterior_ : ndarray of shape (n_nodes,)
        Their posterior masses, which sum to 1.
    alpha_grid_uncorrected_ : ndarray of shape (n_uncorrected_nodes,)
        What `alpha_grid_` would be without the correction; computed on access.
    alpha_posterior_uncorrected_ : ndarray of shape (n_uncorrected_nodes,)
        What `alpha_posterior_` would be without it; computed on access.
    n_features_in_ : int
        The number of features seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features,)
        Their names, if `X` had string column names.

    See Also
    --------
    BiasCorrectedGaussianNB : For continuous features and any number of classes.

    References
    ----------
    Longhai Li, "Bayesian Classification and Regression with High Dimensional
    Features", PhD thesis, University of Toronto, 2007.

    Examples
    --------
    The labels here are noise. The correction sees through most of the luck:

    >>> import numpy as np
    >>> from sklearn_bayes_hd import BiasCorrectedNaiveBayes
    >>> from sklearn_bayes_hd.metrics import expected_error_rate
    >>> rng = np.random.default_rng(0)
    >>> X, X_new = rng.integers(2, size=(2, 60, 5000))
    >>> y = np.arange(60) % 2
    >>> for correct_bias in (False, True):
    ...     model = BiasCorrectedNaiveBayes(correct_bias=correct_bias).fit(X, y)
    ...     print(f"{expected_error_rate(model.predict_proba(X_new)):.1f}")
    0.1
    0.4
    """

    def __init__(
        self,
        k: int | str = "auto",
        *,
        gamma: float | None = None,
        correct_bias: bool = True,
        n_discarded: int = 0,
        class_prior: ArrayLike | None = None,
        temperature: float | str = "auto",
        binarize: float | str | None = "auto",
        alpha_shape: float = 0.5,
        alpha_scale: float = 5.0,
    ) -> None:
        self.k = k
        self.gamma = gamma
        self.correct_bias = correct_bias
        self.n_discarded = n_discarded
        self.class_prior = class_prior
        self.temperature = temperature
        self.binarize = binarize
        self.alpha_shape = alpha_shape
        self.alpha_scale = alpha_scale

    @property
    def alpha_grid_uncorrected_(self) -> FloatArray:
        """What `alpha_grid_` would be without the correction."""
        return self._uncorrected_posterior()[0]

    @property
    def alpha_posterior_uncorrected_(self) -> FloatArray:
        """What `alpha_posterior_` would be without the correction."""
        return self._uncorrected_posterior()[1]

    @property
    def _n_nodes(self) -> int:
        return self._log_joint_at_zero_.shape[1]

    def _model(self, discards: Discards) -> BinaryModel:
        repeats = np.bincount(self._pair_of_)
        return BinaryModel(
            self.class_count_, self._pairs_, repeats, self._alpha_prior_, discards
        )

    def _summarize(self, X: Matrix, y: IntArray) -> tuple[IntArray, Discards]:
        ones, discards = self._screen(X, y)
        ones0, ones1 = ones[:, self._kept_]
        # Features with equal counts share every table, however many are kept.
        self._pairs_, self._pair_of_ = distinct_counts(
            ones0, ones1, self.class_count_[1]
        )
        self._alpha_prior_ = np.array([self.alpha_shape, self.alpha_scale], np.float64)
        return ones, discards

    def _tabulate(self, model: BinaryModel, predictor: BinaryModel) -> None:
        self.alpha_grid_, self.alpha_posterior_ = np.exp(model.grid)
        nodes, log_masses = predictor.grid
        log_zero, log_one = predictor.log_probabilities(nodes)
        self._log_odds_ = np.ascontiguousarray(log_one - log_zero)
        all_zeros = np.tensordot(np.bincount(self._pair_of_), log_zero, axes=1)
        self._log_joint_at_zero_ = log_masses + all_zeros

    def _overstatement(
        self,
        X: Matrix,
        y: IntArray,
        model: BinaryModel,
        discards: Discards,
        design_effect: float,
    ) -> tuple[FloatArray, float]:
        log_zero, log_one = model.log_probabilities(np.log([model.typical_value()]))
        coefficients = (log_one - log_zero)[self._pair_of_, :, 0]
        ones, sizes = self._pairs_[:, self._pair_of_], self.class_count_
        within = np.sum(ones * (sizes[:, None] - ones) / sizes[:, None], axis=0)
        luck = binary_overstatement(
            ones, sizes, discards, model.shrinkage(), design_effect
        )
        return score_residuals(self._kept_columns(X), y, coefficients, within), luck

    def _hold_out(
        self, statistics: IntArray, X: Matrix, y: IntArray
    ) -> Callable[[float], FloatArray]:
        kept, ones, sizes = self._screen_without(X, y, statistics, self.class_count_)
        return partial(
            log_likelihood_given_alpha, self._binarized(X, kept), ones, sizes
        )

    def _log_joint(self, kept: Matrix) -> FloatArray:
        joint = np.tile(self._log_joint_at_zero_.ravel(), (kept.shape[0], 1))
        log_odds = self._log_odds_.reshape(-1, joint.shape[1])
        for start in range(0, kept.shape[1], _BATCH_COLUMNS):
            columns = slice(start, start + _BATCH_COLUMNS)
            joint += kept[:, columns].astype(float) @ log_odds[self._pair_of_[columns]]
        return joint.reshape(kept.shape[0], 2, -1)

    def _check_stored(self) -> None:
        super()._check_stored()
        for ones, size in zip(self._pairs_, self.class_count_.tolist(), strict=True):
            check_stored_indices(ones, "a count of ones", below=size + 1)
