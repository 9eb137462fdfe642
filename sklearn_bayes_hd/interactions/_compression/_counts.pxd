cdef inline void extend_counts(
    double* child,
    const double* parent,
    Py_ssize_t step,
    Py_ssize_t order,
    bint sequence,
) noexcept nogil:
    """Add to child, one order up, the parent's patterns that can take this column.

    The two may be the same array, which is why the loop runs downwards.
    """
    cdef Py_ssize_t o
    for o in range(min(step, order - 1), step - 1 if sequence else -1, -1):
        child[o + 1] += parent[o]
