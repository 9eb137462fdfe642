"""Columns that a user gives by name, by index, as a mask or by a selector."""

from collections.abc import Callable, Hashable
from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from .._typing import BoolArray, Matrix
from .._warnings import warn
from ._by_name import values_by_name
from ._categories import Coding
from ._column_names import are_positions, known_labels
from ._frames import frame_labels

_COLUMN_PARAMETERS = ("always_include", "categorical_features")


def column_names(estimator: BaseEstimator) -> list[str]:
    """Return `feature_names_in_`, or scikit-learn's stand-ins: x0, x1 and so on."""
    if hasattr(estimator, "feature_names_in_"):
        return estimator.feature_names_in_.tolist()
    return [f"x{j}" for j in range(estimator.n_features_in_)]


def column_labels(estimator: BaseEstimator) -> list[str]:
    """Return `column_names`, or as text a frame's other labels, such as gene IDs."""
    labels = getattr(estimator, "_column_labels_", [])
    return column_names(estimator) if are_positions(labels) else list(labels)


def column_position(column: Any, names: list[str], parameter: str) -> int:
    """Return the position of a column that is given by name or by index."""
    by_name = {name: j for j, name in [*enumerate(names)][::-1]}
    return _position(column, by_name, names, parameter)


def _position(
    column: Any, by_name: dict[str, int], names: list[str], parameter: str
) -> int:
    if isinstance(column, str) and column in by_name:
        return by_name[column]
    if isinstance(column, Integral) and not isinstance(column, bool):
        if -len(names) <= int(column) < len(names):
            position = int(column) % len(names)
            if names[position] != str(column) and str(column) in by_name:
                warn(
                    f"{parameter} holds {column}, which is read as a position. For "
                    f"the column of that name, write {str(column)!r}."
                )
            return position
        if str(column) in by_name:
            return by_name[str(column)]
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
    # A block can list thousands of columns, too many to search for one by one.
    by_name = {
        name: j
        for names in (labels, stand_ins)
        for j, name in [*enumerate(names)][::-1]
    }
    return [_position(column, by_name, labels, parameter) for column in listed]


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
    known = known_labels(estimator)
    names: list[Hashable] = [*(known or range(estimator.n_features_in_))]
    if not known and isinstance(values, dict) and "x0" in values:
        names = [*column_names(estimator)]
    is_named = not are_positions(known)
    return values_by_name(values, names, parameter, is_named=is_named)


def evaluate_selectors(estimator: BaseEstimator, X: Matrix) -> None:
    """Call parameters such as a `make_column_selector`, while X is still a frame."""
    selections: dict[str, Any] = {}
    for parameter in _COLUMN_PARAMETERS:
        if callable(selector := getattr(estimator, parameter)):
            selections[parameter] = _selected(selector, X)
    blocks = estimator.blocks or {}
    if any(map(callable, blocks.values())):
        selections["blocks"] = {
            name: _selected(choice, X)
            for name, choice in blocks.items()
            if callable(choice)
        }
    if selections:
        estimator._selections_ = selections


def _selected(selector: Callable[[Matrix], Any], X: Matrix) -> list[Any]:
    choice = np.asarray(selector(X), dtype=object).tolist()
    position_of = {label: j for j, label in enumerate(frame_labels(X) or ())}
    if all(not isinstance(c, bool) and c in position_of for c in choice):
        chosen = {position_of[label] for label in choice}
        return [j in chosen for j in range(len(position_of))] if chosen else []
    return choice


def evaluated_parameters(estimator: BaseEstimator) -> dict[str, Any]:
    """Return the parameters, with each selector replaced by the columns it chose."""
    return estimator.get_params(deep=False) | getattr(estimator, "_selections_", {})


def coding_of(estimator: BaseEstimator) -> Coding:
    """Return how the estimator's design comes from the columns of X."""
    positions, levels = vars(estimator).get("_categories_", ([], []))
    return Coding(estimator.n_features_in_, positions, levels)


def design_names(estimator: BaseEstimator) -> list[str]:
    return coding_of(estimator).names(column_labels(estimator))


def covariate_mask(estimator: BaseEstimator) -> BoolArray:
    """Tell which columns of the design `always_include` names."""
    return chosen_columns(estimator, "always_include")[coding_of(estimator).inputs]


def chosen_columns(estimator: BaseEstimator, parameter: str) -> BoolArray:
    """Return a mask of the columns that one of the estimator's parameters lists."""
    mask = np.zeros(estimator.n_features_in_, dtype=bool)
    choice = getattr(estimator, parameter)
    if callable(choice):
        choice = estimator._selections_[parameter]
    if choice is not None:
        mask[column_positions(estimator, choice, parameter)] = True
    return mask
