"""The metrics of predicted probabilities. Weights are by class, draw and row."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from .._input import position_of_label
from .._rows import listed
from .._typing import BoolArray, FloatArray, IntArray
from .._warnings import warn
from ._limits import Metrics, Prior

_EPSILON = np.finfo(float).eps
_MOST_STEPS, _LAST_STEP = 50, 0.02


@dataclass(frozen=True)
class ObservedClasses:
    """`labels` and `positive`, the class of the cases, are positions in `classes`."""

    labels: IntArray
    classes: list[Any]
    positive: int | None
    thresholds: tuple[float, ...] = ()

    @property
    def target(self) -> FloatArray:
        return np.eye(len(self.classes))[self.labels]

    def take(self, rows: IntArray) -> Self:
        return replace(self, labels=self.labels[rows])

    def weigh(self, weights: FloatArray, prior: Prior) -> FloatArray:
        seen = self.labels == np.arange(len(self.classes))[:, None]
        return prior.add_patient(seen[:, None] * weights)

    def warn_if_impossible(self, proba: FloatArray) -> None:
        """Name the rows whose true class was given no chance."""
        rows = np.flatnonzero(proba[np.arange(len(proba)), self.labels] < _EPSILON)
        if len(rows):
            warn(
                "The true class has a probability of 0 at positions "
                f"{listed(rows.tolist())}. "
                "One such row can decide the log loss and the calibration slope. If "
                "the probabilities were rounded, give more digits."
            )

    def scorer(self, proba: FloatArray) -> Callable[[FloatArray, Prior], Metrics]:
        is_binary, seen = len(self.classes) == 2, self.target.T
        log_losses = -np.log(proba.T.clip(_EPSILON))
        # sum over classes of ([class is true] - p)^2, halved for two as in scikit-learn
        squares = (1 - 2 * proba.T + np.sum(proba**2, axis=1)) / (1 + is_binary)
        losses = np.stack([log_losses, squares], axis=2)
        ranked = [1] if is_binary else np.unique(self.labels).tolist()
        aucs = [auc_scorer(proba[:, k]) for k in ranked]
        rest = [np.delete(proba, k, axis=1).sum(axis=1).clip(_EPSILON) for k in ranked]
        log_odds = np.ravel(-log_losses[ranked] - np.log(rest))
        slope = _slope_scorer(log_odds, seen[ranked].ravel() > 0)

        def score(weights: FloatArray, prior: Prior) -> Metrics:
            totals = weights.sum(axis=0)
            rivals = [(weights[k], totals - weights[k]) for k in ranked]
            means = np.sum(weights @ losses, axis=0).T / totals.sum(axis=1)
            metrics = {
                "AUC": np.mean([f(*r) for f, r in zip(aucs, rivals, strict=True)], 0),
                "log loss": means[0],
                "Brier score": means[1],
                "calibration slope": slope(*map(np.hstack, zip(*rivals, strict=True))),
            }
            ratios = weights.sum(axis=2) / (totals @ proba).T
            if (k := self.positive) is None:
                names = (f"observed / expected of {name}" for name in self.classes)
                return metrics | dict(zip(names, ratios, strict=True))
            metrics["observed / expected"] = ratios[k]
            for cut in self.thresholds:
                cases, is_called = weights[k], proba[:, k] >= cut
                metrics |= _at_threshold(cases, totals - cases, is_called, cut, prior)
            return metrics

        return score


def positive_class(classes: list[Any], pos_label: Any) -> int | None:
    """Return the position of the cases' class. Of more than two, none is implied."""
    if pos_label is None:
        return 1 if len(classes) == 2 else None
    return position_of_label(pos_label, classes)


def auc_scorer(scores: FloatArray) -> Callable[[FloatArray, FloatArray], FloatArray]:
    """Return a function from the weights of cases and of controls to the AUC."""
    order = np.argsort(scores)
    first, past = (np.searchsorted(scores[order], scores, s) for s in ("left", "right"))

    def auc(cases: FloatArray, controls: FloatArray) -> FloatArray:
        below = np.zeros((len(controls), len(scores) + 1))
        np.cumsum(controls.take(order, 1), axis=1, out=below[:, 1:])
        # A tie counts for half.
        wins = np.vecdot(cases, below.take(first, 1) + below.take(past, 1)) / 2
        return (wins / cases.sum(axis=1) / below[:, -1]).clip(max=1)

    return auc


