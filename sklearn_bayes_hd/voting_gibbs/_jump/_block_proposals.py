"""The table from which a chain draws the features that jump together."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from ..._typing import FloatArray
from .._totals import Total
from ._jumps import BLOCK_SIZE


class BlockProposals(NamedTuple):
    """Row i lists a whole and then its `sizes[i]` parts. The rates sum to 1.

    Parts that are too many for a block cannot enter together, but can leave one by one.
    So the chains begin with those that promise a gain, as `initial`.
    """

    features: NDArray[np.int32]
    sizes: NDArray[np.int32]
    rates: FloatArray
    initial: list[int]


def block_proposals_of(
    totals: list[Total], prior_log_odds: FloatArray
) -> BlockProposals:
    """Return the promising totals whose parts fit into a block."""
    initial: set[int] = set()
    for whole, parts, promise in totals:
        favour = np.sum(prior_log_odds[parts] - prior_log_odds[whole])
        if len(parts) > BLOCK_SIZE and promise + favour > 0:
            initial.update(parts.tolist())
    totals = [t for t in totals if len(t.parts) <= BLOCK_SIZE]
    features = np.zeros((len(totals), 1 + BLOCK_SIZE), dtype=np.int32)
    for row, (whole, parts, _) in zip(features, totals, strict=True):
        row[: 1 + len(parts)] = whole, *parts
    sizes = np.array([len(total.parts) for total in totals], dtype=np.int32)
    if not totals:
        return BlockProposals(features, sizes, np.empty(0), sorted(initial))
    rates = 0.5 * softmax([total.promise for total in totals]) + 0.5 / len(totals)
    return BlockProposals(features, sizes, rates, sorted(initial))
