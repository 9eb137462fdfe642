"""Reading y and groups, which have an entry for each row."""

import reprlib
from functools import partial
from typing import Any
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils import check_array
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import column_or_1d

from .._typing import FloatArray
from .._warnings import warn
from ._frames import only_column, row_index
from ._values import plain_text, refuse_missing, unmasked

# The samplers sum over rows in single precision, which beyond about this total cannot
# resolve a weight of 1.
_MOST_TOTAL_WEIGHT = 1e7
_composed = partial(normalize, "NFC")


def read_labels(y: Any, estimator: BaseEstimator) -> NDArray[Any]:
    """Return class labels as a vector of their own type."""
    labels = _as_vector(y, estimator)
    check_classification_targets(labels)
    if labels.dtype.kind in "OU":
        warn_of_spellings(sorted(set(labels.tolist())))
    return labels


def read_outcomes(y: Any, estimator: BaseEstimator) -> FloatArray:
    """Return numeric outcomes as a vector of finite floats."""
    outcomes = _as_vector(y, estimator)
    if outcomes.dtype.kind in "mM":
        raise ValueError("Input y holds dates or times. Convert them to numbers.")
    try:
        numbers = outcomes.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"{type(estimator).__name__} needs numbers in y: {error}."
        ) from None
    return check_array(numbers, ensure_2d=False, estimator=estimator, input_name="y")


def read_groups(groups: Any, n_rows: int, parameter: str = "groups") -> NDArray[Any]:
    """Return the name of each row's group or cohort, as a vector of their own type."""
    names = _plain_values(groups, parameter)
    if names.shape not in [(n_rows,), (n_rows, 1)]:
        raise ValueError(
            f"{parameter} must hold a value for each of the {n_rows} rows; got shape "
            f"{names.shape}."
        )
    return names.ravel()


def read_cohorts(cohorts: Any, n_rows: int) -> NDArray[Any]:
    """Return the name of each row's cohort, and warn of spellings as for labels."""
    names = read_groups(cohorts, n_rows, "cohorts")
    if names.dtype.kind in "OU":
        distinct = sorted(set(names.tolist()))
        if not all(name.strip() for name in distinct):
            raise ValueError(
                "Input cohorts holds an empty name, which is a missing value."
            )
        warn_of_spellings(distinct, "cohorts", "cohorts")
    return names


def position_of_label(label: Any, labels: Any, name: str = "pos_label") -> int:
    """Return where a label stands. A number may be given as text, or the reverse."""
    known = np.asarray(labels, dtype=object).tolist()
    for same in (lambda value: value, plain_text):
        if np.ndim(label) == 0 and same(label) in (texts := [*map(same, known)]):
            return texts.index(same(label))
    raise ValueError(f"{name} must be one of {reprlib.repr(known)}; got {label!r}.")


def read_weights(sample_weight: Any, n_rows: int) -> FloatArray:
    """Return the number of times that each row counts."""
    weights = check_array(
        _plain_values(sample_weight, "sample_weight"),
        ensure_2d=False,
        dtype=np.float64,
        ensure_non_negative=True,
        input_name="sample_weight",
    )
    if weights.shape != (n_rows,):
        raise ValueError(
            f"sample_weight must hold a number for each of the {n_rows} rows; got "
            f"shape {weights.shape}."
        )
    if not weights.any():
        raise ValueError("Every sample_weight is zero, which leaves nothing to fit.")
    total = weights.sum()
    if (
        not min(2, np.count_nonzero(weights))
        <= total
        <= max(_MOST_TOTAL_WEIGHT, n_rows)
    ):
        raise ValueError(
            f"sample_weight sums to {total:.3g}, as if there were so many rows. A "
            "weight of 2 is a row entered twice. If the weights are only relative, "
            "divide them by their mean."
        )
    return weights


def warn_if_misaligned(X: Any, y: Any, name: str = "y") -> None:
    """Warn if X and y, or groups, have the same row labels in different orders."""
    of_y = None if y is None else row_index(y)
    if of_y is None or (of_X := row_index(X)) is None or of_X.equals(of_y):
        return
    # One file's sample numbers may have been read as text, and the other's not.
    of_X, of_y = ([*map(plain_text, of)] for of in (of_X, of_y))
    if of_X != of_y and set(of_X) == set(of_y):
        warn(
            f"X and {name} have the same index in different orders. Rows are matched "
            f"by position, not by index: pass {name}.loc[X.index], or "
            f"{name}.to_numpy() if the positions are right."
        )


def _as_vector(y: Any, estimator: BaseEstimator) -> NDArray[Any]:
    if y is None:
        raise ValueError(
            f"This {type(estimator).__name__} estimator requires y to be passed, but "
            "the target y is None."
        )
    if fields := getattr(getattr(y, "dtype", None), "names", None):
        raise ValueError(
            f"y is a structured array, with the fields {fields}. Pass one field, "
            f"such as y[{fields[0]!r}]. Survival outcomes need a survival model, such "
            "as AutoBayesSurvival."
        )
    values = y if sparse.issparse(y) else _plain_values(y, "y")
    values = check_array(
        values, ensure_2d=False, dtype=None, estimator=estimator, input_name="y"
    )
    return column_or_1d(values, warn=True)


def _plain_values(y: Any, name: str) -> NDArray[Any]:
    """Return an array of the values' own type, and refuse missing or mixed ones.

    Left to NumPy and scikit-learn, nullable integers would become floats, and a NaN or
    a number among strings would become a string.
    """
    y = unmasked(only_column(y))
    is_list = isinstance(y, list | tuple)
    labels = np.asarray(y, dtype=object if is_list else None)
    if labels.dtype.kind == "T":  # scikit-learn cannot read NumPy's StringDType.
        labels = labels.astype(object)
    refuse_missing(labels, name)
    if labels.dtype != object:
        return labels
    is_string = {isinstance(label, str) for label in labels.flat}
    if len(is_string) > 1:
        raise ValueError(f"Input {name} mixes strings with labels of another type.")
    return labels if any(is_string) and not is_list else np.array(labels.tolist())


def warn_of_spellings(
    labels: list[str], name: str = "y", kind: str = "classes"
) -> None:
    if "" in labels and len(labels) > 2:
        warn(
            "y holds empty strings, which count as a class. If those rows have no "
            "label, drop them."
        )
    seen: dict[str, str] = {}
    for label in labels:
        if (other := seen.setdefault(_meaning(label), label)) != label:
            # An accent may be one character or two, which print alike.
            show = repr if _composed(other) != _composed(label) else ascii
            warn(
                f"{name} holds both {show(other)} and {show(label)}, which count as "
                f"two {kind}. If they are one, spell them alike."
            )


def _meaning(label: str) -> str:
    """Return a label without its spacing, stops, capitals and Unicode form."""
    words = plain_text(" ".join(normalize("NFKC", label).split()).strip(".,;:'\" "))
    # Case tells genotypes apart, as in "Aa" and "AA", but not words.
    is_word = len(set(words.lower())) > 2 or words.lower() == "no"
    return words.lower() if is_word else words
