"""Copies of rows, which may each be an outlier, and of columns, which share."""

from dataclasses import replace

import numpy as np
from sklearn.utils import gen_batches

from ..._memory import CACHED_VALUES
from ..._rows import Rows
from ..._typing import FloatArray, IntArray
from .._design import Design

# Beyond these, a row stays one, with one shift for all that it stands for.
_MOST_ROWS, _MOST_VALUES = 2000, 2e7
# Two columns begin to count as copies at this squared correlation.
_ALIKE = 0.8
# Copies can hide an effect only beyond this share of the columns, which a sample shows.
_HARMLESS_SHARE = 0.01
_MOST_PAIRS, _LEAST_COMPARED, _LEAST_BATCH = 2**22, 256, 64


def repeated(rows: Rows) -> tuple[Rows, IntArray]:
    """Return the rows, as copies if that is cheap, and which given row each one is."""
    weights = rows.weights
    most = min(_MOST_ROWS, _MOST_VALUES / rows.X.shape[1])
    if weights is None or np.any(weights % 1) or weights.sum() > most:
        return rows, rows.positions
    copies = np.repeat(np.arange(len(weights)), weights.astype(np.intp))
    return replace(rows.take(copies), weights=None), rows.positions[copies]


def dense_shares(design: Design, weights: FloatArray) -> FloatArray:
    """Return each column's share of the dense part's variance.

    Many copies or near-copies split a small share. Otherwise the dense part could hold
    a large effect of theirs, which would then never be found.
    """
    n_columns, masses = len(design.starts), weights / weights.sum()
    if n_columns < 2:
        return np.ones(n_columns)
    n_compared = max(_MOST_PAIRS // n_columns, _LEAST_COMPARED)
    compared = np.random.default_rng(0).permutation(n_columns)[:n_compared]
    size = max(CACHED_VALUES // max(n_columns, design.n_rows), _LEAST_BATCH)
    likeness = np.zeros(n_columns)
    for batch in gen_batches(len(compared), size):
        columns = design.standardized(compared[batch])
        rho = design.products((columns - (columns @ masses)[:, None]) * masses)
        rho[np.arange(len(columns)), compared[batch]] = 0
        excess = np.square(rho, out=rho).clip(_ALIKE, 1, out=rho)
        excess -= _ALIKE
        likeness += excess.sum(axis=0) / (1 - _ALIKE)
    counts = 1 + likeness * n_columns / len(compared)
    shares = 1 / np.maximum(counts, _HARMLESS_SHARE * n_columns)
    return shares / shares.sum()
