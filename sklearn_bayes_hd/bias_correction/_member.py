"""Gaussian naive Bayes as a member of a pool."""

from functools import cached_property
from typing import Any

import numpy as np
from scipy.optimize import fminbound

from .._base import Training
from .._numerics import log_sum_exp
from .._outcomes import Outcome
from .._rows import take_columns
from .._typing import FloatArray, Matrix
from ._gaussian._g_prior import Features, GaussianModel
from ._gaussian._predictive import log_densities, log_likelihood
from ._gaussian_nb import BiasCorrectedGaussianNB
from ._shared._grid import Grid
from ._shared._screening import Discards

_LOG_G_BOUNDS, _LOG_G_TOLERANCE = (-15, 15), 0.05


class _ModalModel(GaussianModel):
    """Takes g at its mode: averaging over it does little that stacking does not."""

    @cached_property
    def grid(self) -> Grid:
        def loss(log_g: float) -> float:
            return -self.log_density(np.array([log_g]))[0]

        mode = fminbound(loss, *_LOG_G_BOUNDS, xtol=_LOG_G_TOLERANCE)
        return Grid(np.array([mode]), np.zeros(1))


class _ModalNB(BiasCorrectedGaussianNB):
    def _model(self, discards: Discards) -> GaussianModel:
        return _ModalModel(self.class_count_, self._features(), discards)


class NaiveBayesMember:
    """A `MemberKind`. It needs no folds of its own, since stacking calibrates it."""

    concentration, n_models = 0.15, 1
    sees_ranks, samples = False, False

    def fit(self, training: Training) -> dict[str, Any]:
        model = _ModalNB()
        model._remember(training.rows)
        model._fit(training.rows, has_folds=False)
        return _state(vars(model))

    def scores(self, state: Any, X: Matrix, outcome: type[Outcome]) -> FloatArray:
        kept, features = take_columns(X, state["kept"]), Features(**state["features"])
        joint = log_likelihood(kept, features, state["gs"]) + state["log_masses"]
        by_class = log_sum_exp(joint, axis=2)
        by_class -= by_class.max(axis=1, keepdims=True)
        return (by_class / state["temperature"] + np.log(state["shares"])).T[None]

    def terms(self, state: Any, row: FloatArray, outcome: type[Outcome]) -> FloatArray:
        features, g = Features(**state["features"]), state["log_masses"].argmax()
        terms = np.zeros((1, len(state["shares"]), row.size))
        values = row[0, state["kept"]]
        terms[..., state["kept"]] = log_densities(values, features, state["gs"][g])
        return terms / state["temperature"]

    def importances(self, state: Any, n_features: int) -> FloatArray:
        sizes = np.zeros((1, n_features))
        sizes[0, state["kept"]] = state["scores"]
        return sizes

    def load(self, state: Any, n_features: int) -> dict[str, Any]:
        if "_format_version_" in state:  # Format 2 held the whole estimator.
            state = _state(state)
        Features(**state["features"]).check_stored(len(state["kept"]))
        return state


def _state(attributes: Any) -> dict[str, Any]:
    names = ("kept", "features", "gs", "log_masses")
    return {name: attributes[f"_{name}_"] for name in names} | {
        "scores": attributes["scores_"][attributes["_kept_"]],
        "shares": attributes["class_count_"] / attributes["class_count_"].sum(),
        "temperature": attributes["temperature_"],
    }
