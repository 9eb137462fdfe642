"""Reading y."""

from typing import Any

import numpy as np
from scipy import sparse


def plain_labels(y: Any) -> Any:
    """Return labels as an array of their own type, and refuse missing or mixed ones.

    Left to NumPy and scikit-learn, nullable integers would become floats, and a NaN or
    a number among strings would become a string.
    """
    if y is None or sparse.issparse(y):
        return y  # scikit-learn has the words for these.
    is_list = isinstance(y, list | tuple)
    labels = np.asarray(y, dtype=object if is_list else None)
    if labels.dtype != object:
        return labels
    if any(map(_is_missing, labels.flat)):
        raise ValueError("Input y contains NaN or another missing value.")
    is_string = {isinstance(label, str) for label in labels.flat}
    if len(is_string) > 1:
        raise ValueError("Input y mixes strings with labels of another type.")
    return labels if any(is_string) and not is_list else np.array(labels.tolist())


def _is_missing(label: Any) -> bool:
    # NaN does not equal itself, and pandas' NA answers the comparison with NA.
    equal = label == label
    return label is None or not (isinstance(equal, bool | np.bool_) and equal)
