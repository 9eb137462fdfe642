"""Measures of predictions for censored times."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.exceptions import UndefinedMetricWarning
from sklearn.utils import check_array, check_consistent_length
from sklearn.utils.validation import check_is_fitted, column_or_1d

from .._base import BaseSurvival, follow_up_of
from .._input import read_survival, read_times
from .._outcomes import RiskSets, concordance
from .._typing import BoolArray, FloatArray, Matrix
from .._warnings import warn
from .._wrapped import transformed, unwrap


def concordance_index(y: ArrayLike, risk: ArrayLike) -> float:
    """Compute Harrell's concordance: how often the higher risk has its event first.

    A pair of rows counts if one's event came before the other's time, or at the time
    when the other was censored. Equal risks count as half right.

    Parameters
    ----------
    y : array-like of shape (n_samples, 2), or structured array
        The events and times.
    risk : array-like of shape (n_samples,)
        Risk scores, as from ``predict``. Higher means sooner.

    Returns
    -------
    float
        Between 0 and 1. It is 0.5 by chance, and NaN with a warning if no pair counts.

    Examples
    --------
    >>> from sklearn_bayes_hd.metrics import concordance_index
    >>> concordance_index([(True, 2), (False, 3), (True, 5)], risk=[0.4, 0.9, 0.1])
    0.5
    """
    time, event = read_survival(y)
    risks = check_array(risk, ensure_2d=False, dtype=float, input_name="risk")
    check_consistent_length(time, risks)
    return concordance(time, event, column_or_1d(risks))


def brier_skill(
    y: ArrayLike,
    survival: ArrayLike,
    times: ArrayLike,
    *,
    reference: ArrayLike | None = None,
) -> float:
    """Compute the share of a reference's squared error that survival curves remove.

    The error is the Brier score, averaged over `times`. Rows whose fate is known by a
    time are weighted by the inverse probability of not being censored before, so that
    they also stand for the others. A row that is censored at that very time is free of
    the event.

    Parameters
    ----------
    y : array-like of shape (n_samples, 2), or structured array
        The events and times.
    survival : array-like of shape (n_samples, n_times)
        The predicted probabilities of no event, as from ``predict_survival``.
    times : float or array-like of shape (n_times,)
        The horizons. None may lie past a last time that is censored.
    reference : array-like of shape (n_times,) or (n_samples, n_times), default=None
        The probabilities to beat. None is the Kaplan-Meier curve of `y`.

    Returns
    -------
    float
        At most 1, and above 0 for predictions that beat the reference. It is NaN, with
        a warning, if the reference has no error to remove.

    Examples
    --------
    >>> from sklearn_bayes_hd.metrics import brier_skill
    >>> brier_skill([(True, 2), (True, 6)], [[0.25], [0.75]], times=[4])
    0.75
    """
    (time, event), horizons = read_survival(y), read_times(times)
    if horizons.max() > (end := _end_of_follow_up(time, event)):
        raise ValueError(
            f"times holds {horizons.max():g}, but follow-up ends at {end:g}, and "
            "nothing is known of the rows that were still free of the event."
        )
    if reference is None:
        reference = _kaplan_meier(time, event, horizons)
    shape = len(time), len(horizons)
    predicted = _probabilities(survival, "survival", [shape])
    expected = _probabilities(reference, "reference", [shape, shape[1:]])
    is_free = np.where(
        event[:, None], time[:, None] > horizons, time[:, None] >= horizons
    )
    # The censoring curve G, in which an event comes just before a censoring at its time
    steps = np.unique(np.append(time, horizons), return_inverse=True)[1]
    ends = 2.0 * steps[: len(time)] + ~event
    at_event = _kaplan_meier(ends, ~event, ends)[:, None]
    at_horizon = _kaplan_meier(ends, ~event, 2.0 * steps[len(time) :])
    # weight = 1 / G(just before the horizon), or before the row's own event
    chances = np.where(is_free, at_horizon, np.where(event[:, None], at_event, np.inf))
    errors = [np.sum((is_free - p) ** 2 / chances) for p in (predicted, expected)]
    if not errors[1]:
        return _undefined("The reference makes no error")
    return float(1 - errors[0] / errors[1])


def brier_skill_scorer(estimator: Any, X: Matrix, y: ArrayLike) -> float:
    """Score a survival model by :func:`brier_skill`: pass this as ``scoring``.

    The reference is the Kaplan-Meier curve of the training rows. The seven horizons run
    from the 20th to the 80th percentile of their event times. Those past the end of
    the test rows' follow-up are left out.

    Parameters
    ----------
    estimator : estimator
        A fitted survival model, or a pipeline or search that ends in one.
    X : {array-like, sparse matrix} of shape (n_samples, n_features)
        Test rows.
    y : array-like of shape (n_samples, 2), or structured array
        Their events and times.

    Returns
    -------
    float
        The skill. Higher is better.

    Examples
    --------
    >>> from sklearn.model_selection import cross_val_score
    >>> from sklearn_bayes_hd import VotingGibbsSurvival
    >>> from sklearn_bayes_hd.datasets import make_sparse_survival
    >>> from sklearn_bayes_hd.metrics import brier_skill_scorer
    >>> X, y = make_sparse_survival(150, 20, random_state=0)
    >>> model = VotingGibbsSurvival(random_state=0)
    >>> skills = cross_val_score(model, X, y, cv=2, scoring=brier_skill_scorer)
    >>> bool(skills.mean() > 0.1)
    True
    """
    model, earlier_steps = unwrap(estimator)
    if not isinstance(model, BaseSurvival):
        raise TypeError(
            f"brier_skill_scorer needs a survival model of this package; got "
            f"{type(model).__name__}. For another, call brier_skill on its curves."
        )
    check_is_fitted(model)
    cohort = follow_up_of(model)
    times = cohort.horizons[cohort.horizons <= _end_of_follow_up(*read_survival(y))]
    if not len(times):
        return _undefined("The test rows' follow-up ends before the first horizon")
    survival = model.predict_survival(transformed(earlier_steps, X), times)
    reference = cohort.kaplan_meier[cohort.passed(times)]
    return brier_skill(y, survival, times, reference=reference)


def _end_of_follow_up(time: FloatArray, event: BoolArray) -> float:
    """Return the last time, or infinity if all who were left by then had the event."""
    return np.inf if event[time == time.max()].all() else float(time.max())


def _undefined(cause: str) -> float:
    warn(f"{cause}, so the Brier skill is NaN.", UndefinedMetricWarning)
    return np.nan


def _kaplan_meier(time: FloatArray, event: BoolArray, at: FloatArray) -> FloatArray:
    risk_sets = RiskSets(time, event)
    return risk_sets.kaplan_meier()[np.searchsorted(risk_sets.times, at, side="right")]


def _probabilities(values: ArrayLike, name: str, shapes: list[Any]) -> FloatArray:
    table = check_array(values, ensure_2d=False, dtype=float, input_name=name)
    if table.shape not in shapes:
        raise ValueError(
            f"{name} must have the shape {shapes[0]}, by row and time; got "
            f"{table.shape}."
        )
    if table.min() < 0 or table.max() > 1:
        raise ValueError(f"{name} must hold probabilities, between 0 and 1.")
    return table
