"""Columns that vary only by rounding error, such as 0.3 beside 0.1 + 0.2."""

import numpy as np
from scipy import sparse

from .._memory import batches
from .._typing import BoolArray, IntArray, Matrix


def flatten_rounding_noise(X: Matrix) -> Matrix:
    """Return X with such columns exactly constant. It is copied only if it has any."""
    if X.dtype.kind != "f" or X.shape[0] < 2:
        return X
    suspects = _suspects(X)
    is_noise = np.zeros(len(suspects), dtype=bool)
    for some in batches(len(suspects), X.shape[0]):
        is_noise[some] = _is_rounding_noise(_dense(X[:, suspects[some]]))
    noisy = suspects[is_noise]
    if not len(noisy):
        return X
    if sparse.issparse(X):
        X = X.tocsc(copy=True)
        for j in noisy:
            entries = X.data[X.indptr[j] : X.indptr[j + 1]]
            entries[:] = np.nanmax(entries)
    else:
        X = X.copy()
        X[:, noisy] = np.nanmax(X[:, noisy], axis=0)
    return X


def _dense(X: Matrix) -> Matrix:
    return X.toarray() if sparse.issparse(X) else X


def _tolerance(dtype: np.dtype, n_rows: int) -> float:
    """Return the relative range that counts as none.

    In double precision that is about `StandardScaler`'s: n_rows times the precision.
    """
    return max(2 * float(np.finfo(dtype).eps), 2 * n_rows * float(np.finfo(float).eps))


def _suspects(X: Matrix) -> IntArray:
    """Rule out, from a few rows, nearly every column that really varies."""
    few = _dense(X[np.linspace(0, X.shape[0] - 1, 8).astype(np.intp)])
    low, high = np.fmin.reduce(few), np.fmax.reduce(few)
    with np.errstate(over="ignore"):
        varies = high - low > _tolerance(X.dtype, X.shape[0]) * np.abs(high)
    return np.flatnonzero(~varies & (high != 0))


def _is_rounding_noise(columns: Matrix) -> BoolArray:
    low, high = np.fmin.reduce(columns), np.fmax.reduce(columns)
    with np.errstate(over="ignore"):
        is_tiny = high - low <= _tolerance(columns.dtype, len(columns)) * np.abs(high)
    # Whole numbers that single precision holds exactly are counts or codes.
    is_count = (low == np.rint(low)) & (high == np.rint(high)) & (np.abs(high) <= 2**24)
    return (low < high) & is_tiny & ~is_count
