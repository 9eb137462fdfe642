"""Which groups each move of the scales affects."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ..._typing import FloatArray
from .._compression import Groups, counts_by_order


@dataclass(frozen=True)
class ScalePlan:
    """The counts of patterns, laid out for `ScaleMoves`.

    `start`, `groups` and `counts` are a CSC matrix with a column for each move. Column
    o lists the groups with patterns of order o, and their numbers. With trades,
    column ``order + o`` holds the difference between columns o and o + 1.

    `bulk_order` is the order whose groups hold most of the entries in the lists of
    rows, or 0 if none does. `other_groups` are those with no pattern of that order.
    """

    start: NDArray[np.int64]
    groups: NDArray[np.int32]
    counts: FloatArray
    bulk_order: int
    other_groups: NDArray[np.int32]


def plan_scale_moves(groups: Groups, *, trades: bool) -> ScalePlan:
    """Lay out the counts of patterns for the moves of the scales."""
    by_group = counts_by_order(groups.index)
    moves = by_group.tocsc()
    if trades:
        moves = sparse.hstack([moves, moves[:, 1:-1] - moves[:, 2:]], format="csc")

    work = np.diff(groups.row_start)
    single_order = np.diff(by_group.indptr) == 1
    work_by_order = np.bincount(
        by_group.indices[by_group.indptr[:-1]], weights=work * single_order
    )
    bulk_order = int(np.argmax(2 * work_by_order > work.sum()))
    other_groups = np.flatnonzero(moves[:, [bulk_order]].toarray() == 0)
    return ScalePlan(
        start=moves.indptr.astype(np.int64),
        groups=moves.indices.astype(np.int32),
        counts=moves.data,
        bulk_order=bulk_order,
        other_groups=other_groups.astype(np.int32),
    )
