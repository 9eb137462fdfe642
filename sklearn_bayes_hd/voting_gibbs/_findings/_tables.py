"""Columns of a results table, from a sparse row of draws for each listed weight."""

import numpy as np
from scipy import sparse

from ..._mcmc import standard_errors
from ..._typing import FloatArray


def effects_given_inclusion(
    weights: sparse.csr_array, quantiles: tuple[float, float]
) -> dict[str, FloatArray]:
    """Describe each weight over the draws that include it, or by NaN if none does."""
    effects = np.full((4, weights.shape[0]), np.nan)
    for row in np.flatnonzero(np.diff(weights.indptr)):
        present = weights.data[weights.indptr[row] : weights.indptr[row + 1]]
        limits = np.quantile(present, quantiles)
        effects[:, row] = present.mean(), *limits, np.mean(present > 0)
    names = ("coef", "lower", "upper", "probability_positive")
    return dict(zip(names, effects, strict=True))


def inclusion_errors(weights: sparse.csr_array, n_chains: int) -> FloatArray:
    """Return the Monte Carlo error of the share of draws that include each weight."""
    errors = np.zeros(weights.shape[0])
    for row in np.flatnonzero(np.diff(weights.indptr)):
        is_included = np.zeros(weights.shape[1])
        is_included[weights.indices[weights.indptr[row] : weights.indptr[row + 1]]] = 1
        errors[row] = standard_errors(is_included.reshape(n_chains, -1))
    return errors
