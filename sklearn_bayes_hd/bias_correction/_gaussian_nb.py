"""Naive Bayes for continuous features, corrected for screening."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.utils import Tags

from .._rows import take_columns
from .._typing import FloatArray, IntArray, Matrix
from ._gaussian._g_prior import MIN_WITHIN, Features, GaussianModel, residual_share
from ._gaussian._predictive import log_likelihood
from ._gaussian._scores import Moments, column_moments, gaussian_scores
from ._shared._luck import gaussian_overstatement
from ._shared._naive_bayes import BaseNaiveBayes
from ._shared._repetition import score_residuals
from ._shared._screening import Discards


class BiasCorrectedGaussianNB(BaseNaiveBayes[GaussianModel, Moments]):
    """Gaussian naive Bayes that stays calibrated after feature screening.

    It keeps the features with the largest ANOVA statistics, and also conditions on
    the fact that the others scored lower. That tells it how far to shrink the class
    means together. Pass it all the features, not a selection. A feature has the
    same variance in every class, and constant columns are ignored. NaN is a missing
    value, which says nothing about the class.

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
    class_prior : array-like of shape (n_classes,) or dict, default=None
        Class probabilities in the population to be predicted, in the order of
        `classes_` or by label. None learns them, with one case added to each class.
    temperature : float or "auto", default="auto"
        Divides the class log-likelihoods; 1.0 trusts the model. "auto" learns it from
        five inner folds, each of which screens and fits anew. With `n_discarded` or
        ``correct_bias=False`` there are no folds, and a formula estimates it.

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
    correct_bias_ : bool
        Whether predictions use the corrected posterior. ``temperature="auto"`` takes
        the uncorrected one where the inner folds clearly favour it, as with rare words
        or a few strong features. The temperature alone then corrects for screening.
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

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    @property
    def g_grid_uncorrected_(self) -> FloatArray:
        """What `g_grid_` would be without the correction."""
        return self._uncorrected_posterior()[0]

    @property
    def g_posterior_uncorrected_(self) -> FloatArray:
        """What `g_posterior_` would be without the correction."""
        return self._uncorrected_posterior()[1]

    @property
    def _n_nodes(self) -> int:
        return self._gs_.size

    def _features(self) -> Features:
        return Features(*(self._features_[name] for name in Features._fields))

    def _summarize(self, X: Matrix, y: IntArray) -> tuple[Moments, Discards]:
        moments = column_moments(X, y, self.classes_.size)
        discards = self._select(gaussian_scores(moments, self.class_count_))
        self._features_ = moments.take(self._kept_)._asdict()
        return moments, discards

    def _model(self, discards: Discards) -> GaussianModel:
        return GaussianModel(self.class_count_, self._features(), discards)

    def _tabulate(self, model: GaussianModel, predictor: GaussianModel) -> None:
        self.g_grid_, self.g_posterior_ = np.exp(model.grid)
        nodes, self._log_masses_ = predictor.grid
        self._gs_ = np.exp(nodes)

    def _overstatement(
        self,
        X: Matrix,
        y: IntArray,
        model: GaussianModel,
        discards: Discards,
        design_effect: float,
    ) -> tuple[FloatArray, float]:
        _, _, inverse_scales, effects, between = self._features()
        # The shrinkage g / (1 + g) is common to all coefficients, and cancels.
        slopes = effects / residual_share(between, model.typical_value())
        within = np.where(1 - between > MIN_WITHIN, 1 - between, 0) / inverse_scales**2
        columns, squared = self._filled_columns(X, y), self.scores_[self._kept_] ** 2
        luck = gaussian_overstatement(
            columns,
            squared,
            self.class_count_,
            discards,
            model.shrinkage(),
            design_effect,
        )
        return score_residuals(columns, y, (slopes * inverse_scales).T, within), luck

    def _filled_columns(self, X: Matrix, y: IntArray) -> Matrix:
        """Return the kept training columns, with its class's mean in place of NaN."""
        columns, features = self._kept_columns(X), self._features()
        values = columns.data if sparse.issparse(columns) else columns.reshape(-1)
        if (missing := np.flatnonzero(np.isnan(values))).size:
            if sparse.issparse(columns):
                i = columns.indices[missing]
                j = np.searchsorted(columns.indptr, missing, side="right") - 1
            else:
                i, j = np.divmod(missing, columns.shape[1])
            effects = features.effects[y[i], j] / features.inverse_scales[j]
            values[missing] = features.means[j] + effects
        return columns

    def _hold_out(
        self, statistics: Moments, X: Matrix, y: IntArray
    ) -> Callable[[float], FloatArray]:
        n_classes = self.classes_.size
        sizes = self.class_count_ - np.bincount(y, minlength=n_classes)
        rest = statistics.without(column_moments(X, y, n_classes))
        kept, *_ = self._choose(gaussian_scores(rest, sizes))
        columns, features = take_columns(X, kept), rest.take(kept)
        # g compares a true effect with its sampling error, and so grows with the rows.
        share = np.array([sizes.sum() / self.class_count_.sum()])
        return lambda g: log_likelihood(columns, features, g * share)[..., 0]

    def _log_joint(self, kept: Matrix) -> FloatArray:
        given_g = log_likelihood(kept, self._features(), self._gs_)
        return given_g + self._log_masses_

    def _migrate(self, version: int) -> None:
        super()._migrate(version)
        if version < 2:
            parts = [self.__dict__.pop(f"_{name}_") for name in Features._fields[1:]]
            counts = np.tile(self.class_count_[:, None], self._kept_.size)
            self._features_ = Features(counts, *parts)._asdict()
            self._gs_, self._log_masses_ = self.g_grid_, np.log(self.g_posterior_)

    def _check_stored(self) -> None:
        super()._check_stored()
        self._features().check_stored(self._kept_.size)
