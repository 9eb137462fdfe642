"""The table from which a chain draws the features that jump together."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from ..._typing import FloatArray
from .._totals import Total
from ._jumps import BLOCK_SIZE


class Teams(NamedTuple):
    """Row i lists a whole and then its `sizes[i]` parts. The rates sum to 1."""

    features: NDArray[np.int32]
    sizes: NDArray[np.int32]
    rates: FloatArray


def teams_of(totals: list[Total]) -> Teams:
    """Return the promising totals whose parts fit into a block."""
    totals = [t for t in totals if t.is_worth_a_move and len(t.parts) <= BLOCK_SIZE]
    features = np.zeros((len(totals), 1 + BLOCK_SIZE), dtype=np.int32)
    for row, (whole, parts, *_) in zip(features, totals, strict=True):
        row[: 1 + len(parts)] = whole, *parts
    sizes = np.array([len(total.parts) for total in totals], dtype=np.int32)
    if not totals:
        return Teams(features, sizes, np.empty(0))
    rates = 0.5 * softmax([total.promise for total in totals]) + 0.5 / len(totals)
    return Teams(features, sizes, rates)
