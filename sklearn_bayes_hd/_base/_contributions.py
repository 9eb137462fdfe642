"""A prediction as a sum of what each feature contributes.

A linear score has such terms. Where scores pass through a curved function, its slopes
are averaged along the straight path from a row of which nothing is known, so that the
terms still sum to the whole change (Aumann and Shapley 1974).
"""

from abc import abstractmethod
from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import log_softmax, softmax

from .._input import coding_of, position_of_label
from .._memory import check_memory
from .._numerics import ignore_underflow, single_threaded_blas
from .._outcomes import along_path
from .._typing import FloatArray, IntArray, Matrix
from ._adaptation import Adaptation
from ._base_model import BaseModel
from ._classifier import BaseClassifier, log_odds


class Terms(NamedTuple):
    """The scores of a row of NaN, and what a row adds to them, by output and feature.

    With classes the terms may be approximate.
    """

    start: FloatArray
    by_feature: FloatArray


class ExplainedModel(BaseModel):
    """A model that can tell the `Terms` of a row."""

    @abstractmethod
    def _terms(self, rows: Iterator[FloatArray]) -> Iterator[Terms]:
        """Yield the `Terms` of each checked row, given as a dense one-row matrix."""

    def _predictors_of(self, pos_label: Any) -> tuple[IntArray, int, Any]:
        """Return a class's linear predictors, their sign for it, and their labels."""
        if not isinstance(self, BaseClassifier):
            if pos_label is not None:
                raise ValueError(f"Only a classifier has a pos_label: {pos_label!r}.")
            return np.arange(1), 1, None
        classes = self.classes_
        asked = np.arange(len(classes) == 2, len(classes))
        if pos_label is not None:
            asked = np.array([position_of_label(pos_label, classes)])
        if len(classes) == 2:  # They share one predictor, which is the second's.
            return np.arange(1), 2 * asked[0] - 1, classes[asked]
        return asked, 1, classes[asked]

    @ignore_underflow
    def feature_contributions(self, X: Matrix) -> FloatArray:
        """Return how far each feature moves each row's prediction.

        A row's contributions sum to its ``decision_function``, or else its ``predict``,
        less that of a row of which nothing is known. They explain the model, and prove
        no cause. Read more in the :ref:`manual <contributions>`.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            Rows to explain. A missing value contributes 0.

        Returns
        -------
        contributions : ndarray of shape (n_samples, n_features)
            In log odds, log hazard ratios or the units of y. With more than two
            classes, a last axis has one for each class.
        """
        X = self._check_new_rows(X)
        X = X.tocsr() if sparse.issparse(X) else X
        n_classes = len(self.classes_) if isinstance(self, BaseClassifier) else 0
        coding = coding_of(self)
        shape = (X.shape[0], self.n_features_in_, n_classes if n_classes > 2 else 1)
        check_memory(
            8.0 * np.prod(shape, dtype=float),
            cause=f"The contributions to {X.shape[0]} rows",
            remedy="Pass fewer rows at a time.",
        )
        result = np.empty(shape)
        with single_threaded_blas():
            terms = self._terms(_dense_rows(X))
            if adaptation := self._adaptation:
                terms = map(partial(_adapted, adaptation), terms, _dense_rows(X))
            by_row: Iterator[FloatArray] = (each.by_feature for each in terms)
            if isinstance(self, BaseClassifier):
                by_row = map(
                    _of_log_odds,
                    terms,
                    self._adapted_log_proba(X, self._predict_checked(X)),
                )
            for out, by_output in zip(result, by_row, strict=True):
                out[:] = coding.summed(by_output[-shape[2] :]).T
        return result if n_classes > 2 else result[..., 0]


def _dense_rows(X: Matrix) -> Iterator[FloatArray]:
    for i in range(X.shape[0]):
        yield (X[[i]].toarray() if sparse.issparse(X) else X[[i]]).astype(np.float64)


def _adapted(adaptation: Adaptation, terms: Terms, row: FloatArray) -> Terms:
    start = adaptation.scores(row * np.nan, terms.start[:, None])[:, 0]
    return Terms(start, adaptation.terms(row, terms.by_feature))


def _of_log_odds(terms: Terms, log_proba: FloatArray) -> FloatArray:
    """Turn the terms of logits into those of each class's odds against all others."""
    start, own = log_softmax(terms.start), np.eye(len(log_proba))

    def slopes_at(logits: FloatArray) -> FloatArray:
        return own - softmax(np.where(own, -np.inf, logits), axis=1)

    parts = along_path(slopes_at, start, log_proba) @ terms.by_feature
    # What the approximations leave goes to the features in proportion to their sizes.
    before, after = log_odds(np.array([start, log_proba]))
    sizes, left = np.abs(parts), after - before - parts.sum(axis=1)
    totals = sizes.sum(axis=1, keepdims=True)
    return parts + left[:, None] * (sizes / np.where(totals > 0, totals, 1))
