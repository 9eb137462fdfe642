"""How many times correlated features repeat their evidence."""

import numpy as np

from ..._typing import FloatArray, IntArray, Matrix
from ._columns import class_indicator, class_sums, column_blocks

# A row's squared residual counts for at most so many times the 90th percentile. That
# is five standard deviations of a normal score.
_MOST_INFLUENCE = 9.0


def score_residuals(
    X: Matrix, y: IntArray, coefficients: FloatArray, within: FloatArray
) -> FloatArray:
    """Return the rows' linear scores for each class, less their own class's means.

    Parameters
    ----------
    X : {ndarray, sparse array} of shape (n_samples, k)
        The kept training features.
    y : ndarray of shape (n_samples,)
        Class indices.
    coefficients : ndarray of shape (k, n_classes)
        Each feature's coefficient in each class's log-likelihood.
    within : ndarray of shape (k,)
        Each feature's within-class sum of squares.

    Returns
    -------
    ndarray of shape (n_samples, n_classes)
        Scaled so that, for independent features, their squares sum to about 1.
    """
    coefficients = coefficients - coefficients.mean(axis=1, keepdims=True)
    coefficients[within == 0] = 0  # these would add nothing but rounding error
    independent = np.sum((coefficients * np.sqrt(within)[:, None]) ** 2)
    scores = np.zeros((X.shape[0], coefficients.shape[1]))
    if independent == 0:
        return scores

    for columns, block in column_blocks(X):
        scores += block @ coefficients[columns]
    sizes = np.bincount(y)
    sums = class_sums(class_indicator(y, sizes.size, np.float64), scores)
    return (scores - (sums / sizes[:, None])[y]) / np.sqrt(independent)


def repetition(residuals: FloatArray) -> float:
    """Return the scores' variance over that of independence, or 1 if that is more."""
    squares = np.sum(residuals**2, axis=1)
    rank = 9 * (squares.size - 1) // 10
    limit = _MOST_INFLUENCE * np.partition(squares, rank)[rank]
    return max(1.0, float(np.minimum(squares, limit).sum()))
