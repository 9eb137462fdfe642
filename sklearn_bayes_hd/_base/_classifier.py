"""What a classifier has: labels, a class prior and the methods that predict."""

from abc import abstractmethod
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import expit, log_softmax, logit, logsumexp
from sklearn.base import ClassifierMixin
from sklearn.utils import get_tags

from .._input import class_shares, warn_if_misaligned
from .._numerics import ignore_underflow
from .._outcomes import Classes
from .._rows import Rows
from .._typing import FloatArray, Matrix
from ._base_model import BaseModel

# A hard vote's share or a prior can be 0, but metrics need finite scores.
_LOG_OF_ZERO = -745.0


class BaseClassifier(ClassifierMixin, BaseModel):
    """A classifier defined by `_fit`, whose y holds class indices, and `_log_proba`.

    `_log_prior_ratio_` holds log(class_prior / training share) for each class, or
    zeros. A subclass adds it to the logits of each draw, before it averages them.
    """

    _outcome = Classes
    _added_parameters: ClassVar[dict[str, Any]] = {"class_prior": None}

    _allows_zero_prior: ClassVar[bool] = False

    class_prior: Any = None

    @abstractmethod
    def _log_proba(self, X: Matrix) -> FloatArray:
        """Return log class probabilities, up to a constant for each row."""

    def _remember(self, rows: Rows) -> None:
        super()._remember(rows)
        assert isinstance(rows.outcome, Classes)
        self.classes_ = rows.outcome.labels
        labels = self.classes_.tolist()
        if len(labels) == 1:
            raise ValueError(
                f"{type(self).__name__} needs at least two classes, but y holds only "
                f"one class: {labels[0]!r}."
            )
        if len(labels) > 2 and not get_tags(self).classifier_tags.multi_class:
            listed = ", ".join(map(repr, labels[:10])) + ", ..." * (len(labels) > 10)
            raise ValueError(
                f"Only binary classification is supported. y holds {len(labels)} "
                f"classes ({listed}): wrap {type(self).__name__} in "
                "OneVsRestClassifier, or use BiasCorrectedGaussianNB."
            )
        self._log_prior_ratio_ = np.zeros(len(labels))
        if self.class_prior is not None:
            training_shares = np.bincount(rows.y, rows.weights)
            training_shares = training_shares / training_shares.sum()
            population_shares = class_shares(
                self.class_prior, labels, allow_zero=self._allows_zero_prior
            )
            with np.errstate(divide="ignore"):
                self._log_prior_ratio_ = np.log(population_shares / training_shares)

    def _new_outcome(self, y: NDArray[Any]) -> Classes:
        index_of = {label: k for k, label in enumerate(self.classes_.tolist())}
        if unseen := [label for label in y.tolist() if label not in index_of]:
            raise ValueError(
                f"y holds {unseen[0]!r}, which is not among the classes {[*index_of]}."
            )
        return Classes(np.array([index_of[k] for k in y.tolist()]), self.classes_)

    def _migrate(self, version: int) -> None:
        super()._migrate(version)
        if version < 2:
            self._log_prior_ratio_ = np.zeros(len(self.classes_))

    def predict_log_proba(self, X: Matrix) -> FloatArray:
        """Return the log of each class's posterior predictive probability.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            Rows to classify.

        Returns
        -------
        log_proba : ndarray of shape (n_samples, n_classes)
            Columns are in the order of ``classes_``.
        """
        X = self._check_new_rows(X)
        return self._adapted_log_proba(X, self._predict_checked(X))

    @ignore_underflow
    def _adapted_log_proba(self, X: Matrix, log_proba: FloatArray) -> FloatArray:
        if not (adaptation := self._adaptation):
            return log_proba
        scores = adaptation.scores(X, log_proba.clip(_LOG_OF_ZERO).T)
        return log_softmax(scores.T, axis=1)

    @np.errstate(under="ignore", divide="ignore")
    def _adapted_limits(self, X: Matrix, limits: FloatArray, tail: float) -> FloatArray:
        if not (adaptation := self._adaptation):
            return limits
        log_proba = self._predict_checked(X).clip(_LOG_OF_ZERO)
        centres = adaptation._replace(flattening=1.0).scores(X, log_proba.T)
        before, after = log_odds(log_proba), log_odds(log_softmax(centres.T, axis=1))
        lower, upper = expit(adaptation.limits(logit(limits), before, after, tail)).T
        proba = np.exp(self._adapted_log_proba(X, log_proba)).T
        return np.array([np.minimum(lower, proba), np.maximum(upper, proba)]).T

    @ignore_underflow
    def _predict_checked(self, X: Matrix) -> FloatArray:
        """Return the log class probabilities of checked rows."""
        return log_softmax(self._log_proba(X), axis=1)

    def decision_function(self, X: Matrix) -> FloatArray:
        """Return log odds, which still rank rows whose probabilities round to 0 or 1.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            Rows to classify.

        Returns
        -------
        scores : ndarray of shape (n_samples,) or (n_samples, n_classes)
            For each class, the log of its probability over that of all others. With
            two classes, those of ``classes_[1]`` alone.
        """
        log_proba = np.nan_to_num(self.predict_log_proba(X), neginf=_LOG_OF_ZERO)
        if len(self.classes_) == 2:
            return log_proba[:, 1] - log_proba[:, 0]
        return log_odds(log_proba)

    @ignore_underflow
    def predict_proba(self, X: Matrix) -> FloatArray:
        """Return each class's posterior predictive probability.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            Rows to classify.

        Returns
        -------
        proba : ndarray of shape (n_samples, n_classes)
            Columns are in the order of ``classes_``.
        """
        return np.exp(self.predict_log_proba(X))

    def predict(self, X: Matrix) -> NDArray[Any]:
        """Return the most probable class; a tie goes to the first.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            Rows to classify.

        Returns
        -------
        y : ndarray of shape (n_samples,)
            Predicted labels.
        """
        most_probable = self.predict_proba(X).argmax(axis=1)
        return self.classes_[most_probable]

    def score(
        self, X: Matrix, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> float:
        """Return the share of rows that `predict` gets right.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            Test rows.
        y : array-like of shape (n_samples,)
            Their labels, which are matched by position.
        sample_weight : array-like of shape (n_samples,), default=None
            How many times each row counts.

        Returns
        -------
        score : float
            At most 1.
        """
        warn_if_misaligned(X, y)
        return super().score(X, y, sample_weight)


@ignore_underflow
def log_odds(log_proba: FloatArray) -> FloatArray:
    """Return log(p / (1 - p)) of the classes on axis 1, even where p rounds to 1."""
    is_top = np.zeros(log_proba.shape, dtype=bool)
    np.put_along_axis(is_top, log_proba.argmax(axis=1, keepdims=True), True, axis=1)
    others = np.where(is_top, -np.inf, log_proba)
    of_top = logsumexp(others, axis=1, keepdims=True)
    return log_proba - np.where(is_top, of_top, np.log1p(-np.exp(others)))