def _at_threshold(
    cases: FloatArray,
    controls: FloatArray,
    is_called: BoolArray,
    threshold: float,
    prior: Prior,
) -> Metrics:
    # Jeffreys's prior adds half a patient to each cell. Each compared model draws its
    # own, so that the difference stays uncertain even if the two seldom disagreed.
    found, missed, false_alarms, cleared = (
        weights @ calls + prior.weights(0.5)
        for weights in (cases, controls)
        for calls in (1.0 * is_called, 1.0 - is_called)
    )
    benefit = found - false_alarms * threshold / (1 - threshold)
    metrics = {
        "sensitivity": found / (found + missed),
        "specificity": cleared / (cleared + false_alarms),
        "positive predictive value": found / (found + false_alarms),
        "negative predictive value": cleared / (cleared + missed),
        "net benefit": benefit / (found + missed + false_alarms + cleared),
    }
    return {f"{name} at {threshold:g}": values for name, values in metrics.items()}


def _slope_scorer(
    x: FloatArray, is_case: BoolArray
) -> Callable[[FloatArray, FloatArray], FloatArray]:
    """Return a function from weights to the slope of a logistic regression on x.

    It is infinite if x separates the classes, and NaN if x or the class is constant.
    """
    if np.ptp(x) < 1e-12 or is_case.all() or not is_case.any():
        return lambda cases, controls: np.full(len(cases), np.nan)
    x, cases = x - x.mean(), is_case[None].astype(float)
    start = np.zeros((2, 1))
    is_separated = _separation(x, cases, 1 - cases).any()
    if not is_separated:
        start = _logistic_fit(x, cases, 1 - cases, start, 1e-7)

    def slope(cases: FloatArray, controls: FloatArray) -> FloatArray:
        # Every row has weight in every draw, so a draw can only undo a separation.
        slopes = _separation(x, cases, controls) if is_separated else 0 * cases[:, 0]
        rows = slice(None) if not is_separated else slopes == 0
        slopes[rows] = _logistic_fit(x, cases[rows], controls[rows], start, _LAST_STEP)[
            1
        ]
        return slopes

    return slope


def _separation(x: FloatArray, cases: FloatArray, controls: FloatArray) -> FloatArray:
    """Return the infinite slope of each draw in which x separates the classes, or 0."""

    def lies_above(upper: FloatArray, lower: FloatArray) -> NDArray[np.bool_]:
        least = np.where(upper > 0, x, np.inf).min(axis=1)
        return least >= np.where(lower > 0, x, -np.inf).max(axis=1)

    sides = [lies_above(cases, controls), lies_above(controls, cases)]
    return np.select(sides, [np.inf, -np.inf], 0.0)


def _logistic_fit(
    x: FloatArray,
    cases: FloatArray,
    controls: FloatArray,
    start: FloatArray,
    last_step: float,
) -> FloatArray:
    """Return each draw's intercept and slope, by Newton's method from one start."""
    powers, spread = np.array([np.ones(len(x)), x, x**2]), x.std()
    coef, totals = np.tile(start, len(cases)), cases + controls
    of_cases, active = powers[:2] @ cases.T, np.arange(len(cases))
    p = expit(start.T @ powers[:2])
    for _ in range(_MOST_STEPS):
        expected = totals * p
        g0, g1 = of_cases[:, active] - powers[:2] @ expected.T
        h0, h1, h2 = powers @ (expected * (1 - p)).T
        steps = np.array([h2 * g0 - h1 * g1, h0 * g1 - h1 * g0]) / (h0 * h2 - h1**2)
        # Far from the optimum, a whole step overshoots it.
        lengths = np.hypot(steps[0], spread * steps[1])
        most = 1 + spread * np.abs(coef[1, active]) / 2
        coef[:, active] += np.nan_to_num(steps / np.maximum(lengths / most, 1))
        goes_on = lengths > last_step
        if not goes_on.any():
            break
        active, totals = active[goes_on], totals[goes_on]
        p = expit(coef[:, active].T @ powers[:2])
    return coef
