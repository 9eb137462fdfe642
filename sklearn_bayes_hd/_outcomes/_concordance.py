"""Harrell's concordance, without a table of all pairs."""

import numpy as np
from sklearn.exceptions import UndefinedMetricWarning
from sklearn.utils import gen_batches

from .._typing import BoolArray, FloatArray, IntArray
from .._warnings import warn

_BLOCK_ROWS = 512


def concordance(
    time: FloatArray,
    event: BoolArray,
    risks: FloatArray,
    weights: FloatArray | None = None,
) -> float:
    """Return the share of comparable pairs that the risks order rightly, or NaN."""
    weights = np.ones(len(time)) if weights is None else weights
    # An event is compared with later rows, and with rows censored at its own time.
    steps = 2 * np.unique(time, return_inverse=True)[1] + ~event
    right, wrong, every = (
        _count_lower(steps, event, values, weights)
        for values in (risks, -risks, -steps.astype(np.float64))
    )
    if not every:
        warn(
            "No event comes before another row's time, so the concordance is NaN.",
            UndefinedMetricWarning,
        )
        return np.nan
    return 0.5 + (right - wrong) / (2 * every)


def _count_lower(
    steps: IntArray, event: BoolArray, values: FloatArray, weights: FloatArray
) -> float:
    """Weigh the pairs of an event and a row of a later step that has a lower value."""
    # Latest first. Within a step the values fall, so that none of its pairs counts.
    order = np.lexsort((values, steps))[::-1]
    event, values, weights = event[order], values[order], weights[order]
    later, count = np.empty(0, dtype=np.intp), 0.0
    for block in gen_batches(len(order), _BLOCK_ROWS):
        own, sums = values[block], np.append([0], np.cumsum(weights[later]))
        lower = sums[np.searchsorted(values[later], own)]
        lower += np.tril(own < own[:, None]) @ weights[block]
        count += float(lower @ (event * weights)[block])
        later = np.append(later, np.arange(block.start, block.stop))
        later = later[np.argsort(values[later], kind="stable")]
    return count
