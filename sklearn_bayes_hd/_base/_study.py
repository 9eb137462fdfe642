"""Reading a study: the one stage that checks a table, and hands on `Rows`."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_consistent_length, get_tags

from .._input import (
    chosen_columns,
    column_labels,
    evaluate_selectors,
    read_groups,
    read_weights,
    warn_if_misaligned,
    warn_if_rows_are_copied,
)
from .._rows import Profile, Rows, warn_of_odd_values, warn_of_wild_rows, wild_rows
from .._typing import Matrix

if TYPE_CHECKING:
    from ._base_model import BaseModel


def read_study(
    model: "BaseModel",
    X: Matrix,
    y: ArrayLike,
    *,
    groups: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
) -> Rows:
    """Return the rows to fit: without wild ones, and without those of weight 0.

    The model keeps the names of the columns, and a `Profile` to check new rows by.
    """
    outcome = model._outcome.of(model._outcome.read(y, model))
    evaluate_selectors(model, X)
    rows = Rows(model._check_features(X, reset=True), outcome, given=X)
    check_consistent_length(rows.X, rows.y)
    n_rows = len(rows.y)
    by_row = {"y": y, "groups": groups, "sample_weight": sample_weight}
    for name, values in by_row.items():
        warn_if_misaligned(X, values, name)
    if groups is not None:
        rows = replace(rows, groups=read_groups(groups, n_rows))
    if sample_weight is not None:
        weights = read_weights(sample_weight, n_rows)
        if np.any(weights != 1):
            rows = replace(rows, weights=weights).without(weights == 0)
    if not get_tags(model).input_tags.categorical:
        is_wild = wild_rows(rows)
        warn_of_wild_rows(rows, is_wild)
        rows = rows.without(is_wild)
        warn_of_odd_values(rows, _covariates(model))
        model._profile_ = Profile.of(rows)._asdict()
    if groups is None and 4 * rows.X.shape[1] >= n_rows:
        warn_if_rows_are_copied(model, rows.copies, rows.y)
    return rows


def _covariates(model: "BaseModel") -> dict[int, str]:
    """Return the name of each covariate, by its position."""
    positions = np.flatnonzero(chosen_columns(model, "always_include")).tolist()
    names = column_labels(model) if positions else []
    return {j: names[j] for j in positions}
