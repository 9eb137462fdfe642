"""Which columns a user forces in or out, and which the posterior selects."""

from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._typing import BoolArray, FloatArray
from .._validation import check_real


def always_included(
    always_include: Any, n_features: int, names: NDArray[Any] | None
) -> BoolArray:
    """Return a mask of the columns given by index or by name."""
    mask = np.zeros(n_features, dtype=bool)
    if always_include is None:
        return mask
    for column in np.atleast_1d(np.asarray(always_include, dtype=object)):
        if isinstance(column, str):
            if names is None:
                raise ValueError(
                    f"always_include names the column {column!r}, but X has no column "
                    "names. Pass a data frame, or give indices."
                )
            if column not in names:
                raise ValueError(f"always_include names {column!r}, which is not in X.")
            mask |= names == column
        elif isinstance(column, Integral) and not isinstance(column, bool):
            if not -n_features <= int(column) < n_features:
                raise ValueError(
                    f"always_include must hold indices below n_features={n_features}; "
                    f"got {column}."
                )
            mask[int(column)] = True
        else:
            raise TypeError(
                "always_include must be None or a list of column indices or names; "
                f"got {column!r}."
            )
    return mask


def inclusion_rates(inclusion_prob: Any, n_features: int) -> FloatArray:
    """Return one prior inclusion probability for each feature."""
    if np.ndim(inclusion_prob) == 0:
        check_real(inclusion_prob, "inclusion_prob", low=0, high=1)
        return np.full(n_features, float(inclusion_prob))
    rates = np.asarray(inclusion_prob)
    if rates.shape != (n_features,):
        raise ValueError(
            f"inclusion_prob must be a number, or one for each of the {n_features} "
            f"features; got shape {rates.shape}."
        )
    if rates.dtype.kind not in "fiu" or not np.all((rates >= 0) & (rates <= 1)):
        raise ValueError("inclusion_prob must hold only numbers in [0, 1].")
    return rates.astype(np.float64)


def within_false_discovery_rate(inclusion: FloatArray, fdr: float) -> BoolArray:
    """Return the largest set whose mean chance of exclusion is at most `fdr`."""
    check_real(fdr, "fdr", low=0, high=1, closed="both")
    order = np.argsort(-inclusion, kind="stable")
    expected_rate = np.cumsum(1 - inclusion[order]) / np.arange(1, len(order) + 1)
    mask = np.zeros(len(order), dtype=bool)
    mask[order[expected_rate <= fdr]] = True
    return mask
