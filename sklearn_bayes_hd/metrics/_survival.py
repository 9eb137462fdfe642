"""Measures of predictions for censored times."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.exceptions import UndefinedMetricWarning
from sklearn.utils import check_array, check_consistent_length
from sklearn.utils.validation import check_is_fitted, column_or_1d

from .._base import BaseSurvival, follow_up_of
from .._competing_risks import CompetingRisks
from .._input import read_survival, read_times, warn_if_misaligned
from .._outcomes import concordance
from .._scoring import ObservedTimes, observed_times, predicted_risks
from .._typing import FloatArray, Matrix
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
    warn_if_misaligned(risk, y)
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
    observed = observed_times(y, False, None, read_times(times))
    observed.check_horizons()
    warn_if_misaligned(survival, y)
    shape = len(observed.time), len(observed.horizons)
    predicted = 1 - _probabilities(survival, "survival", [shape])
    if reference is None:
        return _skill(observed, predicted)
    expected = 1 - _probabilities(reference, "reference", [shape, shape[1:]])
    return _skill(observed, predicted, expected)


def _skill(
    observed: ObservedTimes, risks: FloatArray, reference: FloatArray | None = None
) -> float:
    """Compare risks by row and horizon with a reference, or with the observed ones."""
    controls, cases = np.transpose(observed.as_classes(), (1, 2, 0))
    if reference is None:
        reference = cases.sum(axis=0) / (cases + controls).sum(axis=0)
    errors = [
        np.sum(cases * (1 - p) ** 2 + controls * p**2) for p in (risks, reference)
    ]
    if not errors[1]:
        return _undefined("The reference makes no error")
    return float(1 - errors[0] / errors[1])


def brier_skill_scorer(estimator: Any, X: Matrix, y: ArrayLike) -> float:
    """Score a survival model by :func:`brier_skill`: pass this as ``scoring``.

    The reference is the Kaplan-Meier curve of the training rows. The seven horizons run
    from the 20th to the 80th percentile of their event times. Those past the end of
    the test rows' follow-up are left out. For :class:`~sklearn_bayes_hd.CompetingRisks`
    it is the mean over the causes, against the test rows' Aalen-Johansen curves.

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
    if not isinstance(model, BaseSurvival | CompetingRisks):
        raise TypeError(
            f"brier_skill_scorer needs a survival model of this package; got "
            f"{type(model).__name__}. For another, call brier_skill on its curves."
        )
    check_is_fitted(model)
    warn_if_misaligned(X, y)
    X = transformed(earlier_steps, X)
    if isinstance(model, BaseSurvival):
        return _skill_of_cause(model, model, X, y, None)
    fits = zip(model.estimators_, model.causes_.tolist(), strict=True)
    skills = [
        _skill_of_cause(model, unwrap(fit)[0], X, y, cause) for fit, cause in fits
    ]
    return float(np.mean(skills))


def _skill_of_cause(
    model: Any, own_fit: BaseSurvival, X: Matrix, y: ArrayLike, cause: int | None
) -> float:
    """Score a model at the horizons of `own_fit`. If none compete, cause is None."""
    observed = observed_times(y, cause is not None, cause)
    training = follow_up_of(own_fit)
    times = training.horizons[training.horizons <= observed.end]
    if not len(times):
        return _undefined("The test rows' follow-up ends before the first horizon")
    risks = predicted_risks(model, X, times, cause)[:, 1:]
    check_consistent_length(risks, observed.time)
    reference = None if cause else 1 - training.kaplan_meier[training.passed(times)]
    return _skill(replace(observed, horizons=tuple(times)), risks, reference)


def _undefined(cause: str) -> float:
    warn(f"{cause}, so the Brier skill is NaN.", UndefinedMetricWarning)
    return np.nan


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
