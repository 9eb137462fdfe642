"""One way to ask any survival model for its risks: ours, or scikit-survival's."""

from typing import Any

import numpy as np

from .._competing_risks import CompetingRisks, read_causes
from .._input import plain_text, position_of_label, read_survival
from .._typing import FloatArray, Matrix
from .._wrapped import transformed, unwrap
from ._times import ObservedTimes

# Models from these modules predict a sum of cumulative hazards, which may be 0. The
# others predict on a log scale.
_OF_HAZARDS = ("sksurv.ensemble.forest", "sksurv.tree")


def observed_times(
    y: Any, is_competing: bool, pos_label: Any, horizons: Any = ()
) -> ObservedTimes:
    """Read y. Among competing causes, `pos_label` names the event."""
    if not is_competing:
        if pos_label is not None:
            raise ValueError("pos_label names a cause only for CompetingRisks.")
        time, event = read_survival(y)
        return ObservedTimes(time, event, event, tuple(horizons))
    if pos_label is None:
        raise ValueError("Set pos_label to the cause of interest, such as 1.")
    time, cause = read_causes(y)
    event = cause.astype(str) == plain_text(pos_label)
    return ObservedTimes(time, event, cause > 0, tuple(horizons))


def predicted_risks(
    estimator: Any, X: Matrix, times: Any, pos_label: Any
) -> FloatArray:
    """Return the rows' log hazard ratios, and then their risks by each of the times."""
    model, steps = unwrap(estimator)
    X = transformed(steps, X)
    scores = model.predict(X)
    if isinstance(model, CompetingRisks):
        cause = position_of_label(pos_label, model.causes_)
        scores = scores[:, cause]
    elif type(model).__module__.startswith(_OF_HAZARDS):
        scores = np.log1p(scores)
    if not len(times):
        return scores[:, None]
    if isinstance(model, CompetingRisks):
        risks = model.predict_incidence(X, times)[:, cause]
    elif hasattr(model, "predict_survival"):
        risks = 1 - model.predict_survival(X, times)
    elif hasattr(model, "predict_survival_function"):
        curves = model.predict_survival_function(X)
        passed = np.searchsorted(curves[0].x, times, side="right")
        steps = np.maximum(passed - 1, 0)
        risks = (passed > 0) * (1 - np.array([c.a * c.y[steps] + c.b for c in curves]))
    else:
        raise TypeError(f"times needs curves, which {type(model).__name__} lacks.")
    return np.column_stack([scores, risks])
