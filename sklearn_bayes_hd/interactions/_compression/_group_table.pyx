"""The table from sets of training rows to their counts of patterns."""

from libc.stdint cimport int32_t, int64_t, uint64_t
from libc.string cimport memcmp, memcpy, memset

import numpy as np

from ._counts cimport extend_counts


cdef inline uint64_t hash_rows(const int32_t* rows, Py_ssize_t size) noexcept nogil:
    cdef uint64_t value = size
    cdef Py_ssize_t i
    for i in range(size):
        value = (value ^ <uint64_t>rows[i]) * 0x9E3779B97F4A7C15ULL
        value ^= value >> 32
    return value


cdef class GroupTable:
    """Grow the groups one column at a time, within fixed capacities.

    A group is a sorted list of rows. An edge (parent, level, child) says where a
    step's column leads the parent's patterns. A family is a parent followed by
    children that partition its rows; a parent needs min_family_rows to be listed.

    The arrays are allocated at full capacity, and cost memory only where written.
    Once one of them is exhausted, `full` is set and the table is of no further use.
    """

    cdef readonly bint full
    cdef readonly Py_ssize_t n_groups, n_edges, n_families
    cdef readonly int64_t[::1] row_start, family_start
    cdef readonly int32_t[::1] rows, family_members
    cdef readonly int32_t[:, ::1] edges
    cdef readonly double[:, ::1] counts

    cdef const int32_t[:, ::1] codes
    cdef const double[::1] copies
    cdef Py_ssize_t order, min_family_rows
    cdef bint sequence, merge
    # Open addressing; a slot holds its group plus one.
    cdef int32_t[::1] slots
    cdef uint64_t[::1] hashes
    # The groups that hold a pattern which another column can extend.
    cdef Py_ssize_t n_open
    cdef int32_t[::1] open_groups, opened_at, lowest_order
    # The result of partition().
    cdef int32_t[::1] part_rows, part_levels, part_stop, part_groups, level_fill

    def __init__(
        self,
        const int32_t[:, ::1] codes,
        const double[::1] copies,
        *,
        Py_ssize_t order,
        bint sequence,
        bint merge,
        Py_ssize_t min_family_rows,
        Py_ssize_t max_groups,
        Py_ssize_t max_rows,
        Py_ssize_t max_edges,
    ):
        cdef Py_ssize_t n_rows = codes.shape[1]
        self.codes, self.order = codes, order
        self.sequence, self.merge = sequence, merge
        self.copies, self.min_family_rows = copies, min_family_rows
        self.row_start = np.zeros(max_groups + 1, np.int64)
        self.rows = np.empty(max(max_rows, n_rows), np.int32)
        self.counts = np.empty((max_groups, order + 1))
        self.edges = np.empty((max_edges, 3), np.int32)
        self.family_start = np.zeros(max_edges + 1, np.int64)
        self.family_members = np.empty(2 * max_edges, np.int32)
        self.slots = np.zeros(2 << int(max_groups).bit_length(), np.int32)
        self.hashes = np.empty(max_groups, np.uint64)
        self.open_groups = np.empty(max_groups, np.int32)
        self.opened_at = np.empty(max_groups, np.int32)
        self.lowest_order = np.empty(max_groups, np.int32)
        self.part_rows = np.arange(n_rows, dtype=np.int32)
        self.part_levels = np.empty(n_rows, np.int32)
        self.part_stop = np.empty(n_rows, np.int32)
        self.part_groups = np.empty(n_rows, np.int32)
        self.level_fill = np.zeros(np.max(codes, initial=0) + 1, np.int32)

        self.group_of(&self.part_rows[0], n_rows, True)
        self.counts[0, 0] = 1
        self.lowest_order[0] = self.open_groups[0] = self.opened_at[0] = 0
        self.n_open = order > 0

    def add_column(self, Py_ssize_t step):
        """Extend every open pattern by each level of the column codes[step]."""
        cdef Py_ssize_t i, first_edge = self.n_edges
        with nogil:
            for i in range(self.n_open):
                self.add_edges(self.open_groups[i], step)
                if self.full:
                    break
            else:
                self.follow_edges(first_edge, step)

    def add_late_families(self, Py_ssize_t step):
        """Partition by an earlier column the groups that opened after it was added."""
        cdef Py_ssize_t i, j, n_parts
        cdef int32_t parent
        with nogil:
            for i in range(self.n_open):
                parent = self.open_groups[i]
                if self.opened_at[parent] > step and self.heads_family(parent):
                    n_parts = self.partition(parent, step)
                    if n_parts > 1:
                        for j in range(n_parts):
                            self.part_groups[j] = self.group_of_part(j, False)
                        self.add_family(parent, n_parts)

    cdef void add_edges(self, int32_t parent, Py_ssize_t step) noexcept nogil:
        cdef Py_ssize_t j, n_parts = self.partition(parent, step)
        if self.n_edges + n_parts > self.edges.shape[0]:
            self.full = True
            return
        for j in range(n_parts):
            if n_parts == 1 and self.merge:
                self.part_groups[j] = parent
            else:
                self.part_groups[j] = self.group_of_part(j, not self.merge)
            self.edges[self.n_edges, 0] = parent
            self.edges[self.n_edges, 1] = self.part_levels[j]
            self.edges[self.n_edges, 2] = self.part_groups[j]
            self.n_edges += 1
        if self.part_groups[0] != parent and self.heads_family(parent):
            self.add_family(parent, n_parts)

    cdef void follow_edges(self, Py_ssize_t first_edge, Py_ssize_t step) noexcept nogil:
        """Carry the counts along this step's edges, and open the children."""
        cdef Py_ssize_t e
        cdef int32_t parent, child, lowest
        cdef int loops
        if self.sequence:
            self.n_open = 0
        # A group that is its own child must be extended before others add to it.
        for loops in range(1, -1, -1):
            for e in range(first_edge, self.n_edges):
                parent, child = self.edges[e, 0], self.edges[e, 2]
                if (parent == child) != loops:
                    continue
                extend_counts(
                    &self.counts[child, 0],
                    &self.counts[parent, 0],
                    step,
                    self.order,
                    self.sequence,
                )
                lowest = self.lowest_order[parent] + 1
                if self.sequence or lowest < self.order <= self.lowest_order[child]:
                    self.open_groups[self.n_open] = child
                    self.opened_at[child] = step + 1
                    self.n_open += 1
                self.lowest_order[child] = min(lowest, self.lowest_order[child])

    cdef Py_ssize_t partition(self, int32_t group, Py_ssize_t step) noexcept nogil:
        """Sort a group's rows by their level in one column; count the levels."""
        cdef const int32_t* column = &self.codes[step, 0]
        cdef Py_ssize_t i, j, n_parts = 0
        cdef int32_t level, position = 0
        for i in range(self.row_start[group], self.row_start[group + 1]):
            level = column[self.rows[i]]
            if self.level_fill[level] == 0:
                self.part_levels[n_parts] = level
                n_parts += 1
            self.level_fill[level] += 1
        for j in range(n_parts):
            level = self.part_levels[j]
            self.part_stop[j] = position + self.level_fill[level]
            self.level_fill[level] = position
            position = self.part_stop[j]
        for i in range(self.row_start[group], self.row_start[group + 1]):
            level = column[self.rows[i]]
            self.part_rows[self.level_fill[level]] = self.rows[i]
            self.level_fill[level] += 1
        for j in range(n_parts):
            self.level_fill[self.part_levels[j]] = 0
        return n_parts

    cdef int32_t group_of_part(self, Py_ssize_t part, bint always_new) noexcept nogil:
        cdef int32_t start = self.part_stop[part - 1] if part else 0
        cdef Py_ssize_t size = self.part_stop[part] - start
        return self.group_of(&self.part_rows[start], size, always_new)

    cdef int32_t group_of(
        self, const int32_t* rows, Py_ssize_t size, bint always_new
    ) noexcept nogil:
        """Find the group with exactly these rows, or make one."""
        cdef uint64_t key = hash_rows(rows, size), mask = self.slots.shape[0] - 1
        cdef uint64_t slot = key & mask
        cdef int32_t group
        cdef int64_t start
        while self.slots[slot]:
            group = self.slots[slot] - 1
            start = self.row_start[group]
            if (
                self.hashes[group] == key
                and self.row_start[group + 1] - start == size
                and memcmp(&self.rows[start], rows, size * sizeof(int32_t)) == 0
            ):
                if always_new:
                    break
                return group
            slot = (slot + 1) & mask

        group = <int32_t>self.n_groups
        start = self.row_start[group]
        if group == self.counts.shape[0] or start + size > self.rows.shape[0]:
            self.full = True
            return 0
        memcpy(&self.rows[start], rows, size * sizeof(int32_t))
        memset(&self.counts[group, 0], 0, self.counts.shape[1] * sizeof(double))
        self.row_start[group + 1] = start + size
        self.lowest_order[group] = <int32_t>self.order
        self.hashes[group] = key
        self.slots[slot] = group + 1
        self.n_groups += 1
        return group

    cdef bint heads_family(self, int32_t group) noexcept nogil:
        cdef double size = 0
        cdef Py_ssize_t i
        for i in range(self.row_start[group], self.row_start[group + 1]):
            size += self.copies[self.rows[i]]
            if size >= self.min_family_rows:
                return True
        return False

    cdef void add_family(self, int32_t parent, Py_ssize_t n_parts) noexcept nogil:
        """List a family if there is room: families only help the sampler to mix."""
        cdef Py_ssize_t j
        cdef int64_t start = self.family_start[self.n_families]
        if start + n_parts >= self.family_members.shape[0]:
            return
        self.family_members[start] = parent
        for j in range(n_parts):
            self.family_members[start + 1 + j] = self.part_groups[j]
        self.n_families += 1
        self.family_start[self.n_families] = start + 1 + n_parts
