"""Columns that a user gives by name, by index or as a mask."""

from numbers import Integral
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from .._typing import BoolArray


def column_names(estimator: BaseEstimator) -> list[str]:
    """Return the names seen in `fit`, or scikit-learn's stand-ins: x0, x1 and so on."""
    if hasattr(estimator, "feature_names_in_"):
        return estimator.feature_names_in_.tolist()
    return [f"x{j}" for j in range(estimator.n_features_in_)]


def column_position(column: Any, names: list[str], parameter: str) -> int:
    """Return the position of a column that is given by name or by index."""
    if isinstance(column, str) and column in names:
        return names.index(column)
    is_index = isinstance(column, Integral) and not isinstance(column, bool)
    if is_index and -len(names) <= int(column) < len(names):
        return int(column) % len(names)
    raise ValueError(
        f"{parameter} holds {column!r}, which is neither the name of a column nor an "
        f"index below {len(names)}. The first column's name is {names[0]!r}."
    )


def chosen_columns(estimator: BaseEstimator, parameter: str) -> BoolArray:
    """Return a mask of the columns that one of the estimator's parameters lists."""
    mask = np.zeros(estimator.n_features_in_, dtype=bool)
    choice = getattr(estimator, parameter)
    if choice is None:
        return mask
    listed = np.asarray(choice, dtype=object)
    if listed.ndim != 1:
        raise TypeError(
            f"{parameter} must be None or a list of column indices, names or "
            f"booleans; got {choice!r}."
        )
    if listed.shape == mask.shape and np.array(listed.tolist()).dtype == bool:
        return listed.astype(bool)
    names = column_names(estimator)
    mask[[column_position(column, names, parameter) for column in listed]] = True
    return mask
