"""Judging whether the chains agree on their predictions."""

import numpy as np
from scipy import sparse

from ..._mcmc import Precision, pooled_precision
from ..._typing import Matrix
from ._predictive import Predictive

_N_ROWS = 12
# As shares of a new outcome's standard deviation. Their squares add to its variance.
_GOAL, _LIMIT = 0.05, 0.15


def probe_rows(X: Matrix) -> Matrix:
    """Return a few training rows, and as many crosses between two of them.

    Wide draws that all fit the training rows can still differ on the crosses.
    """
    chosen = np.linspace(0, X.shape[0] - 1, _N_ROWS).astype(np.intp)
    rows, mates = X[chosen], X[np.roll(chosen, 1)]
    is_own = np.arange(X.shape[1]) % 2 == 0
    if sparse.issparse(X):
        own, other = (sparse.diags_array(m.astype(float)) for m in (is_own, ~is_own))
        return sparse.vstack([rows, rows @ own + mates @ other], format="csr")
    return np.vstack([rows, np.where(is_own, rows, mates)])


def prediction_precision(
    predictive: Predictive, probes: Matrix, n_chains: int
) -> Precision:
    """Return the Monte Carlo error of the probes' means, over their uncertainty."""
    scaled = np.concatenate(
        [
            part.means / part.standard_deviations()[:, None]
            for _, part in predictive.normals(probes)
        ]
    )
    draws = scaled.T.reshape(n_chains, -1, len(scaled))
    return pooled_precision(draws, goal=_GOAL, limit=_LIMIT)
