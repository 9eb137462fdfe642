"""Harrell's concordance, without a table of all pairs."""

import numpy as np
from sklearn.exceptions import UndefinedMetricWarning

from .._typing import BoolArray, FloatArray
from .._warnings import warn


def concordance(
    time: FloatArray,
    event: BoolArray,
    risks: FloatArray,
    weights: FloatArray | None = None,
) -> float:
    """Return the share of comparable pairs that the risks order rightly, or NaN."""
    weights = np.ones(len(time)) if weights is None else weights
    right, wrong, every = (
        weights @ count_pairs(time, event, values, weights)
        for values in (risks, -risks, None)
    )
    if not every:
        warn(
            "No event comes before another row's time, so the concordance is NaN.",
            UndefinedMetricWarning,
        )
        return np.nan
    return float(0.5 + (right - wrong) / (2 * every))


def count_pairs(
    time: FloatArray, event: BoolArray, risks: FloatArray | None, weights: FloatArray
) -> FloatArray:
    """Weigh each row's partners in pairs of an event and a later row of lower risk.

    Without `risks`, every comparable pair counts. As in a merge sort, each pair lies
    once in the two halves of a block of 2^k rows.
    """
    # An event is compared with later rows, and with rows censored at its own time.
    steps = 2 * np.unique(time, return_inverse=True)[1] + ~event
    values = -steps if risks is None else risks
    # Within a step the risks rise, so that none of its pairs counts.
    order = np.lexsort((values, steps))
    event, weights = event[order], weights[order]
    by_risk, n_rows = np.argsort(values[order], kind="stable"), len(order)
    counts = np.zeros(n_rows)
    for k in range((n_rows - 1).bit_length()):
        blocks = (by_risk >> (k + 1)).astype(np.min_scalar_type(n_rows >> 1))
        rows = by_risk[np.argsort(blocks, kind="stable")]
        first = np.arange(n_rows) >> (k + 1) << (k + 1)
        last = np.minimum(first + (2 << k), n_rows) - 1
        is_late = (rows >> k) & 1
        is_early_event = event[rows] * (1 - is_late)
        late = np.append([0], np.cumsum(is_late * weights[rows]))
        early = np.cumsum(is_early_event * weights[rows])
        counts[rows] += is_early_event * (late[1:] - late[first])
        counts[rows] += is_late * (early[last] - early)
    return counts[np.argsort(order)]
