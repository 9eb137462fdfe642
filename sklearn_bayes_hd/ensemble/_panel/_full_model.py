"""Fitting and questioning the classifier, of any kind, that a panel imitates."""

import copy
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator
from sklearn.utils.validation import has_fit_parameter

from ..._base import BaseClassifier
from ..._input import like_frame
from ..._typing import FloatArray, IntArray, Matrix
from ..._wrapped import unwrap
from ...voting_gibbs import VotingGibbsClassifier
from .._auto import AutoBayesClassifier
from .._folds import Groups, inner_splits

_N_FOLDS = 5
# These read checked numbers as they are, and need no names once they are fitted.
_NATIVE = (VotingGibbsClassifier, AutoBayesClassifier)


def seeded_clone(estimator: Any, seed: int) -> Any:
    """Return a clone in which every `random_state` of None is `seed`."""
    if isinstance(estimator, FrozenEstimator):
        return estimator
    unseeded = [
        name
        for name, value in estimator.get_params().items()
        if name.rpartition("__")[2] == "random_state" and value is None
    ]
    return clone(estimator).set_params(**dict.fromkeys(unseeded, seed))


class FullModel:
    """A fit of `estimator`, which answers for the training rows' class shares.

    A `FrozenEstimator` is not fitted again. `X` holds checked numbers, and `given` the
    same in the user's own container. `log_prior_ratio` is the shift that the
    estimator's `class_prior` asks for.
    """

    def __init__(
        self,
        estimator: Any,
        X: Matrix,
        y: NDArray[Any],
        groups: NDArray[Any] | None,
        given: Matrix,
    ) -> None:
        self._X, self._y, self._given = X, y, given
        self._is_native = type(estimator) in _NATIVE
        if isinstance(estimator, FrozenEstimator):
            self.fitted = estimator.estimator
        else:
            self.fitted = clone(estimator)
            takes_groups = groups is not None and has_fit_parameter(estimator, "groups")
            self.fitted.fit(
                given if self._is_native else self._as_given(X),
                y,
                **({"groups": groups} if takes_groups else {}),
            )
        classes = np.unique(y)
        own_classes = np.asarray(getattr(self.fitted, "classes_", classes))
        self._order = np.argsort(own_classes)
        if own_classes[self._order].tolist() != classes.tolist():
            raise ValueError(
                f"estimator has the classes {own_classes.tolist()}, but y holds "
                f"{classes.tolist()}."
            )
        self._unshifted, self.log_prior_ratio = self.fitted, np.zeros(len(classes))
        model = unwrap(self.fitted)[0]
        if isinstance(model, BaseClassifier) and model._log_prior_ratio_.any():
            self.log_prior_ratio = model._log_prior_ratio_.copy()
            self._unshifted = copy.deepcopy(self.fitted)
            unwrap(self._unshifted)[0]._log_prior_ratio_ = np.zeros(len(classes))

    def _as_given(self, X: Matrix) -> Matrix:
        return X if sparse.issparse(X) else like_frame(X, self._given)

    def predict_proba(self, X: Matrix) -> FloatArray:
        """Return the class probabilities of checked rows."""
        if self._is_native:
            return np.exp(self._unshifted._predict_checked(X))
        proba = self._unshifted.predict_proba(self._as_given(X))
        proba = np.asarray(proba, dtype=np.float64)[:, self._order]
        if not np.isfinite(proba).all():
            raise ValueError(
                f"{type(self.fitted).__name__} gave probabilities that are not finite, "
                "so no panel can imitate it."
            )
        return proba / proba.sum(axis=1, keepdims=True)

    def held_out_proba(
        self, groups: Groups, rng: np.random.Generator
    ) -> tuple[IntArray, FloatArray]:
        """Return training rows, and the probabilities from fits that lacked them.

        No row is returned for Voting Gibbs, whose average over subsets of features
        already allows for their selection.
        """
        if isinstance(self.fitted, VotingGibbsClassifier):
            proba = np.empty((0, len(self._order)))
        elif self._is_native and isinstance(self.fitted, AutoBayesClassifier):
            proba = self.fitted.cv_proba_
        else:
            proba = self._cross_validate(groups, rng)
        rows = np.flatnonzero(~np.isnan(proba[:, 0]))
        return rows, proba[rows]

    def _cross_validate(self, groups: Groups, rng: np.random.Generator) -> FloatArray:
        """Return held-out probabilities, or NaN where a fold takes a whole class."""
        X, y = self._X, self._y
        labels = np.unique(y, return_inverse=True)[1]
        proba = np.full((len(y), len(self._order)), np.nan)
        for train, test in inner_splits(_N_FOLDS, X, labels, groups, rng):
            if len(np.unique(labels[train])) == len(self._order):
                names = None if groups.names is None else groups.names[train]
                refit = FullModel(self.fitted, X[train], y[train], names, self._given)
                proba[test] = refit.predict_proba(X[test])
        return proba
