from libc.stdint cimport int32_t, int64_t


cdef class RowPatterns:
    cdef Py_ssize_t order, n_groups
    cdef bint sequence
    cdef const int64_t[::1] step_start, edge_keys
    cdef const int32_t[::1] edge_children

    # One entry for each group that the row touches; entry 0 is for unseen patterns.
    cdef Py_ssize_t n_entries
    cdef int32_t[::1] groups
    cdef double[:, ::1] counts
    cdef int32_t[::1] entry_of_group, lowest_order, open_entries, children

    cdef void find(self, const int32_t* codes) noexcept nogil
    cdef int32_t child_of(
        self, int32_t entry, Py_ssize_t step, int32_t level
    ) noexcept nogil
    cdef int32_t new_entry(self, int32_t group) noexcept nogil
