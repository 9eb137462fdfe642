"""The rows on which the Monte Carlo error of the predictions is measured."""

import numpy as np
from numpy.typing import NDArray

from ..._mcmc import probe_rows
from .._compression import distinct_rows

# A few rows can hold most of the error, and few probes would usually miss them. Their
# number falls only with thousands of stored draws, which bounds the cost.
_MOST_PROBES, _LEAST_PROBES, _PROBE_DRAWS = 128, 16, 2**19
_SWAPPED_SHARE = 0.2


def unseen_probes(
    rows: NDArray[np.int32], *, sequence: bool, n_stored: int
) -> NDArray[np.int32]:
    """Return distinct `probe_rows`. Training rows only make up the numbers."""
    n = min(max(_PROBE_DRAWS // n_stored, _LEAST_PROBES), _MOST_PROBES)
    # One change already takes a sequence out of all its longer patterns.
    share = max(1 / max(rows.shape[1], 2), 0 if sequence else _SWAPPED_SHARE)
    crossed = distinct_rows(probe_rows(rows, 8 * n, share))[0]
    crossed = np.random.default_rng(0).permutation(crossed)
    _, positions = distinct_rows(np.vstack([crossed, rows]))
    is_seen = np.isin(positions[: len(crossed)], positions[len(crossed) :])
    n = min(max(int(np.sum(~is_seen)), _LEAST_PROBES), n)
    return crossed[np.argsort(is_seen, kind="stable")[:n]]
