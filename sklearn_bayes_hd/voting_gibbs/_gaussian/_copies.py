"""Whole weights as copies of rows, each of which may be an outlier or not."""

from dataclasses import replace

import numpy as np

from ..._rows import Rows
from ..._typing import IntArray

# Beyond these, a row stays one, with one shift for all that it stands for.
_MOST_ROWS, _MOST_VALUES = 2000, 2e7


def repeated(rows: Rows) -> tuple[Rows, IntArray]:
    """Return the rows, as copies if that is cheap, and which given row each one is."""
    weights = rows.weights
    most = min(_MOST_ROWS, _MOST_VALUES / rows.X.shape[1])
    if weights is None or np.any(weights % 1) or weights.sum() > most:
        return rows, rows.positions
    copies = np.repeat(np.arange(len(weights)), weights.astype(np.intp))
    return replace(rows.take(copies), weights=None), rows.positions[copies]
