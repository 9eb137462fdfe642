"""The members of the pool, behind one interface.

A member holds one model or several. Its fitted state is plain arrays, lists and dicts.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol

import numpy as np
from scipy import sparse
from scipy.special import log_softmax

from .._base import BaseClassifier, check_stored
from .._typing import FloatArray, IntArray, Matrix
from ..bias_correction import BiasCorrectedGaussianNB
from ..voting_gibbs import VotingGibbsClassifier
from ._anova import Anova, analyse_columns
from ._design import has_nan
from ._ridges import (
    MODELS_PER_STAGE,
    Stage,
    check_stored_stage,
    fit_ridge,
    fit_weighted_ridge,
    ridge_importances,
    ridge_logits,
)

_FEW_CLASSES = 4
_LEAST_LOG_PROBA = -1e100


@dataclass
class Training:
    """The rows of one fit. `y` counts the classes that they hold, from 0."""

    X: Matrix
    y: IntArray
    seed: int
    is_final: bool
    can_decompose: bool

    @cached_property
    def anova(self) -> Anova:
        return analyse_columns(self.X, self.y)

    @property
    def class_shares(self) -> FloatArray:
        return np.bincount(self.y) / len(self.y)


class Member(Protocol):
    """A way to classify."""

    @property
    def n_models(self) -> int:
        """The number of models, each of which gets a weight in the pool."""

    def fit(self, training: Training) -> Any:
        """Return the fitted state."""

    def logits(self, state: Any, X: Matrix) -> FloatArray:
        """Return logits under the training shares, by model, class and row."""

    def importances(self, state: Any, n_features: int) -> FloatArray:
        """Return sizes that are free of units, by model and feature."""

    def load(self, state: Any, n_features: int, n_classes: int) -> Any:
        """Return stored state in today's format. Raise if it is damaged."""


@dataclass(frozen=True)
class _Ridge:
    fit_stages: Callable[[Matrix, IntArray, Anova, bool], list[Stage]]
    n_stages: int

    @property
    def n_models(self) -> int:
        return MODELS_PER_STAGE * self.n_stages

    def fit(self, training: Training) -> list[Stage]:
        return self.fit_stages(
            training.X, training.y, training.anova, training.can_decompose
        )

    def logits(self, state: list[Stage], X: Matrix) -> FloatArray:
        return ridge_logits(state, X)

    def importances(self, state: list[Stage], n_features: int) -> FloatArray:
        return ridge_importances(state, n_features)

    def load(self, state: list[Stage], n_features: int, n_classes: int) -> list[Stage]:
        check_stored(len(state) == self.n_stages, "a ridge lacks a stage")
        for stage in state:
            check_stored_stage(stage, n_features, n_classes)
        return state


@dataclass(frozen=True)
class _Estimator:
    """One of the package's classifiers, whose state is its attributes."""

    kind: type[BaseClassifier]
    parameters: Callable[[Training], dict[str, Any]] = lambda training: {}
    n_models = 1

    def fit(self, training: Training) -> dict[str, Any]:
        model = self.kind().set_params(
            class_prior=training.class_shares, **self.parameters(training)
        )
        return vars(model._fit_checked(training.X, training.y))

    def model(self, state: dict[str, Any]) -> Any:
        """Return the estimator that has this state."""
        model: Any = object.__new__(self.kind)
        model.__dict__.update(state)
        return model

    def logits(self, state: dict[str, Any], X: Matrix) -> FloatArray:
        return self.model(state)._predict_checked(X).T[None]

    def importances(self, state: dict[str, Any], n_features: int) -> FloatArray:
        return self.model(state).feature_importances_[None]

    def load(
        self, state: dict[str, Any], n_features: int, n_classes: int
    ) -> dict[str, Any]:
        model = self.model({})
        model.__setstate__(state)
        fits = (model.n_features_in_, len(model.classes_)) == (n_features, n_classes)
        check_stored(fits, "a member was fitted to other data")
        return vars(model)


class _NaiveBayesWithoutFolds(BiasCorrectedGaussianNB):
    """Takes its temperature from the formula: the pool prevalidates it anyway."""

    _uses_inner_folds = _checks_rows = False


def _short_chains(training: Training) -> dict[str, Any]:
    n_warmup, n_draws = (80, 300) if training.is_final else (40, 120)
    # A step visits every class, and with many the ridges carry the pool anyway.
    divisor = 2 if len(training.class_shares) > _FEW_CLASSES else 1
    return {
        "n_chains": 1,
        "n_warmup": n_warmup // divisor,
        "n_draws": n_draws // divisor,
        "n_jobs": 1,
        "random_state": training.seed,
    }


SPARSE = "voting_gibbs"
_SPARSE_MEMBER = _Estimator(VotingGibbsClassifier, _short_chains)
MEMBERS: dict[str, Member] = {
    SPARSE: _SPARSE_MEMBER,
    "naive_bayes": _Estimator(_NaiveBayesWithoutFolds),
    "ridge": _Ridge(fit_ridge, n_stages=1),
    "weighted_ridge": _Ridge(fit_weighted_ridge, n_stages=2),
}
PRESETS = {"all": list(MEMBERS), "fast": ["naive_bayes", "ridge", "weighted_ridge"]}


def member_scores(
    states: dict[str, Any], X: Matrix, class_shares: FloatArray
) -> FloatArray:
    """Return log(probability / training share), by model, class and row."""
    log_shares = np.log(class_shares)[:, None]
    logits = _logits(states, X)
    if has_nan(X):
        # A model reads NaN as the column's mean, which speaks for the larger classes.
        # That evidence is withdrawn, as far as the model relies on what is missing.
        blank = _logits(states, np.full((1, X.shape[1]), np.nan))
        reliance = normalized(model_importances(states, X.shape[1]) ** 2)
        logits -= (_gaps(X) @ reliance.T).T[:, None] * (blank - log_shares)
    return log_softmax(logits, axis=1).clip(_LEAST_LOG_PROBA) - log_shares


def sparse_member_draws(states: dict[str, Any], X: Matrix) -> FloatArray:
    """Return Voting Gibbs's log probabilities, by row, class and draw."""
    votes = _SPARSE_MEMBER.model(states[SPARSE])._proba_drawer()(X)
    return np.log(votes.clip(np.finfo(float).tiny))


def model_importances(states: dict[str, Any], n_features: int) -> FloatArray:
    """Return each feature's share of each model, by model and feature."""
    sizes = [MEMBERS[name].importances(s, n_features) for name, s in states.items()]
    return normalized(np.concatenate(sizes))


def normalized(sizes: FloatArray) -> FloatArray:
    """Return shares of the sum along the last axis, or zeros if that is 0."""
    totals = sizes.sum(axis=-1, keepdims=True)
    return sizes / np.where(totals > 0, totals, 1)


def _logits(states: dict[str, Any], X: Matrix) -> FloatArray:
    return np.concatenate([MEMBERS[name].logits(s, X) for name, s in states.items()])


def _gaps(X: Matrix) -> Matrix:
    """Return where dense or CSR data are NaN."""
    is_missing = np.isnan(X.data if sparse.issparse(X) else X)
    if sparse.issparse(X):
        return sparse.csr_array((is_missing, X.indices, X.indptr), X.shape)
    return sparse.csr_array(is_missing)
