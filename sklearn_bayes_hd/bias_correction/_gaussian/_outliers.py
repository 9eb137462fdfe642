"""Training rows so far out that they set the features' variances."""

import numpy as np
from scipy import sparse

from ..._typing import IntArray, Matrix
from ..._warnings import warn

# Fewer columns could not tell a bad row from a few wild values.
_LEAST_COLUMNS, _MOST_COLUMNS = 10, 40
# An outlying row's squared residuals are this many times its class's median row's.
_OUTLYING = 16.0
_MOST_NAMED = 5


def warn_of_outlying_rows(X: Matrix, y: IntArray) -> None:
    """Warn if such rows hold most of the variance within classes, in most columns."""
    if X.shape[1] < _LEAST_COLUMNS:
        return
    X = X[:, :: 1 + X.shape[1] // _MOST_COLUMNS]
    X = np.asarray(X.toarray() if sparse.issparse(X) else X, np.float64)
    is_member = y == np.arange(y.max() + 1)[:, None]
    means = is_member @ X / is_member.sum(axis=1, keepdims=True)
    squares = (X - means[y]) ** 2
    shares = squares / np.maximum(squares.sum(axis=0), np.finfo(float).tiny)
    typical = np.median(shares, axis=1)
    of_classes = np.array([np.median(typical[members]) for members in is_member])
    rows = np.flatnonzero(typical > _OUTLYING * of_classes[y])
    if typical[rows].sum() > 0.5:
        rows = np.sort(rows[np.argsort(-typical[rows])[:_MOST_NAMED]])
        warn(
            f"The training rows at positions {rows.tolist()} lie so far out in most "
            "features that they inflate the variances, and can hide the classes' "
            "differences. Normalize the rows or take logs, or leave these rows out."
        )
