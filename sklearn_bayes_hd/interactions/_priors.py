"""The prior medians of the scales."""

from typing import Any

import numpy as np

from .._input import check_real
from .._typing import FloatArray

_INTERCEPT_SCALE = 2.5


def check_prior_scales(prior_scales: Any) -> None:
    """Require None or a list of scales whose squares neither overflow nor underflow."""
    if prior_scales is None:
        return
    if np.asarray(prior_scales, dtype=object).ndim != 1:
        raise TypeError(
            "prior_scales must be None or a list of positive numbers, one for each "
            f"order from 0; got {prior_scales!r}."
        )
    for scale in prior_scales:
        check_real(scale, "Each of prior_scales", low=1e-50, high=1e6, closed="both")


def prior_medians(prior_scales: Any, per_row: FloatArray, cauchy: bool) -> FloatArray:
    """Return the medians for a row that expresses `per_row[o]` patterns of order o.

    By default, all the patterns of one order together get a scale that falls with the
    order, however many they are.
    """
    n_scales = len(per_row)
    if prior_scales is None:
        orders = np.arange(1, n_scales)
        if cauchy:
            medians = 1 / orders**2 / per_row[1:]
        else:
            medians = 2 / orders**1.5 / np.sqrt(per_row[1:])
        return np.concatenate([[_INTERCEPT_SCALE], medians])
    if len(prior_scales) < n_scales:
        raise ValueError(
            f"prior_scales must have {n_scales} entries, for orders 0 to "
            f"{n_scales - 1}; got {len(prior_scales)}."
        )
    return np.array(list(prior_scales)[:n_scales], dtype=np.float64)
