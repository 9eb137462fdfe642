"""Counting the patterns that a new row expresses in each group."""

import numpy as np

from ._counts cimport extend_counts

cdef int32_t UNSEEN = 0


cdef class RowPatterns:
    """Repeat the compression pass with one level in each column, on a PatternIndex."""

    def __init__(self, index):
        self.order, self.sequence = index["order"], index["sequence"]
        self.n_groups = len(index["count_start"]) - 1
        self.step_start = index["step_start"]
        self.edge_keys, self.edge_children = index["edge_keys"], index["edge_children"]
        most = 1 + (self.order + 1 if self.sequence else self.n_groups)
        self.counts = np.empty((most, self.order + 1))
        self.groups = np.empty(most, np.int32)
        self.lowest_order = np.empty(most, np.int32)
        self.open_entries = np.empty(most, np.int32)
        self.children = np.empty(most, np.int32)
        self.entry_of_group = np.zeros(self.n_groups, np.int32)

    def count(self, const int32_t[::1] codes):
        """Return a row's groups, with -1 for the unseen, and its counts in each."""
        self.find(&codes[0] if codes.shape[0] else NULL)
        entries = slice(self.n_entries)
        return np.array(self.groups)[entries], np.array(self.counts)[entries]

    cdef void find(self, const int32_t* codes) noexcept nogil:
        cdef Py_ssize_t i, step, n_parents, n_open = self.order > 0
        cdef int32_t parent, child, lowest
        cdef int loops
        cdef bint opens
        for i in range(1, self.n_entries):
            self.entry_of_group[self.groups[i]] = 0
        self.n_entries = 0
        self.new_entry(-1)
        child = self.open_entries[0] = self.entry_of_group[0] = self.new_entry(0)
        self.counts[child, 0], self.lowest_order[child] = 1, 0

        for step in range(self.step_start.shape[0] - 1):
            n_parents = n_open
            for i in range(n_parents):
                parent = self.open_entries[i]
                self.children[i] = self.child_of(parent, step, codes[step])
            # An entry that is its own child must be extended before others add to it.
            for loops in range(1, -1, -1):
                for i in range(n_parents):
                    parent, child = self.open_entries[i], self.children[i]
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
                    opens = lowest < self.order <= self.lowest_order[child]
                    if opens and not self.sequence:
                        self.open_entries[n_open] = child
                        n_open += 1
                    self.lowest_order[child] = min(lowest, self.lowest_order[child])
            if self.sequence:
                self.open_entries[0] = self.children[0]

    cdef int32_t child_of(
        self, int32_t entry, Py_ssize_t step, int32_t level
    ) noexcept nogil:
        if entry == UNSEEN or level < 0:
            return UNSEEN
        cdef int64_t key = <int64_t>self.groups[entry] << 32 | level
        cdef int64_t middle, stop = self.step_start[step + 1]
        cdef int64_t low = self.step_start[step], high = stop
        while low < high:
            middle = (low + high) >> 1
            if self.edge_keys[middle] < key:
                low = middle + 1
            else:
                high = middle
        if low == stop or self.edge_keys[low] != key:
            return UNSEEN
        cdef int32_t group = self.edge_children[low]
        if self.entry_of_group[group] == 0:
            self.entry_of_group[group] = self.new_entry(group)
        return self.entry_of_group[group]

    cdef int32_t new_entry(self, int32_t group) noexcept nogil:
        cdef int32_t entry = <int32_t>self.n_entries
        self.n_entries += 1
        self.groups[entry] = group
        self.counts[entry, :] = 0
        self.lowest_order[entry] = <int32_t>self.order
        return entry
