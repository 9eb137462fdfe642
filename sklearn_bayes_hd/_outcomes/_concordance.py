"""Harrell's concordance, without a table of all pairs."""

import numpy as np
from sklearn.utils import gen_batches

from .._typing import BoolArray, FloatArray, IntArray

_BLOCK_ROWS = 512


def concordance(time: FloatArray, event: BoolArray, risks: FloatArray) -> float:
    """Return the share of comparable pairs that the risks order rightly, or else 0.5."""
    # An event is compared with later rows, and with rows censored at its own time.
    steps = 2 * np.unique(time, return_inverse=True)[1] + ~event
    n_pairs = np.sum(
        len(steps) - np.searchsorted(np.sort(steps), steps[event], "right")
    )
    lead = _count_lower(steps, event, risks) - _count_lower(steps, event, -risks)
    return float(0.5 + lead / (2 * max(int(n_pairs), 1)))


def _count_lower(steps: IntArray, event: BoolArray, risks: FloatArray) -> int:
    """Count the pairs of an event and a row of a later step that has a lower risk."""
    # Latest first. Within a step the risks fall, so that none of its pairs counts.
    order = np.lexsort((risks, steps))[::-1]
    event, risks, later, count = event[order], risks[order], risks[:0], 0
    for block in gen_batches(len(order), _BLOCK_ROWS):
        own, is_event = risks[block], event[block]
        count += int(np.searchsorted(later, own[is_event]).sum())
        count += int(np.tril(own < own[:, None])[is_event].sum())
        later = np.sort(np.append(later, own), kind="stable")
    return count
