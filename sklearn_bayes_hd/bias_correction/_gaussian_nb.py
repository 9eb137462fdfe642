"""Naive Bayes for continuous features, corrected for screening."""

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from .._typing import FloatArray, IntArray, Matrix
from .gaussian._model import MIN_WITHIN, GaussianModel, residual_share
from .gaussian._predictive import Features, log_likelihood
from .gaussian._scores import column_moments, gaussian_scores
from .shared._luck import gaussian_overstatement
from .shared._naive_bayes import BaseNaiveBayes
from .shared._screening import NO_DISCARDS, Discards
from .shared._temperature import estimate_temperature


class BiasCorrectedGaussianNB(BaseNaiveBayes):
    """Gaussian naive Bayes that stays calibrated after feature screening.

    It keeps the features with the largest ANOVA statistics, and also conditions on
    the fact that the others scored lower. That tells it how far to shrink the class
    means together. Pass it all the features, not a selection. A feature has the
    same variance in every class, and constant columns are ignored.

    Read more in the :ref:`User Guide <naive_bayes>`.

    Parameters
    ----------
    k : int, "all" or "auto", default="auto"
        The most features to keep; ties go to the lower index. "auto" is 100, or
        "all" when `gamma` is set.
    gamma : float in [0, 1], default=None
        Keep only features whose score, as in `scores_`, exceeds it.
    correct_bias : bool, default=True
        Whether to condition on the discarded features' low scores.
    n_discarded : int, default=0
        The number of features dropped before `X` was passed, on the same rows and by
        the same score, which ranks as :func:`sklearn.feature_selection.f_classif` does.
    class_prior : array-like of shape (n_classes,), default=None
        Class probabilities, in the order of `classes_`. None learns them, with one
        case added to each class.
    temperature : float or "auto", default="auto"
        Divides the class log-likelihoods. "auto" estimates how many times the
        model overstates its evidence, because features are correlated or because
        luck scores higher than it expects; 1.0 trusts the model.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The class labels.
    class_count_ : ndarray of shape (n_classes,)
        The number of training rows in each class.
    class_prior_ : ndarray of shape (n_classes,)
        The class probabilities before any feature is seen.
    scores_ : ndarray of shape (n_features,)
        Correlation ratios with the class: for two classes, absolute correlations.
    feature_importances_ : ndarray of shape (n_features,)
        `scores_`, with 0 for the discarded features.
    gamma_ : float
        The threshold in effect: `gamma`, or the lowest kept score if `k` decided.
    temperature_ : float
        The temperature in effect.
    g_grid_ : ndarray of shape (n_nodes,)
        Increasing, unevenly spaced values of g that span the posterior. g is the
        variance of a class's true effect over the sampling variance of its mean.
    g_posterior_ : ndarray of shape (n_nodes,)
        Their posterior masses, which sum to 1.
    g_grid_uncorrected_ : ndarray of shape (n_uncorrected_nodes,)
        What `g_grid_` would be without the correction; computed on access.
    g_posterior_uncorrected_ : ndarray of shape (n_uncorrected_nodes,)
        What `g_posterior_` would be without it; computed on access.
    n_features_in_ : int
        The number of features seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features,)
        Their names, if `X` had string column names.

    See Also
    --------
    BiasCorrectedNaiveBayes : The same correction for binary features.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn_bayes_hd import BiasCorrectedGaussianNB
    >>> X = np.random.default_rng(0).normal(size=(60, 1000))
    >>> y = np.arange(60) % 3
    >>> X[:, :5] += 2 * y[:, None]
    >>> model = BiasCorrectedGaussianNB(k=5).fit(X, y)
    >>> model.get_support(indices=True)
    array([0, 1, 2, 3, 4])
    >>> model.predict(X[:3])
    array([0, 1, 2])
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
    ) -> None:
        self.k = k
        self.gamma = gamma
        self.correct_bias = correct_bias
        self.n_discarded = n_discarded
        self.class_prior = class_prior
        self.temperature = temperature

    @property
    def g_grid_uncorrected_(self) -> FloatArray:
        """What `g_grid_` would be without the correction."""
        check_is_fitted(self)
        return np.exp(self._model(NO_DISCARDS).grid().nodes)

    @property
    def g_posterior_uncorrected_(self) -> FloatArray:
        """What `g_posterior_` would be without the correction."""
        check_is_fitted(self)
        return np.exp(self._model(NO_DISCARDS).grid().log_masses)

    @property
    def _n_nodes(self) -> int:
        return self.g_grid_.size

    def _model(self, discards: Discards) -> GaussianModel:
        return GaussianModel(self.class_count_, self._between_, discards)

    def _fit_likelihood(self, X: Matrix, y: IntArray) -> None:
        moments = column_moments(X, y)
        scores = gaussian_scores(moments, self.class_count_)
        discards = self._select(scores)
        kept = self._kept_
        self._means_ = moments.means[kept]
        self._inverse_scales_ = 1 / np.sqrt(moments.totals[kept])
        self._effects_ = moments.effects[:, kept] * self._inverse_scales_
        self._between_ = scores.squared[kept]

        nodes, log_masses, mode = self._model(discards).grid()
        self.g_grid_, self.g_posterior_ = np.exp(nodes), np.exp(log_masses)

        if self.temperature != "auto":
            self.temperature_ = float(self.temperature)
            return
        # The shrinkage g / (1 + g) is common to all weights, and cancels.
        weights = self._effects_ / residual_share(self._between_, np.exp(mode))
        within = 1 - self._between_
        columns = self._kept_columns(X)
        repetition = estimate_temperature(
            columns,
            y,
            weights=(weights * self._inverse_scales_).T,
            within=np.where(within > MIN_WITHIN, within, 0) * moments.totals[kept],
        )
        shrinkage = float(self.g_posterior_ @ (self.g_grid_ / (1 + self.g_grid_)))
        self.temperature_ = repetition * gaussian_overstatement(
            columns, self._between_, self.class_count_, discards, shrinkage
        )

    def _log_joint(self, kept: Matrix) -> FloatArray:
        features = Features(
            self.class_count_,
            self._means_,
            self._inverse_scales_,
            self._effects_,
            self._between_,
        )
        return log_likelihood(kept, features, self.g_grid_) + np.log(self.g_posterior_)
