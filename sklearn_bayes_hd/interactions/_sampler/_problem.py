"""The training data and the prior, laid out for the sampler."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..._typing import FloatArray
from .._compression import Groups, counts_by_order
from ._moves import ROW_MULTIPLE


@dataclass(frozen=True)
class Model:
    """What all chains share and none changes.

    Rows are distinct: `copies` counts their copies, and `successes` the copies in each
    class that has a logit. Both are padded with empty rows to a whole number of vector
    lanes. `group_sizes` and `group_successes` are their totals over each group's rows.
    `order_start`, `order_groups` and `counts` list each order's groups, with their
    numbers of patterns of that order. `bulk_order` is the order whose groups hold most
    of the entries of `rows`, or 0, and `other_groups` have no pattern of that order.
    """

    cauchy: bool
    prior_log_scales: FloatArray
    log_scale_sd: float
    copies: FloatArray
    successes: FloatArray
    group_sizes: FloatArray
    group_successes: FloatArray
    row_start: NDArray[np.int64]
    rows: NDArray[np.int32]
    family_start: NDArray[np.int64]
    family_members: NDArray[np.int32]
    order_start: NDArray[np.int64]
    order_groups: NDArray[np.int32]
    counts: FloatArray
    bulk_order: int
    other_groups: NDArray[np.int32]


def build_model(
    groups: Groups,
    class_counts: FloatArray,
    *,
    cauchy: bool,
    prior_scales: FloatArray,
    log_scale_sd: float,
) -> Model:
    """Assemble a model, where `class_counts` has shape (n_classes, n_distinct_rows)."""
    padded = np.pad(class_counts, [(0, 0), (0, -class_counts.shape[1] % ROW_MULTIPLE)])
    copies = padded.sum(axis=0)
    successes = padded[1:] if len(padded) == 2 else padded
    by_group, lengths = counts_by_order(groups.index), np.diff(groups.row_start)
    by_order, is_of_one_order = by_group.tocsc(), np.diff(by_group.indptr) == 1
    work = np.bincount(
        by_group.indices[by_group.indptr[:-1]], lengths * is_of_one_order
    )
    bulk_order = int(np.argmax(2 * work > lengths.sum()))
    other_groups = np.flatnonzero(by_order[:, [bulk_order]].toarray() == 0)
    return Model(
        cauchy=cauchy,
        prior_log_scales=np.log(prior_scales),
        log_scale_sd=log_scale_sd,
        copies=copies,
        successes=successes,
        group_sizes=groups.totals(copies),
        group_successes=np.array([groups.totals(row) for row in successes]),
        row_start=groups.row_start,
        rows=groups.rows,
        family_start=groups.family_start,
        family_members=groups.family_members,
        order_start=by_order.indptr.astype(np.int64),
        order_groups=by_order.indices.astype(np.int32),
        counts=by_order.data,
        bulk_order=bulk_order,
        other_groups=other_groups.astype(np.int32),
    )
