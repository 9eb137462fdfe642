"""The classifier that needs only a few columns. Stored fits name this module."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.linear_model import LogisticRegression
from sklearn.utils import Tags, get_tags
from sklearn.utils.validation import check_is_fitted

from ..._base import BaseClassifier
from ..._typing import FloatArray, Matrix, Seed
from ...voting_gibbs import VotingGibbsClassifier
from ._panel_model import PanelModel
from ._plain_model import plain_model


class PanelClassifier(PanelModel, BaseClassifier):
    """A logistic formula on a few columns, which imitates a model of all of them.

    This fits `estimator` on every column, and then finds the formula on `n_features`
    columns whose predictions are nearest to its own. Read more in the
    :ref:`manual <panel>`.

    Parameters
    ----------
    estimator : classifier, default=None
        The full model, which must have ``predict_proba``. None means a
        :class:`VotingGibbsClassifier`. To reuse a model that is fitted already, wrap
        it in scikit-learn's ``FrozenEstimator``.
    n_features : int, default=10
        The number of columns to choose, besides the forced ones. If fewer vary, all of
        those are taken.
    always_include : list of int, str or bool, or callable, default=None
        Indices, names, a mask or a selector of the columns that the panel must hold.
        They may be text or categories, with gaps.
    class_prior : array-like of shape (n_classes,) or dict, default=None
        The class probabilities in the population to be predicted, if the training rows
        were sampled by class. None follows `estimator`'s ``class_prior``.
    n_jobs : int or None, default=None
        The number of cores, for the full model's chains or folds.
    random_state : int, RandomState, Generator or None, default=None
        Seeds the rows on which the formula is fitted, and `estimator` unless that has a
        seed of its own.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The class labels.
    panel_ : LogisticRegression
        The formula, on the columns of :meth:`get_support` alone, in their order in X
        and in their own units. It can be used and stored without this package. With
        categorical covariates it is a ``Pipeline`` that codes them first.
    path_ : dict of ndarray
        A table of the panel in order of entry, forced columns first: the name of the
        "feature", whether it is "forced", the "n_features" chosen so far, and the
        "share" of the full model that the columns so far keep, from 0 to 1.
    estimator_ : classifier
        The fitted full model.
    cohorts_ : ndarray of shape (n_cohorts,)
        The cohorts' names, if `fit` was given any.
    n_features_in_ : int
        The number of features seen in `fit`.
    feature_names_in_ : ndarray of shape (n_columns,)
        Their names, if X had names that are all strings.

    References
    ----------
    J. Piironen, M. Paasiniemi and A. Vehtari (2020). Projective inference in
    high-dimensional problems: prediction and feature selection. Electronic Journal of
    Statistics 14(1).

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn_bayes_hd import PanelClassifier
    >>> X = np.random.default_rng(0).normal(size=(80, 500))
    >>> y = X[:, 7] > X[:, 42]
    >>> model = PanelClassifier(n_features=2, random_state=0).fit(X, y)
    >>> model.get_support(indices=True)
    array([ 7, 42])
    >>> model.panel_.predict([[1.0, -1.0]])
    array([ True])
    """

    _needs = "a classifier that has predict_proba", "predict_proba"

    def __init__(
        self,
        estimator: Any = None,
        n_features: int = 10,
        *,
        always_include: ArrayLike | None = None,
        class_prior: Any = None,
        n_jobs: int | None = None,
        random_state: Seed = None,
    ) -> None:
        self.estimator = estimator
        self.n_features = n_features
        self.always_include = always_include
        self.class_prior = class_prior
        self.n_jobs = n_jobs
        self.random_state = random_state

    def __sklearn_tags__(self) -> Tags:
        tags, inner = super().__sklearn_tags__(), get_tags(self._full_estimator())
        if inner.classifier_tags is not None:
            tags.classifier_tags.multi_class = inner.classifier_tags.multi_class
        return tags

    def _full_estimator(self) -> Any:
        if self.estimator is not None:
            return self.estimator
        return VotingGibbsClassifier(class_prior=self.class_prior)

    def _has_prior(self) -> bool:
        return self.class_prior is not None

    @staticmethod
    def _means_from(outcome: Any, model: Any, X: Matrix) -> FloatArray:
        own = np.asarray(getattr(model, "classes_", outcome.labels))
        order, classes = np.argsort(own), outcome.labels.tolist()
        if own[order].tolist() != classes:
            raise ValueError(
                f"estimator has the classes {own.tolist()}, but y holds {classes}."
            )
        proba = np.asarray(model.predict_proba(X), dtype=np.float64).T[order]
        return proba / proba.sum(axis=0)

    # Made on demand, so that a stored fit does not depend on scikit-learn's version.
    @property
    def panel_(self) -> Any:
        """The formula on the panel's columns, as a plain scikit-learn model."""
        check_is_fitted(self)
        panel, (coef, intercept) = LogisticRegression(), self._formula()
        panel.classes_ = self.classes_.copy()
        panel.n_iter_ = np.zeros(1, dtype=np.int32)
        return plain_model(panel, coef, intercept, *self._own_columns())

    def _log_proba(self, X: Matrix) -> FloatArray:
        return self._scores(X) + self._log_prior_ratio_
