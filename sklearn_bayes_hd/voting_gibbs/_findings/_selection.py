"""Selecting features by their inclusion probabilities."""

import numpy as np

from ..._input import check_real
from ..._typing import BoolArray, FloatArray


def within_false_discovery_rate(inclusion: FloatArray, fdr: float) -> BoolArray:
    """Return the largest set whose mean chance of exclusion is at most `fdr`."""
    check_real(fdr, "fdr", low=0, high=1, closed="both")
    order = np.argsort(-inclusion, kind="stable")
    expected_rate = np.cumsum(1 - inclusion[order]) / np.arange(1, len(order) + 1)
    mask = np.zeros(len(order), dtype=bool)
    mask[order[expected_rate <= fdr]] = True
    return mask
