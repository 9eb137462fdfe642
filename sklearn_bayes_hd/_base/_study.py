"""Reading a study: the one stage that checks a table, and hands on `Rows`."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import check_consistent_length, get_tags

from .._input import (
    chosen_blocks,
    covariate_mask,
    design_names,
    evaluate_selectors,
    read_cohorts,
    read_groups,
    read_weights,
    warn_if_misaligned,
    warn_if_rows_are_copied,
)
from .._memory import batches
from .._outcomes import Survival
from .._rows import (
    COVARIATE,
    Profile,
    Rows,
    RowScaling,
    standardization_of,
    warn_of_odd_values,
    warn_of_wild_rows,
    wild_rows,
    within_cohorts,
)
from .._typing import FloatArray, IntArray, Matrix
from .._warnings import warn

if TYPE_CHECKING:
    from ._base_model import BaseModel

_PROBED_ROWS, _SAME = 20, 0.999


def read_study(
    model: "BaseModel",
    X: Matrix,
    y: ArrayLike,
    *,
    groups: ArrayLike | None = None,
    cohorts: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
) -> Rows:
    """Return the rows to fit: without wild ones, and without those of weight 0.

    Cohorts are centred, each on its own means.
    The model keeps the names of the columns, and a `Profile` to check new rows by.
    """
    outcome = model._outcome.of(model._outcome.read(y, model))
    evaluate_selectors(model, X)
    rows = Rows(model._check_features(X, reset=True), outcome, given=X)
    n_rows = len(rows.y)
    if rows.X.shape[0] != n_rows == rows.X.shape[1]:
        raise ValueError(
            f"X and y have inconsistent numbers of samples: X has {rows.X.shape[0]} "
            f"rows and {n_rows} columns, and y {n_rows} values. If the genes are in "
            "rows, pass X.T."
        )
    check_consistent_length(rows.X, rows.y)
    by_row = {
        "y": y,
        "groups": groups,
        "cohorts": cohorts,
        "sample_weight": sample_weight,
    }
    for name, values in by_row.items():
        warn_if_misaligned(X, values, name)
    if groups is not None:
        rows = replace(rows, groups=read_groups(groups, n_rows))
    if cohorts is not None:
        rows = replace(rows, cohorts=read_cohorts(cohorts, n_rows))
    if sample_weight is not None:
        weights = read_weights(sample_weight, n_rows)
        if np.any(weights != 1):
            rows = replace(rows, weights=weights).without(weights == 0)
    if not get_tags(model).input_tags.categorical:
        is_wild = wild_rows(rows)
        warn_of_wild_rows(rows, is_wild)
        rows = rows.without(is_wild)
        warn_of_odd_values(rows, _covariates(model))
        if isinstance(rows.outcome, Survival):
            _warn_if_times_are_features(model, rows.by_row, rows.outcome)
    if groups is None and 4 * rows.X.shape[1] >= n_rows:
        warn_if_rows_are_copied(model, rows.copies, rows.y)
    if rows.cohorts is not None:
        rows = _within_cohorts(model, rows, rows.cohorts)
    if not get_tags(model).input_tags.categorical:
        model._profile_ = Profile.of(rows.uncentred or rows)._asdict()
    return rows


def _within_cohorts(model: Any, rows: Rows, names: NDArray[Any]) -> Rows:
    model.cohorts_, first, cohorts = np.unique(
        names, return_index=True, return_inverse=True
    )
    if np.all(rows.y == rows.y[first[cohorts]]):
        raise ValueError(
            "Patients are compared only within a cohort, but each cohort has a single "
            "row, or one outcome for all its rows. If cohorts holds the patients, pass "
            "it as groups. Otherwise the outcome cannot be told from the cohort."
        )
    if len(first) == 1:
        return rows
    outcome = replace(rows.outcome, cohorts=cohorts, n_cohorts=len(first))
    rows, blocks = replace(rows, outcome=outcome), column_blocks(model)
    if model._may_scale_rows and (scaling := RowScaling.of(rows, blocks)):
        model._row_scaling_ = scaling._asdict()
        rows = replace(rows, X=scaling.apply(rows.by_row))
    return within_cohorts(
        rows, blocks, moves_covariates=not model._fits_cohort_intercepts
    )


def _warn_if_times_are_features(model: "BaseModel", X: Matrix, y: Survival) -> None:
    if len(y.time) < _PROBED_ROWS:
        return
    for what, values in {"time": y.time, "event": y.event.astype(float)}.items():
        # A few rows, from the least value to the greatest, rule out nearly all columns.
        few = np.argsort(values)[
            np.linspace(0, len(values) - 1, _PROBED_ROWS, dtype=int)
        ]
        suspects = _copies_of(values[few], X[few])
        if len(suspects) and len(found := suspects[_copies_of(values, X[:, suspects])]):
            warn(
                f"Column {design_names(model)[found[0]]!r} of X is the {what} of y, "
                "which no new patient comes with. Drop it."
            )


def _copies_of(values: FloatArray, X: Matrix) -> IntArray:
    """Return the columns that are these values in some units, or their opposite."""
    own = standardization_of(values[:, None]).apply(values[:, None], slice(None))[:, 0]
    columns, parts = standardization_of(X), batches(*X.shape[::-1], is_cached=True)
    products = np.hstack([own @ columns.apply(X[:, some], some) for some in parts])
    return np.flatnonzero(np.abs(products) > _SAME * len(values))


def column_blocks(model: "BaseModel") -> IntArray:
    """Return the number of each column's assay, or `COVARIATE`."""
    is_covariate = covariate_mask(model)
    blocks: NDArray[Any] = np.zeros(len(is_covariate), dtype=np.int16)
    for number, columns in enumerate(chosen_blocks(model, is_covariate).values()):
        blocks[columns] = number
    blocks[is_covariate] = COVARIATE
    return blocks


def _covariates(model: "BaseModel") -> dict[int, str]:
    """Return the name of each covariate, by its position."""
    positions = np.flatnonzero(covariate_mask(model)).tolist()
    names = design_names(model) if positions else []
    return {j: names[j] for j in positions}
