"""What a validation asks: its outcome, its patients, and the predictions to judge."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import is_classifier
from sklearn.utils import check_array, check_consistent_length

from .._competing_risks import CompetingRisks
from .._input import (
    check_level,
    check_real,
    read_cohorts,
    read_labels,
    read_outcomes,
    read_times,
    warn_if_misaligned,
)
from .._scoring import (
    ObservedClasses,
    ObservedNumbers,
    ObservedTimes,
    observed_times,
    positive_class,
    predicted_risks,
    read_patients,
)
from .._typing import FloatArray, IntArray, Matrix
from .._wrapped import unwrap

Outcomes = ObservedClasses | ObservedNumbers | ObservedTimes


@dataclass(frozen=True)
class Question:
    """The checked arguments that `evaluate` and `cross_evaluate` share."""

    observed: Outcomes
    patients: IntArray
    cohorts: NDArray[Any] | None
    pos_label: Any
    level: float

    @classmethod
    def read(
        cls,
        model: Any,
        X: Matrix,
        y: Any,
        groups: Any,
        cohorts: Any,
        pos_label: Any,
        thresholds: Any,
        times: Any,
        level: float,
    ) -> Self:
        check_level(level)
        observed = _read_outcomes(model, y, pos_label, thresholds, times)
        check_consistent_length(X, observed.target)
        for name, given in {"y": y, "groups": groups, "cohorts": cohorts}.items():
            warn_if_misaligned(X, given, name)
        n_rows = len(observed.target)
        if cohorts is not None:
            cohorts = read_cohorts(cohorts, n_rows)
        return cls(observed, read_patients(groups, n_rows), cohorts, pos_label, level)

    def predictions(self, model: Any, X: Matrix) -> FloatArray:
        """Return a fitted model's predictions, in the columns that `observed` takes."""
        if isinstance(self.observed, ObservedTimes):
            table = predicted_risks(model, X, self.observed.horizons, self.pos_label)
        elif isinstance(self.observed, ObservedNumbers):
            table = np.reshape(model.predict(X), (-1, 1))
        else:
            proba, classes = model.predict_proba(X), self.observed.classes
            own = np.asarray(model.classes_).tolist()
            if not {*own} <= {*classes}:
                raise ValueError(f"against has the classes {own}, and not {classes}.")
            # A training fold may lack a class.
            table = np.zeros((len(proba), len(classes)))
            table[:, [classes.index(name) for name in own]] = proba
        return check_array(table, dtype=np.float64, input_name="The prediction")

    def strata(self) -> IntArray | None:
        """Return what the folds should share out evenly."""
        if isinstance(self.observed, ObservedTimes):
            return np.sum([self.observed.event, self.observed.has_ended], axis=0)
        is_classes = isinstance(self.observed, ObservedClasses)
        return self.observed.target.argmax(axis=1) if is_classes else None


def _read_outcomes(
    model: Any, y: Any, pos_label: Any, thresholds: Any, times: Any
) -> Outcomes:
    is_record = getattr(getattr(y, "dtype", None), "names", None)
    is_times = not is_classifier(model) and (is_record or np.shape(y)[1:] == (2,))
    if thresholds is not None and not is_classifier(model):
        raise ValueError("thresholds are only for a classifier.")
    if times is not None and not is_times:
        raise ValueError("times are only for a survival model, and a y of two columns.")
    if is_classifier(model):
        return _read_classes(model, y, pos_label, thresholds)
    if not is_times:
        if pos_label is not None:
            raise ValueError("pos_label is only for classes and competing causes.")
        return ObservedNumbers(read_outcomes(y, model))
    horizons = [] if times is None else read_times(times).tolist()
    parts = [unwrap(model)[0], *model.get_params().values()]
    is_competing = any(isinstance(part, CompetingRisks) for part in parts)
    observed = observed_times(y, is_competing, pos_label, dict.fromkeys(horizons))
    observed.check_horizons()
    if not observed.event.any():
        raise ValueError("y holds no event of the cause to be judged.")
    return observed


def _read_classes(
    model: Any, y: Any, pos_label: Any, thresholds: Any
) -> ObservedClasses:
    if not hasattr(model, "predict_proba"):
        raise TypeError(
            f"{type(model).__name__} has no predict_proba. Wrap it in scikit-learn's "
            "CalibratedClassifierCV."
        )
    seen, labels = np.unique(read_labels(y, model), return_inverse=True)
    classes = np.asarray(getattr(model, "classes_", seen)).tolist()
    if unknown := [name for name in seen.tolist() if name not in classes]:
        raise ValueError(f"y holds {unknown}, but the model's classes are {classes}.")
    labels = np.array([classes.index(name) for name in seen.tolist()])[labels]
    positive = positive_class(classes, pos_label)
    cuts = [] if thresholds is None else np.ravel(thresholds).tolist()
    for cut in cuts:
        check_real(cut, "Each of thresholds", low=0, high=1)
    if cuts and positive is None:
        raise ValueError(f"thresholds need a pos_label, one of {classes}.")
    return ObservedClasses(labels, classes, positive, tuple(cuts))
