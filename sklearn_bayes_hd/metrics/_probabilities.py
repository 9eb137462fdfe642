"""Measures of whether predicted probabilities can be taken at their word."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import betainc
from sklearn.utils import check_array, check_consistent_length
from sklearn.utils.multiclass import unique_labels

from .._input import check_int, read_labels, warn_if_misaligned
from .._typing import FloatArray


def expected_error_rate(y_proba: ArrayLike) -> float:
    """Compute the error rate that a classifier's own probabilities imply.

    It needs no labels. An overconfident classifier makes more errors than this.

    Parameters
    ----------
    y_proba : array-like of shape (n_samples, n_classes) or (n_samples,)
        The output of ``predict_proba`` or, for two classes, its second column.

    Returns
    -------
    float
        The mean probability that the most probable class is wrong.

    Examples
    --------
    >>> from sklearn_bayes_hd.metrics import expected_error_rate
    >>> expected_error_rate([0.25, 1.0])
    0.125
    """
    return float(np.mean(1 - check_proba(y_proba).max(axis=1)))


def voting_error(y_proba: ArrayLike, n_votes: int) -> float:
    """Compute the exact expected error of a two-class majority vote.

    Each vote, like the true class, is drawn from `y_proba`, and a coin settles a
    tie. The result falls to :func:`expected_error_rate` as `n_votes` grows, and
    exceeds it by at most ``1 / sqrt(e * n_votes)``.

    Parameters
    ----------
    y_proba : array-like of shape (n_samples, 2) or (n_samples,)
        The output of ``predict_proba``, or its second column.
    n_votes : int
        The number of votes.

    Returns
    -------
    float
        The mean probability that the majority is wrong.

    Examples
    --------
    >>> from sklearn_bayes_hd.metrics import voting_error
    >>> [round(voting_error([0.2], n_votes), 3) for n_votes in (1, 3, 51)]
    [0.32, 0.262, 0.2]
    """
    check_int(n_votes, "n_votes", low=1)
    proba = check_proba(y_proba)
    if proba.shape[1] != 2:
        raise ValueError(
            f"voting_error needs two classes, but y_proba has {proba.shape[1]} columns."
        )
    minority = proba.min(axis=1)
    # With a coin for ties, 2m votes decide exactly as 2m - 1 do.
    majority = float((int(n_votes) + 1) // 2)
    upset = betainc(majority, majority, minority)
    return float(np.mean(minority + upset * (1 - 2 * minority)))


def calibration_table(
    y_true: ArrayLike, y_proba: ArrayLike, *, n_bins: int = 10, pos_label: Any = None
) -> dict[str, NDArray[Any]]:
    """Compare one class's predicted probability with its frequency, in equal bins.

    Parameters
    ----------
    y_true : array-like of shape (n_samples,)
        The true labels.
    y_proba : array-like of shape (n_samples, n_classes) or (n_samples,)
        The output of ``predict_proba``, with columns in the order of the sorted
        labels, or the probability of `pos_label` alone.
    n_bins : int, default=10
        The number of bins. As in :func:`sklearn.calibration.calibration_curve`, a
        probability on an edge belongs to the bin below it.
    pos_label : int, float, bool or str, default=None
        The class to tabulate. None is the second of two classes.

    Returns
    -------
    dict of ndarrays of shape (n_bins,)
        Each bin's ``"lower"`` and ``"upper"`` edge, its ``"count"`` of rows, their
        mean ``"predicted"`` probability and the class's ``"actual"`` frequency. The
        last two are NaN in an empty bin.

    Examples
    --------
    >>> from sklearn_bayes_hd.metrics import calibration_table
    >>> table = calibration_table([0, 0, 1, 1], [0.1, 0.6, 0.7, 0.8], n_bins=2)
    >>> table["count"], table["predicted"], table["actual"].round(2)
    (array([1, 3]), array([0.1, 0.7]), array([0.  , 0.67]))
    """
    check_int(n_bins, "n_bins", low=1)
    proba = check_proba(y_proba)
    labels = read_labels(y_true, estimator=None)
    check_consistent_length(labels, proba)
    warn_if_misaligned(y_proba, y_true)
    classes = _column_labels(labels, proba.shape[1])
    if pos_label is None and len(classes) != 2:
        raise ValueError(f"Set pos_label to the class to tabulate, one of {classes}.")
    if pos_label is None:
        pos_label = classes[1]

    one_column = np.ndim(y_proba) == 1
    # One column may belong to a class that these rows happen to lack.
    if pos_label not in classes and not (one_column and len(set(labels)) == 1):
        raise ValueError(f"pos_label must be one of {classes}; got {pos_label!r}.")
    if not one_column and len(classes) != proba.shape[1]:
        raise ValueError(
            f"y_proba has {proba.shape[1]} columns, but y_true holds the classes "
            f"{classes}. Pass the column of pos_label alone."
        )
    predicted = proba[:, 1 if one_column else classes.index(pos_label)]

    edges = np.arange(n_bins + 1) / n_bins
    bins = np.searchsorted(edges[1:-1], predicted)
    count = np.bincount(bins, minlength=n_bins)
    divisor = np.where(count > 0, count, np.nan)
    return {
        "lower": edges[:-1],
        "upper": edges[1:],
        "count": count,
        "predicted": np.bincount(bins, predicted, n_bins) / divisor,
        "actual": np.bincount(bins, labels == pos_label, n_bins) / divisor,
    }


def _column_labels(labels: NDArray[Any], n_columns: int) -> list[Any]:
    """Return the sorted classes; a lone 0 or 1 implies the other."""
    classes = unique_labels(labels).tolist()
    return [0, 1] if n_columns == 2 and set(classes) < {0, 1} else classes


def check_proba(y_proba: ArrayLike, name: str = "y_proba") -> FloatArray:
    """Return probabilities with one column for each class."""
    proba = check_array(y_proba, ensure_2d=False, dtype=float, input_name=name)
    if proba.min() < 0 or proba.max() > 1:
        raise ValueError(f"{name} must hold probabilities, between 0 and 1.")
    if proba.ndim == 1:
        return np.column_stack([1 - proba, proba])
    if proba.shape[1] < 2 or not np.allclose(proba.sum(axis=1), 1, atol=1e-4):
        raise ValueError(
            f"Each row of {name} must sum to 1 over two or more classes. Pass a single "
            "class's probabilities as a one-dimensional array."
        )
    return proba
