"""Inclusion probabilities: checking the prior ones, and selecting by the posterior."""

from typing import Any

import numpy as np

from .._input import check_real
from .._typing import BoolArray, FloatArray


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
