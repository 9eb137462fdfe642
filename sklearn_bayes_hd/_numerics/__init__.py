"""Numerical helpers that several methods need."""

import numpy as np

from .._typing import FloatArray
from ._blas import single_threaded_blas

# Decorates public methods: underflow is harmless, whatever `np.seterr` has been told.
ignore_underflow = np.errstate(under="ignore")


def log_sum_exp(values: FloatArray, axis: int) -> FloatArray:
    """Do as SciPy's `logsumexp` does for finite values, in a fraction of its time."""
    top = values.max(axis=axis, keepdims=True)
    return np.log(np.exp(values - top).sum(axis=axis)) + top.squeeze(axis)
