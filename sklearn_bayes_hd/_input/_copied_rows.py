"""Rows that were entered more than once."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, is_classifier

from .._memory import batches
from .._typing import IntArray, Matrix
from .._warnings import warn

# Rows with fewer unusual entries than this, such as short texts, agree by chance.
_MIN_UNUSUAL_ENTRIES = 10
# Enough that even rows of zeros and ones seldom agree in all of them.
_PROBED_COLUMNS = 64
_MIN_COPIED_SHARE = 0.05


def row_groups(X: Matrix) -> IntArray:
    """Return each row's first copy, which is itself unless the row was seen before."""
    n_rows, n_columns = X.shape
    first = np.arange(n_rows)
    if n_columns < _MIN_UNUSUAL_ENTRIES:
        return first
    if sparse.issparse(X):
        X, suspects = X.tocsr(), first
    else:
        probed = X[:, :: max(1, n_columns // _PROBED_COLUMNS)]
        suspects = first[_is_repeated(_hashes(probed))]
    if len(suspects):
        typical = _typical_row(X)
        some = batches(len(suspects), X.size // n_rows, is_cached=True)
        parts = [_describe(X[suspects[s]], typical) for s in some]
        hashes, n_unusual = map(np.concatenate, zip(*parts, strict=True))
        is_distinctive = n_unusual >= _MIN_UNUSUAL_ENTRIES
        rows, hashes = suspects[is_distinctive], hashes[is_distinctive]
        _, earliest, group = np.unique(hashes, return_index=True, return_inverse=True)
        first[rows] = rows[earliest[group]]
    return first


def warn_if_rows_are_copied(
    estimator: BaseEstimator, first: IntArray, y: NDArray[Any]
) -> None:
    """Warn of copied rows, which make a fit overconfident. See `row_groups`."""
    n_rows = len(y)
    is_copy = first != np.arange(n_rows)
    n_copies = int(np.sum(is_copy & (y[first] == y)))
    # Rows that agree by chance would often differ in their targets.
    if n_copies >= max(2, _MIN_COPIED_SHARE * n_rows, 0.9 * is_copy.sum()):
        advice = "Enter each case once."
        if is_classifier(estimator):
            advice += " To balance the classes, set class_prior and do not oversample."
        warn(
            f"{n_copies} of the {n_rows} rows are copies of other rows. Copies count "
            f"as new evidence, which makes the fit overconfident. {advice}"
        )


def _typical_row(X: Matrix) -> NDArray[Any]:
    few = X[np.linspace(0, X.shape[0] - 1, 9).astype(np.intp)]
    return np.sort(few.toarray() if sparse.issparse(few) else few, axis=0)[4]


def _describe(rows: Matrix, typical: NDArray[Any]) -> tuple[NDArray[np.uint64], Any]:
    """Return each row's hash, and the number of its entries that are not typical."""
    if not sparse.issparse(rows):
        is_unusual = (rows != typical) & (rows == rows)
        return _hashes(rows), is_unusual.sum(axis=1)

    def row_sums(terms: NDArray[Any]) -> NDArray[Any]:
        running = np.concatenate([np.zeros(1, terms.dtype), np.cumsum(terms)])
        return np.diff(running[rows.indptr])

    usual = typical[rows.indices]
    change = (rows.data != usual).astype(np.intp) - (usual != 0)
    n_unusual = np.count_nonzero(typical) + row_sums(change)
    return row_sums(_entry_hashes(rows.data, rows.indices)), n_unusual


def _hashes(rows: NDArray[Any]) -> NDArray[np.uint64]:
    return _entry_hashes(rows, np.arange(rows.shape[1])).sum(axis=1)


def _entry_hashes(values: NDArray[Any], columns: NDArray[Any]) -> NDArray[np.uint64]:
    """Hash values with their columns. A zero gives 0, whether it is stored or not."""
    z = (values.astype(np.float64) + 0.0).view(np.uint64)
    z ^= z >> np.uint64(32)
    z *= (2 * columns.astype(np.uint64) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    z ^= z >> np.uint64(29)
    z *= np.uint64(0xBF58476D1CE4E5B9)
    return z ^ (z >> np.uint64(32))


def _is_repeated(hashes: NDArray[np.uint64]) -> NDArray[np.bool_]:
    _, group, counts = np.unique(hashes, return_inverse=True, return_counts=True)
    return counts[group] > 1
