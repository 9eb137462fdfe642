"""A fitted model's expected targets, by output and row, for each kind of outcome."""

from typing import Any

import numpy as np

from ..._base import BaseSurvival
from ..._typing import FloatArray, Matrix
from ..._wrapped import transformed, unwrap

_LEAST_PROBABILITY = 1e-7


def predictions(model: Any, X: Matrix) -> FloatArray:
    return np.asarray(model.predict(X), dtype=np.float64).reshape(1, -1)


def probabilities(classes: Any, model: Any, X: Matrix) -> FloatArray:
    """Return the probabilities in the order of `classes`, which are sorted."""
    own = np.asarray(getattr(model, "classes_", classes))
    order = np.argsort(own)
    if own[order].tolist() != classes.tolist():
        raise ValueError(
            f"estimator has the classes {own.tolist()}, but y holds {classes.tolist()}."
        )
    proba = np.asarray(model.predict_proba(X), dtype=np.float64).T[order]
    return proba / proba.sum(axis=0)


def log_hazard_ratios(times: FloatArray, model: Any, X: Matrix) -> FloatArray:
    """Return log hazard ratios, up to a constant.

    For another package's model they are derived from its survival curves at `times`.
    """
    if isinstance(model, BaseSurvival):
        return predictions(model, X)
    # Another package's risks may be on any scale, but its curves tell the hazards.
    model, steps = unwrap(model)
    if not hasattr(model, "predict_survival_function"):
        raise TypeError(
            f"estimator must have predict_survival_function; got {model!r}."
        )
    curves = model.predict_survival_function(transformed(steps, X))
    survival = np.array([curve(times.clip(*curve.domain)) for curve in curves])
    survival = survival.mean(axis=1).clip(_LEAST_PROBABILITY, 1 - _LEAST_PROBABILITY)
    return np.log(-np.log(survival))[None]
