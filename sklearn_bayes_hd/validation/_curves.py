"""The points of a report's figure. Cohorts and repeats are taken together."""

from typing import Any

import numpy as np
from scipy.special import expit, logit, ndtri
from sklearn.metrics import roc_curve
from sklearn.preprocessing import SplineTransformer

from .._scoring import INFLATION, ObservedNumbers, ObservedTimes, aalen_johansen
from .._typing import FloatArray, IntArray
from ._question import Question

_N_POINTS, _LEAST_RISK, _PENALTY, _N_STEPS = 100, 1e-4, 0.01, 12


def curves_of(
    question: Question, runs: list[list[FloatArray]], is_cross_validated: bool
) -> dict[str, Any]:
    """Return each panel's points. In lists, the model comes before its rival."""
    observed, models = question.observed, np.concatenate(runs, axis=1)
    patients = np.tile(question.patients, len(runs))
    z = ndtri((1 + question.level) / 2) * np.sqrt(
        INFLATION if is_cross_validated else 1
    )
    if isinstance(observed, ObservedNumbers):
        x, y = models[0, :, 0], np.tile(observed.y, len(runs))
        smooth = _smooth(x, y, np.ones(len(y)), patients, z, is_risk=False)
        first = {"rows": (runs[0][0][:, 0], observed.y)}
        return {"calibration": first | {"smooth": smooth, "of": "value"}}
    curves: dict[str, Any] = {}
    if isinstance(observed, ObservedTimes):
        curves["incidence"] = _thirds(observed, runs[0][0][:, 0])
        if not observed.horizons:
            return curves
        risks, (controls, cases) = models[:, :, -1], observed.as_classes()[-1]
        subject = f"risk by time {observed.horizons[-1]:g}"
    else:
        # Without a class of cases, the rarest is drawn against the others.
        counts, k = observed.target.sum(axis=0), observed.positive
        k = int(np.argmin(np.where(counts, counts, np.inf))) if k is None else k
        risks, cases = models[:, :, k], observed.target[:, k]
        controls, subject = 1 - cases, f"risk of {observed.classes[k]}"
    if not (cases.any() and controls.any()):
        return curves
    y, weights = (np.tile(v, len(runs)) for v in (cases > 0, cases + controls))
    cuts = np.linspace(0.01, np.quantile(risks[0], 0.99).clip(0.05, 0.95), _N_POINTS)
    return curves | {
        "roc": [roc_curve(y, risk, sample_weight=weights)[:2] for risk in risks],
        "calibration": {
            "rows": (runs[0][0][:, -1 if isinstance(observed, ObservedTimes) else k],),
            "smooth": _smooth(risks[0], y, weights, patients, z, is_risk=True),
            "of": subject,
        },
        "decision": {
            "thresholds": cuts,
            "models": [_net_benefit(risk, y, weights, cuts) for risk in risks],
            "all": _net_benefit(np.ones(len(y)), y, weights, cuts),
            "of": subject,
        },
    }


def _thirds(observed: ObservedTimes, scores: FloatArray) -> dict[int, Any]:
    third = np.searchsorted(np.quantile(scores, [1 / 3, 2 / 3]), scores)
    return {
        k: aalen_johansen(observed.take(np.flatnonzero(third == k)))
        for k in np.unique(third).tolist()
    }


def _net_benefit(
    risk: FloatArray, y: Any, weights: FloatArray, cuts: FloatArray
) -> FloatArray:
    # (true positives - false positives * odds of the threshold) / rows
    gains = (np.where(y, 1, -cut / (1 - cut)) * (risk >= cut) for cut in cuts)
    return np.array([np.average(gain, weights=weights) for gain in gains])


def _smooth(
    x: FloatArray,
    y: Any,
    weights: FloatArray,
    patients: IntArray,
    z: float,
    *,
    is_risk: bool,
) -> FloatArray:
    """Return predictions, a spline of y on them, and limits of z standard errors."""
    x = logit(x.clip(_LEAST_RISK, 1 - _LEAST_RISK)) if is_risk else x
    ends = np.quantile(x, [0.01, 0.99])
    knots = np.unique([*ends, np.median(x)]) if np.ptp(ends) else ends[0] + np.arange(2)
    splines = SplineTransformer(degree=2, knots=knots[:, None], extrapolation="linear")
    grid = np.linspace(ends[0], ends[1], _N_POINTS)
    basis, at = splines.fit_transform(x[:, None]), splines.transform(grid[:, None])
    # Newton's method. The band needs its Hessian, which scikit-learn does not give.
    offset = 0 if is_risk else np.mean(y)
    coef, ridge = np.zeros(basis.shape[1]), _PENALTY * np.eye(basis.shape[1])
    for _ in range(_N_STEPS):
        means = expit(basis @ coef) if is_risk else offset + basis @ coef
        curvature = weights * (means * (1 - means) if is_risk else 1)
        hessian = basis.T * curvature @ basis + ridge
        coef += np.linalg.solve(hessian, weights * (y - means) @ basis - ridge @ coef)
    curve = offset + at @ coef
    # The sandwich H^-1 (sum over patients of score score') H^-1
    scores = [np.bincount(patients, b * weights * (y - means)) for b in basis.T]
    reach = np.linalg.solve(hessian, at.T)
    variances = np.sum(reach * (np.inner(scores, scores) @ reach), axis=0)
    errors = np.sqrt(variances.clip(0))
    points = np.array([grid, curve, curve - z * errors, curve + z * errors])
    return expit(points) if is_risk else points
