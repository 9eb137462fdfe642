"""Remembering the columns of X, and requiring the same ones at prediction.

scikit-learn does this only for string names, and each of its releases only for some
frame libraries. The messages are those that its estimator checks expect.
"""

import numpy as np
from sklearn.base import BaseEstimator

from .._typing import Matrix
from .._warnings import warn
from ._frames import frame_labels
from ._values import plain_text

_MOST_LISTED = 5


def check_column_names(estimator: BaseEstimator, X: Matrix, *, reset: bool) -> None:
    """Remember the labels of X's columns, or require the ones remembered.

    Strings go into `feature_names_in_`. Other labels, such as gene IDs, are kept as
    text in `_column_labels_`.
    """
    labels = frame_labels(X) or []
    texts = [str(label) for label in labels]
    is_string = {isinstance(label, str) for label in labels}
    if len(is_string) > 1:
        raise TypeError(
            "The columns of X have names of mixed types. Make them all strings: "
            "X.columns = X.columns.map(str)."
        )
    has_strings = any(is_string)
    if reset:
        if has_strings:
            estimator.feature_names_in_ = np.array(texts, dtype=object)
        elif texts:
            estimator._column_labels_ = texts
        return
    known, name = known_labels(estimator), type(estimator).__name__
    had_strings = hasattr(estimator, "feature_names_in_")
    if texts == known or [*map(plain_text, texts)] == [*map(plain_text, known)]:
        return  # A CSV file makes strings of numbers, which is no change.
    are_made_up = are_positions(known) or are_positions(texts)
    if (had_strings and has_strings) or not are_made_up or {*known} == {*texts}:
        raise ValueError(_mismatch(known, texts))
    if had_strings:
        warn(
            f"X does not have valid feature names, but {name} was fitted with feature "
            "names"
        )
    elif has_strings:
        warn(f"X has feature names, but {name} was fitted without feature names")


def check_column_count(
    estimator: BaseEstimator, n_columns: int, *, reset: bool
) -> None:
    """Remember the number of columns, or require the one remembered."""
    if reset:
        estimator.n_features_in_ = n_columns
    elif n_columns != estimator.n_features_in_:
        raise ValueError(
            f"X has {n_columns} features, but {type(estimator).__name__} is expecting "
            f"{estimator.n_features_in_} features as input."
        )


def forget_column_names(estimator: BaseEstimator, width: int) -> None:
    """Make the estimator take its design by position, as if it was fitted to that."""
    estimator.n_features_in_ = width
    for name in ("feature_names_in_", "_column_labels_", "_categories_"):
        vars(estimator).pop(name, None)


def known_labels(estimator: BaseEstimator) -> list[str]:
    if hasattr(estimator, "feature_names_in_"):
        return estimator.feature_names_in_.tolist()
    return getattr(estimator, "_column_labels_", [])


def are_positions(labels: list[str]) -> bool:
    """Tell whether these are the labels that pandas makes up: 0, 1, 2 and so on."""
    return all(label == str(position) for position, label in enumerate(labels))


def _mismatch(known: list[str], given: list[str]) -> str:
    lines = ["The feature names should match those that were passed during fit."]
    for title, names in [
        ("Feature names unseen at fit time:", {*given} - {*known}),
        ("Feature names seen at fit time, yet now missing:", {*known} - {*given}),
    ]:
        if names:
            lines += [title, *(f"- {name}" for name in sorted(names)[:_MOST_LISTED])]
            lines += ["- ..."] * (len(names) > _MOST_LISTED)
    if len(lines) == 1:
        lines.append("Feature names must be in the same order as they were in fit.")
    return "\n".join(lines) + "\n"
