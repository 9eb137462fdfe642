"""The Monte Carlo error of the predictions, which decides when the chains stop."""

import math

import numpy as np
from numpy.typing import NDArray

from ..._mcmc import Precision, pooled_precision, probe_rows
from ..._typing import FloatArray
from .._compression import distinct_rows

# A few rows can hold most of the error, and few probes would usually miss them. Their
# number falls only with thousands of stored draws, which bounds the cost.
_MOST_PROBES, _LEAST_PROBES, _PROBE_DRAWS = 256, 16, 2**19
_SWAPPED_SHARE = 0.2
# Root mean square errors of a probability, beyond those of storing few draws.
_GOAL, _LIMIT = 0.01, 0.025
# The estimate of an error is the larger of two, and so runs this much too high.
_ESTIMATE_BIAS = 1.25
_UNSEEN_DRAWS, MOST_REPEATS = 720, 8


def n_repeats(n_chains: int, n_draws: int, capacity: int) -> int:
    """Say how often to draw a row's unseen patterns for each stored draw.

    They make much of the error, and cost no storage. So they make up for dropped draws.
    """
    if n_draws <= capacity:
        return 1
    return min(max(_UNSEEN_DRAWS // (n_chains * capacity), 1), MOST_REPEATS)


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


def prediction_precision(proba: FloatArray, n_chains: int, capacity: int) -> Precision:
    """Assess draws of shape (n_rows, n_classes, n_stored), stored chain by chain."""
    n_rows, n_classes, _ = proba.shape
    draws = np.moveaxis(proba.reshape(n_rows * n_classes, n_chains, -1), 0, 2)
    # Half the sum over classes, so that many rare classes do not dilute the error.
    draws = draws * math.sqrt(n_classes / 2)
    # No length of chain can beat as many independent draws as there is room for.
    variance = draws.var(axis=1).mean()
    floor = _ESTIMATE_BIAS * math.sqrt(variance / (n_chains * capacity))
    return pooled_precision(
        draws, goal=math.hypot(_GOAL, floor), limit=math.hypot(_LIMIT, floor)
    )
