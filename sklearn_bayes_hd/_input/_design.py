"""From the user's table to the matrix that a model of numbers sees."""

from functools import partial

from scipy import sparse
from sklearn.base import BaseEstimator

from .._typing import Matrix
from ._categories import Coding, as_mixed_table
from ._column_choice import chosen_columns, coding_of, column_labels
from ._column_names import check_column_count, check_column_names
from ._constant_columns import flatten_rounding_noise
from ._features import read_numbers


def read_design(
    estimator: BaseEstimator,
    X: Matrix,
    dtypes: tuple[type, ...],
    *,
    allow_nan: bool,
    reset: bool,
) -> Matrix:
    """Check X's columns, or with `reset` remember them, and code any categories."""
    check_column_names(estimator, X, reset=reset)
    read = partial(
        read_numbers, estimator=estimator, dtypes=dtypes, allow_nan=allow_nan
    )
    if reset and estimator.always_include is not None:
        _learn_categories(estimator, X)
    if not hasattr(estimator, "_categories_"):
        design = read(X)
        check_column_count(estimator, design.shape[1], reset=reset)
    else:
        if (table := as_mixed_table(X)) is None:  # Numbers can be levels too.
            table = read(X)
            table = (table.toarray() if sparse.issparse(table) else table).astype(
                object
            )
        check_column_count(estimator, table.shape[1], reset=False)
        design = coding_of(estimator).design(table, column_labels(estimator), read)
    return flatten_rounding_noise(design) if reset else design


def _learn_categories(estimator: BaseEstimator, X: Matrix) -> None:
    if (table := as_mixed_table(X)) is None or not min(table.shape):
        return
    check_column_count(estimator, table.shape[1], reset=True)
    is_covariate = chosen_columns(estimator, "always_include")
    coding = Coding.learned(table, is_covariate, column_labels(estimator))
    if coding.positions:
        estimator._categories_ = [coding.positions, coding.levels]
