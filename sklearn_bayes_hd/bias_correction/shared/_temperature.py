"""How much correlated features overstate their evidence."""

import numpy as np

from ..._typing import FloatArray, IntArray, Matrix
from ._columns import class_indicator, class_sums, column_blocks


def estimate_temperature(
    X: Matrix, y: IntArray, weights: FloatArray, within: FloatArray
) -> float:
    """Compare the within-class variance of linear scores with that of independence.

    Parameters
    ----------
    X : {ndarray, sparse array} of shape (n_samples, k)
        The kept training features.
    y : ndarray of shape (n_samples,)
        Class indices.
    weights : ndarray of shape (k, n_classes)
        Each feature's linear weight in each class's log-likelihood.
    within : ndarray of shape (k,)
        Each feature's within-class sum of squares.

    Returns
    -------
    float
        The ratio of the two variances, or 1 if that is more.
    """
    weights = weights - weights.mean(axis=1, keepdims=True)
    weights[within == 0] = 0  # these would add nothing but rounding error
    independent = np.sum((weights * np.sqrt(within)[:, None]) ** 2)
    if independent == 0:
        return 1.0

    scores = np.zeros((X.shape[0], weights.shape[1]))
    for columns, block in column_blocks(X):
        scores += block @ weights[columns]
    means = class_sums(class_indicator(y, np.float64), scores) / np.bincount(y)[:, None]
    return max(1.0, float(np.sum((scores - means[y]) ** 2) / independent))
