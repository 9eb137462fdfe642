"""What all classifiers share: labels, all-or-nothing fitting and prediction."""

from abc import ABC, abstractmethod
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_consistent_length, get_tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from ._typing import FloatArray, IntArray, Matrix
from ._input import canonical_sparse, plain_labels

# Raise this, and migrate in __setstate__, when the meaning of fitted state changes.
FORMAT_VERSION = 1


class BaseClassifier(ClassifierMixin, BaseEstimator, ABC):
    """A classifier defined by `_fit` and `_log_proba`.

    Every fitted attribute, private ones too, ends in an underscore and holds only
    arrays, numbers, strings, lists and dicts with string keys.
    """

    # Dense features of these types reach `_fit` and `_log_proba` without a copy.
    _other_dtypes: tuple[type, ...] = ()

    @abstractmethod
    def _check_params(self) -> None:
        """Raise if a parameter is invalid, whatever the data."""

    @abstractmethod
    def _fit(self, X: Matrix, y: IntArray) -> None:
        """Set the fitted attributes, from checked features and class indices."""

    @abstractmethod
    def _log_proba(self, X: Matrix) -> FloatArray:
        """Return log class probabilities, up to a constant for each row."""

    def _check_features(self, X: Matrix, *, reset: bool) -> Matrix:
        """Return `X` as a dense array, or as a canonical CSR or CSC array of floats."""
        if sparse.issparse(X):
            # First, since a change of dtype would trust the indices.
            X = canonical_sparse(X)
        checked = validate_data(
            self,
            X,
            reset=reset,
            accept_sparse=("csr", "csc"),
            dtype=(np.float64, np.float32, *self._other_dtypes),
        )
        if not sparse.issparse(checked):
            return checked
        if not sparse.issparse(X):  # It was a frame of sparse columns.
            checked = canonical_sparse(checked)
        return checked if checked.dtype.kind == "f" else checked.astype(np.float64)

    def fit(self, X: Matrix, y: ArrayLike) -> Self:
        """Fit the model. An error or an interrupt leaves the estimator as it was.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            Training data.
        y : array-like of shape (n_samples,)
            Class labels.

        Returns
        -------
        self : object
            The fitted estimator.
        """
        self._check_params()
        draft = self._draft()
        labels = draft._check_labels(y)
        X = draft._check_features(X, reset=True)
        check_consistent_length(X, labels)
        draft._fit(X, draft._encode_labels(labels))
        draft._format_version_ = FORMAT_VERSION
        self.__dict__ = draft.__dict__
        return self

    def _draft(self) -> Self:
        """Return a stand-in with the same parameters and no fitted state."""
        draft = object.__new__(type(self))
        draft.__dict__ = {k: v for k, v in vars(self).items() if not k.endswith("_")}
        return draft

    def _check_labels(self, y: ArrayLike) -> NDArray[Any]:
        labels = validate_data(self, y=plain_labels(y))
        check_classification_targets(labels)
        return labels

    def _encode_labels(self, labels: NDArray[Any]) -> IntArray:
        self.classes_, indices = np.unique(labels, return_inverse=True)
        n_classes = len(self.classes_)
        if n_classes == 1:
            raise ValueError(
                f"{type(self).__name__} needs at least two classes, but y holds only "
                f"one class: {self.classes_.tolist()[0]!r}."
            )
        if n_classes > 2 and not get_tags(self).classifier_tags.multi_class:
            raise ValueError(
                f"Only binary classification is supported. y holds {n_classes} "
                f"classes: wrap {type(self).__name__} in OneVsRestClassifier, or use "
                "BiasCorrectedGaussianNB."
            )
        return indices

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
        check_is_fitted(self)
        log_proba = self._log_proba(self._check_features(X, reset=False))
        log_proba = log_proba - log_proba.max(axis=1, keepdims=True)
        return log_proba - np.log(np.exp(log_proba).sum(axis=1, keepdims=True))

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

    def __setstate__(self, state: dict[str, Any]) -> None:
        version = state.get("_format_version_", FORMAT_VERSION)
        if version > FORMAT_VERSION:
            raise ValueError(
                f"This {type(self).__name__} was stored in format {version}, but this "
                f"release reads formats up to {FORMAT_VERSION}. Upgrade "
                "sklearn-bayes-hd."
            )
        super().__setstate__(state)
