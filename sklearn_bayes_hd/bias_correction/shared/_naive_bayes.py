"""What the two naive Bayes classifiers share: class prior and temperature."""

from abc import abstractmethod

import numpy as np
from numpy.typing import ArrayLike

from ..._base import BaseClassifier
from ..._typing import FloatArray, IntArray, Matrix
from ._screening import ScreeningMixin

_BATCH_ROWS, _BATCH_VALUES = 1024, 2**21


class BaseNaiveBayes(ScreeningMixin, BaseClassifier):
    """A screened classifier whose features are independent given one hyperparameter."""

    class_prior: ArrayLike | None

    @abstractmethod
    def _fit_likelihood(self, X: Matrix, y: IntArray) -> None:
        """Screen, find the hyperparameter's posterior, and set `temperature_`."""

    @property
    @abstractmethod
    def _n_nodes(self) -> int:
        """The number of nodes in the hyperparameter's grid."""

    @abstractmethod
    def _log_joint(self, kept: Matrix) -> FloatArray:
        """Return log posterior mass plus log-likelihood, by row, class and node."""

    def _check_params(self) -> None:
        self._check_screening_params()

    def _fit(self, X: Matrix, y: IntArray) -> None:
        self.class_count_ = np.bincount(y)
        self.class_prior_ = _class_prior(self.class_prior, self.class_count_)
        self._fit_likelihood(X, y)

    def _log_likelihood(self, kept: Matrix) -> FloatArray:
        joint = self._log_joint(kept)
        top = joint.max(axis=2)
        joint -= top[:, :, None]
        return top + np.log(np.exp(joint, out=joint).sum(axis=2))

    def _log_proba(self, X: Matrix) -> FloatArray:
        n_rows = 1 + _BATCH_VALUES // (self.classes_.size * self._n_nodes)
        batches = self._kept_batches(X, min(n_rows, _BATCH_ROWS))
        log_likelihood = np.vstack([self._log_likelihood(kept) for kept in batches])
        # With a large constant left in, adding the prior would round it away.
        log_likelihood -= log_likelihood.max(axis=1, keepdims=True)
        with np.errstate(divide="ignore"):
            return log_likelihood / self.temperature_ + np.log(self.class_prior_)


def _class_prior(given: ArrayLike | None, class_count: IntArray) -> FloatArray:
    if given is None:
        return (class_count + 1) / np.sum(class_count + 1)
    message = (
        f"class_prior must be None or {class_count.size} probabilities, one for each "
        f"class, that sum to 1; got {given!r}."
    )
    try:
        prior = np.array(given, dtype=np.float64)
    except (TypeError, ValueError):
        raise TypeError(message) from None
    if prior.shape != class_count.shape or not (
        np.all(prior >= 0) and np.isclose(prior.sum(), 1)
    ):
        raise ValueError(message)
    return prior / prior.sum()
