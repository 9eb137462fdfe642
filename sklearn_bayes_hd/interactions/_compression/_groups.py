"""Merge the patterns that the same training rows express, without listing them."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import TypedDict

import numpy as np
from numpy.typing import NDArray
from scipy import sparse, special

from ..._memory import batches
from ..._typing import IntArray
from ._group_table import GroupTable

DEFAULT_MAX_GROUPS = 500_000

# The table's other arrays may hold this many entries for each group allowed.
_ROWS_PER_GROUP = 200
_COUNTS_PER_GROUP = 100
_EDGES_PER_GROUP = 30
# Past this many patterns in a row, the prior scales would underflow when squared.
_MAX_COUNT = 1e100

# Smaller groups are held so loosely by the data that they mix well one at a time.
_MIN_FAMILY_ROWS = 8


class PatternIndex(TypedDict):
    """A map from patterns to their groups, which needs no training rows.

    Columns are taken in steps: from the left, or for a sequence from the right. A
    pattern starts in group 0 and follows one edge for each column that it fixes. The
    edges of a step lie between two entries of `step_start`, sorted by `edge_keys`,
    which is ``parent << 32 | level``. The last three arrays are a CSR matrix of each
    group's number of patterns of each order.
    """

    order: int
    sequence: bool
    step_start: NDArray[np.int64]
    edge_keys: NDArray[np.int64]
    edge_children: NDArray[np.int32]
    count_start: NDArray[np.int64]
    count_orders: NDArray[np.int32]
    counts: NDArray[np.float64]


@dataclass(frozen=True)
class Groups:
    """The groups of a training set: their index, their rows and their families.

    A family is a group followed by others that partition its rows.
    """

    index: PatternIndex
    row_start: NDArray[np.int64]
    rows: NDArray[np.int32]
    family_start: NDArray[np.int64]
    family_members: NDArray[np.int32]

    def totals(self, values: NDArray[np.float64]) -> NDArray[np.float64]:
        """Sum one value per row over the rows of each group."""
        totals = np.empty(len(self.row_start) - 1)
        for batch in batches(len(totals), len(values)):
            starts, stop = self.row_start[batch], self.row_start[batch.stop]
            entries = values[self.rows[starts[0] : stop]]
            totals[batch] = np.add.reduceat(entries, starts - starts[0])
        return totals


def counts_by_order(index: PatternIndex) -> sparse.csr_array:
    """Return the number of patterns in each group (row) of each order (column)."""
    return sparse.csr_array(
        (index["counts"], index["count_orders"], index["count_start"]),
        shape=(len(index["count_start"]) - 1, index["order"] + 1),
    )


def step_columns(n_columns: int, order: int, sequence: bool) -> NDArray[np.intp]:
    """Return the columns that patterns can fix, in the order of the steps."""
    columns = np.arange(n_columns)
    return columns[::-1][:order] if sequence else columns


def distinct_rows(codes: NDArray[np.int32]) -> tuple[NDArray[np.int32], IntArray]:
    """Return the distinct rows, sorted, and the position of each row among them."""
    if codes.shape[1] == 0:
        return codes[:1], np.zeros(len(codes), dtype=np.intp)
    # As big-endian bytes, rows sort far faster than with np.unique's axis.
    keys = np.ascontiguousarray(codes, dtype=">i4").view(f"V{4 * codes.shape[1]}")
    _, first, positions = np.unique(
        keys.ravel(), return_index=True, return_inverse=True
    )
    return codes[first], positions


def patterns_per_row(n_columns: int, order: int, sequence: bool) -> NDArray[np.float64]:
    """Return the number of patterns of each order that any row expresses."""
    orders = np.arange(order + 1)
    return np.ones(order + 1) if sequence else special.comb(n_columns, orders)


def find_groups(
    codes: NDArray[np.int32],
    copies: NDArray[np.float64],
    *,
    order: int,
    sequence: bool,
    merge: bool = True,
    max_groups: int = DEFAULT_MAX_GROUPS,
) -> Groups:
    """Group the patterns of some training rows.

    Parameters
    ----------
    codes : ndarray of shape (n_rows, n_steps)
        Levels as non-negative integers, with the columns in the order of the steps.
    copies : ndarray of shape (n_rows,)
        How many times each row occurs.
    order : int
        The most columns that a pattern fixes, at most `n_steps`.
    sequence : bool
        Whether a pattern must fix the columns of consecutive steps, from the first.
    merge : bool, default=True
        If False, every pattern is a group of its own.
    max_groups : int
        The most groups allowed.

    Returns
    -------
    Groups
        The groups. The first holds the empty pattern.
    """
    columns = np.ascontiguousarray(codes.T)

    def attempt(order: int) -> tuple[GroupTable, list[int]] | None:
        return _fill_table(columns, copies, order, sequence, merge, max_groups)

    filled = attempt(order)
    if filled is None:
        raise ValueError(
            f"The patterns up to order={order} need more memory than "
            f"max_groups={max_groups} allows. The highest order that fits is "
            f"{_highest_order(attempt, order)}. Lower order, use fewer columns or "
            "levels, or raise max_groups."
        )
    table, step_start = filled
    if not sequence:
        for step in range(len(columns)):
            table.add_late_families(step)

    row_start = np.array(table.row_start[: table.n_groups + 1])
    family_start = np.array(table.family_start[: table.n_families + 1])
    return Groups(
        index=_index(table, step_start, order, sequence),
        row_start=row_start,
        rows=np.asarray(table.rows)[: row_start[-1]],
        family_start=family_start,
        family_members=np.asarray(table.family_members)[: family_start[-1]],
    )


def _fill_table(
    columns: NDArray[np.int32],
    copies: NDArray[np.float64],
    order: int,
    sequence: bool,
    merge: bool,
    max_groups: int,
) -> tuple[GroupTable, list[int]] | None:
    """Return the table and where each step's edges start, or None if it is full."""
    n_steps, n_rows = columns.shape
    per_row = patterns_per_row(n_steps, order, sequence)
    if per_row.max() > _MAX_COUNT:
        return None
    most_patterns = math.ceil(n_rows * per_row.sum())
    most_groups = 2 * n_rows if sequence and merge else most_patterns
    budget = min(max(max_groups, DEFAULT_MAX_GROUPS), np.iinfo(np.int32).max)
    table = GroupTable(
        columns,
        copies,
        order=order,
        sequence=sequence,
        merge=merge,
        min_family_rows=_MIN_FAMILY_ROWS,
        max_groups=min(
            most_groups, max_groups, budget, budget * _COUNTS_PER_GROUP // (order + 1)
        ),
        max_rows=min(most_patterns, budget * _ROWS_PER_GROUP),
        max_edges=min(most_patterns * max(order, 1), budget * _EDGES_PER_GROUP),
    )
    step_start = [0]
    for step in range(min(order, n_steps) if sequence else n_steps):
        table.add_column(step)
        if table.full:
            return None
        step_start.append(table.n_edges)
    return table, step_start


def _highest_order(attempt: Callable[[int], object], too_high: int) -> int:
    """Search upwards by doubling, as low orders are quick to try, then bisect."""
    fits = 0
    while too_high - fits > 1:
        order = min(2 * fits + 1, (fits + too_high) // 2)
        if attempt(order) is None:
            too_high = order
        else:
            fits = order
    return fits


def _index(
    table: GroupTable, step_start: list[int], order: int, sequence: bool
) -> PatternIndex:
    parents, levels, children = np.asarray(table.edges)[: table.n_edges].T
    keys = parents.astype(np.int64) << 32 | levels
    children = children.copy()
    for start, stop in pairwise(step_start):
        by_key = np.argsort(keys[start:stop]) + start
        keys[start:stop], children[start:stop] = keys[by_key], children[by_key]
    counts = sparse.csr_array(np.asarray(table.counts)[: table.n_groups])
    return PatternIndex(
        order=order,
        sequence=sequence,
        step_start=np.array(step_start, dtype=np.int64),
        edge_keys=keys,
        edge_children=children,
        count_start=counts.indptr.astype(np.int64),
        count_orders=counts.indices.astype(np.int32),
        counts=counts.data,
    )
