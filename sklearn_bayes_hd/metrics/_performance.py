"""The figures of a validation, for probabilities that came from anywhere."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import check_consistent_length

from .._input import (
    as_frame,
    as_generator,
    check_level,
    read_labels,
    warn_if_misaligned,
)
from .._scoring import ObservedClasses, bootstrap_table, positive_class, read_patients
from .._typing import FloatArray, Seed
from ._probabilities import check_proba


def performance_table(
    y: ArrayLike,
    proba: ArrayLike,
    *,
    against: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    pos_label: Any = None,
    level: float = 0.9,
    random_state: Seed = None,
) -> dict[str, NDArray[Any]]:
    """Return the AUC, log loss, Brier score and calibration, with limits.

    The limits tell what many more patients of the same kind would give. They are too
    narrow for cross-validated probabilities: use
    :func:`~sklearn_bayes_hd.validation.cross_evaluate` there. Read more in the
    :ref:`manual <performance>`.

    Parameters
    ----------
    y : array-like of shape (n_samples,)
        The true labels of rows that the model was not fitted to.
    proba : array-like of shape (n_samples, n_classes) or (n_samples,)
        The output of ``predict_proba``, with columns in the order of the sorted labels
        or named for them, or for two classes the probability of `pos_label`.
    against : array-like of the same shape, default=None
        Another model's probabilities for the same rows.
    groups : array-like of shape (n_samples,), default=None
        Each row's patient, if some have several rows.
    pos_label : int, float, bool or str, default=None
        The class of the cases. None is the higher of two. A single column of
        probabilities needs it if the labels are text.
    level : float, default=0.9
        The probability between the limits.
    random_state : int, RandomState, Generator or None, default=None
        Seeds the bootstrap.

    Returns
    -------
    table : dict of ndarray
        Each "metric", its "value", and its "lower" and "upper" limits. With `against`,
        four more rows hold the differences: `proba`'s figure less the other's.
        "observed / expected" and its difference come last. With more than two classes,
        each is set against the others: the AUC is their mean, and one slope is fitted
        to them all.

    Examples
    --------
    >>> from sklearn_bayes_hd.metrics import performance_table
    >>> y, proba = [0, 0, 0, 0, 1, 1], [0.1, 0.2, 0.3, 0.6, 0.5, 0.9]
    >>> table = performance_table(y, proba, random_state=0)
    >>> print(table["metric"][0], table["value"][0].round(3), table["lower"][0] < 0.5)
    AUC 0.875 True
    """
    check_level(level)
    names, labels = np.unique(read_labels(y, estimator=None), return_inverse=True)
    classes, models = names.tolist(), []
    candidates = {"proba": proba} | ({} if against is None else {"against": against})
    for name, given in candidates.items():
        models.append(_by_class(given, name, classes, pos_label))
        check_consistent_length(labels, models[-1])
        warn_if_misaligned(given, y)
    observed = ObservedClasses(labels, classes, positive_class(classes, pos_label))
    for each in models:
        observed.warn_if_impossible(each)
    patients, rng = read_patients(groups, len(labels)), as_generator(random_state)
    table = bootstrap_table(observed, [models], patients, level, rng)
    is_ratio = [name.startswith("observed") for name in table["metric"]]
    order = np.argsort(is_ratio, kind="stable")
    return {key: column[order] for key, column in table.items()}


def _by_class(given: Any, name: str, classes: list[Any], pos_label: Any) -> FloatArray:
    """Return probabilities with a column for each of the classes, in their order."""
    proba = check_proba(given, name)
    if proba.shape[1] != len(classes):
        raise ValueError(
            f"{name} is of {proba.shape[1]} classes, but y holds {classes}. Every "
            "class needs a row."
        )
    if (frame := as_frame(given)) is not None:
        columns, wanted = ([*map(str, each)] for each in (frame.columns, classes))
        if sorted(columns) == sorted(wanted):
            return proba[:, [columns.index(each) for each in wanted]]
    elif np.ndim(given) == 1:
        if pos_label is None and isinstance(classes[0], str):
            raise ValueError(
                f"{name} is one class's probability. Set pos_label to that class, one "
                f"of {classes}."
            )
        return proba if positive_class(classes, pos_label) else proba[:, ::-1]
    return proba
