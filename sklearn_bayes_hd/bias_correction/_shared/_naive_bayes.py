"""What the two naive Bayes classifiers share: class prior and temperature."""

from abc import abstractmethod
from collections.abc import Callable
from typing import Generic, Protocol, TypeVar

import numpy as np
from sklearn.utils.validation import check_is_fitted

from ..._base import BaseClassifier
from ..._numerics import log_sum_exp
from ..._rows import Rows
from ..._typing import FloatArray, IntArray, Matrix
from ._grid import Grid
from ._prevalidation import (
    Folds,
    Prevalidated,
    Relatives,
    learn_temperature,
    tempered_softmax,
)
from ._repetition import repetition
from ._screening import NO_DISCARDS, Discards, ScreeningMixin

# The log Bayes factor at which held-out rows refute the adjustment factor.
_REFUTATION = 4.0


class Posterior(Protocol):
    """The posterior of a model's log hyperparameter."""

    @property
    def grid(self) -> Grid: ...

    def typical_value(self) -> float:
        """Return the hyperparameter that shrinks effects as the posterior does."""


Model = TypeVar("Model", bound=Posterior)
Statistics = TypeVar("Statistics")


class BaseNaiveBayes(ScreeningMixin, BaseClassifier, Generic[Model, Statistics]):
    """A screened classifier whose features are independent given one hyperparameter."""

    _allows_zero_prior = True

    @abstractmethod
    def _summarize(self, X: Matrix, y: IntArray) -> tuple[Statistics, Discards]:
        """Screen. Return all features' sufficient statistics, and the discards."""

    @abstractmethod
    def _model(self, discards: Discards) -> Model:
        """Return the hyperparameter's posterior, given the kept features."""

    @abstractmethod
    def _tabulate(self, model: Model, predictor: Model) -> None:
        """Keep the posterior of `model`, and what predictions need of `predictor`."""

    @abstractmethod
    def _overstatement(
        self,
        X: Matrix,
        y: IntArray,
        model: Model,
        discards: Discards,
        design_effect: float,
    ) -> tuple[FloatArray, float]:
        """Return the training rows' `score_residuals`, and the factor for luck."""

    @abstractmethod
    def _hold_out(
        self, statistics: Statistics, X: Matrix, y: IntArray
    ) -> Callable[[float], FloatArray]:
        """Screen and fit without these rows.

        Return a function from the hyperparameter to their log-likelihoods by class.
        """

    @property
    @abstractmethod
    def _n_nodes(self) -> int:
        """The number of nodes in the hyperparameter's grid."""

    @abstractmethod
    def _log_joint(self, kept: Matrix) -> FloatArray:
        """Return log posterior mass plus log-likelihood, by row, class and node."""

    def _check_params(self) -> None:
        self._check_screening_params()

    def _fit(self, rows: Rows, *, has_folds: bool = True) -> None:
        self.class_count_ = np.bincount(rows.y)
        shares = self.class_count_ * np.exp(self._log_prior_ratio_)
        shares += self.class_prior is None  # A learned prior adds a case to each class.
        self.class_prior_ = shares / shares.sum()

        statistics, discards = self._summarize(rows.X, rows.y)
        model = predictor = self._model(discards)
        if self.temperature == "auto":
            relatives = Relatives(rows.y, 1.0)  # A pool allows for them itself.
            if has_folds:
                relatives = Relatives.of(rows, self._kept_columns(rows.X))
            residuals, luck = self._overstatement(
                rows.X, rows.y, model, discards, relatives.design_effect
            )
            self.temperature_ = repetition(residuals) * luck
            keys = residuals[np.arange(rows.y.size), rows.y]
            if has_folds and (folds := self._inner_folds(rows.y, relatives, keys)):
                predictor = self._prevalidate(rows, folds, statistics, model, discards)
        else:
            self.temperature_ = float(self.temperature)
        self._tabulate(model, predictor)

    def _prevalidate(
        self,
        training: Rows,
        folds: Folds,
        statistics: Statistics,
        model: Model,
        discards: Discards,
    ) -> Model:
        """Revise `temperature_`, and return the model that it goes with."""
        X, y, analytic = training.by_row, training.y, self.temperature_
        fits = [self._hold_out(statistics, X[rows], y[rows]) for rows in folds.held_out]
        # A class that is never held out must not compete: nothing would speak for it.
        classes, held_out_y = np.unique(y[folds.rows], return_inverse=True)

        def scores_of(candidate: Model) -> FloatArray:
            value = candidate.typical_value()
            scores = np.vstack([predict(value) for predict in fits])[:, classes]
            return scores - scores.mean(axis=1, keepdims=True)

        def judge(scores: FloatArray, centre: float) -> Prevalidated:
            proba = tempered_softmax(scores, self.class_count_[classes] + 1)
            return learn_temperature(proba, held_out_y, centre, folds.row_weight)

        scores = scores_of(model)
        self.temperature_, log_evidence = judge(scores, analytic)
        if self.temperature_ >= analytic or not discards.total:
            return model

        # The factor may have shrunk real effects away, which no temperature undoes.
        plain = self._model(NO_DISCARDS)
        plain_scores = scores_of(plain)
        as_confident = np.abs(plain_scores).sum() / np.abs(scores).sum()
        rival = judge(plain_scores, self.temperature_ * as_confident)
        if rival.log_evidence < log_evidence + _REFUTATION:
            return model
        self.temperature_, self.correct_bias_ = rival.temperature, False
        return plain

    def _uncorrected_posterior(self) -> FloatArray:
        """Return the hyperparameter's values and masses, with no adjustment factor."""
        check_is_fitted(self)
        return np.exp(self._model(NO_DISCARDS).grid)

    def _log_proba(self, X: Matrix) -> FloatArray:
        batches = self._kept_batches(X, self.classes_.size * self._n_nodes)
        log_likelihood = np.vstack(
            [log_sum_exp(self._log_joint(kept), axis=2) for kept in batches]
        )
        # With a large constant left in, adding the prior would round it away.
        log_likelihood -= log_likelihood.max(axis=1, keepdims=True)
        with np.errstate(divide="ignore"):
            return log_likelihood / self.temperature_ + np.log(self.class_prior_)
