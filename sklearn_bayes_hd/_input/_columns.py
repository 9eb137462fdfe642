"""The names of the columns: remembering them, and finding columns by them."""

from collections.abc import Hashable
from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import validate_data

from .._typing import BoolArray, Matrix
from .._warnings import warn
from ._by_name import values_by_name
from ._frames import frame_labels

_COLUMN_PARAMETERS = ("always_include", "categorical_features")


def check_column_names(estimator: BaseEstimator, X: Matrix, *, reset: bool) -> None:
    """Remember the labels of X's columns, or require the ones remembered.

    scikit-learn does so for strings. Other labels, such as gene IDs, are kept as text
    in `_column_labels_`.
    """
    labels = frame_labels(X)
    texts = [] if labels is None else [str(label) for label in labels]
    are_strings = labels is not None and all(type(label) is str for label in labels)
    if reset and labels and not are_strings:
        estimator._column_labels_ = texts
    if not reset and labels:
        had_strings = hasattr(estimator, "feature_names_in_")
        known = _known_labels(estimator)
        if texts == known:
            return  # A CSV file makes strings of numbers, which is no change.
        if known and not (had_strings and are_strings):
            _require_same_labels(known, texts)
    validate_data(estimator, X, reset=reset, skip_check_array=True, ensure_2d=False)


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


def _known_labels(estimator: BaseEstimator) -> list[str]:
    if hasattr(estimator, "feature_names_in_"):
        return estimator.feature_names_in_.tolist()
    return getattr(estimator, "_column_labels_", [])


def _are_positions(labels: list[str]) -> bool:
    """Tell whether these are the labels that pandas makes up: 0, 1, 2 and so on."""
    return all(label == str(position) for position, label in enumerate(labels))


def _require_same_labels(known: list[str], given: list[str]) -> None:
    if set(known) == set(given):
        problem = "Feature names must be in the same order as they were in fit."
    elif _are_positions(known) or _are_positions(given):
        return
    else:
        unseen, missing = sorted({*given} - {*known}), sorted({*known} - {*given})
        problem = f"Unseen at fit time: {unseen[:5]}. Now missing: {missing[:5]}."
    raise ValueError(
        f"The feature names should match those that were passed during fit.\n{problem}"
    )


def column_names(estimator: BaseEstimator) -> list[str]:
    """Return `feature_names_in_`, or scikit-learn's stand-ins: x0, x1 and so on."""
    if hasattr(estimator, "feature_names_in_"):
        return estimator.feature_names_in_.tolist()
    return [f"x{j}" for j in range(estimator.n_features_in_)]


def column_labels(estimator: BaseEstimator) -> list[str]:
    """Return `column_names`, or as text a frame's other labels, such as gene IDs."""
    labels = getattr(estimator, "_column_labels_", [])
    return column_names(estimator) if _are_positions(labels) else list(labels)


def column_position(column: Any, names: list[str], parameter: str) -> int:
    """Return the position of a column that is given by name or by index."""
    if isinstance(column, str) and column in names:
        return names.index(column)
    if isinstance(column, Integral) and not isinstance(column, bool):
        if -len(names) <= int(column) < len(names):
            position = int(column) % len(names)
            if names[position] != str(column) and str(column) in names:
                warn(
                    f"{parameter} holds {column}, which is read as a position. For "
                    f"the column of that name, write {str(column)!r}."
                )
            return position
        if str(column) in names:
            return names.index(str(column))
    raise ValueError(
        f"{parameter} holds {column!r}, which is neither the name of a column nor an "
        f"index below {len(names)}. The first column's name is {names[0]!r}."
    )


def column_positions(
    estimator: BaseEstimator, choice: Any, parameter: str
) -> list[int]:
    """Return the positions of columns given by name, by index or as a mask."""
    listed = np.asarray(choice, dtype=object)
    if listed.ndim != 1:
        raise TypeError(
            f"{parameter} must be a list of column indices, names or booleans; got "
            f"{choice!r}."
        )
    if _is_mask(listed.tolist(), estimator.n_features_in_, parameter):
        return np.flatnonzero(values_by_column(estimator, choice, parameter)).tolist()
    labels, stand_ins = column_labels(estimator), column_names(estimator)
    return [
        column_position(column, stand_ins if column in stand_ins else labels, parameter)
        for column in listed
    ]


def _is_mask(values: list[Any], n_columns: int, parameter: str) -> bool:
    if all(isinstance(value, bool | np.bool_) for value in values):
        return len(values) == n_columns
    if not all(isinstance(value, Real) and value in (0, 1) for value in values):
        return False
    if len(set(values)) == len(values) and max(values) < n_columns:
        return False  # [0], [1] and [0, 1] are indices, whatever the number of columns.
    if len(values) != n_columns:
        raise ValueError(
            f"{parameter} looks like a mask of {len(values)} zeros and ones, but X has "
            f"{n_columns} columns."
        )
    return True


def values_by_column(estimator: BaseEstimator, values: Any, parameter: str) -> Any:
    """Put a dict or a Series in the order of the columns; return others as they are."""
    known = _known_labels(estimator)
    names: list[Hashable] = [*(known or range(estimator.n_features_in_))]
    if not known and isinstance(values, dict) and "x0" in values:
        names = [*column_names(estimator)]
    is_named = not _are_positions(known)
    return values_by_name(values, names, parameter, is_named=is_named)


def evaluate_selectors(estimator: BaseEstimator, X: Matrix) -> None:
    """Call parameters such as a `make_column_selector`, while X is still a frame."""
    for parameter in _COLUMN_PARAMETERS:
        if callable(selector := getattr(estimator, parameter, None)):
            choice = np.asarray(selector(X), dtype=object).tolist()
            position_of = {label: j for j, label in enumerate(frame_labels(X) or ())}
            if all(not isinstance(c, bool) and c in position_of for c in choice):
                chosen = {position_of[label] for label in choice}
                choice = (
                    [j in chosen for j in range(len(position_of))] if chosen else []
                )
            vars(estimator).setdefault("_selections_", {})[parameter] = choice


def chosen_columns(estimator: BaseEstimator, parameter: str) -> BoolArray:
    """Return a mask of the columns that one of the estimator's parameters lists."""
    mask = np.zeros(estimator.n_features_in_, dtype=bool)
    choice = getattr(estimator, parameter)
    if callable(choice):
        choice = estimator._selections_[parameter]
    if choice is not None:
        mask[column_positions(estimator, choice, parameter)] = True
    return mask
