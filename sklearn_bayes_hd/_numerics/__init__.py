"""Numerical helpers that several methods need."""

import numpy as np

from ._blas import single_threaded_blas

# Decorates public methods: underflow is harmless, whatever `np.seterr` has been told.
ignore_underflow = np.errstate(under="ignore")

__all__ = ["ignore_underflow", "single_threaded_blas"]
