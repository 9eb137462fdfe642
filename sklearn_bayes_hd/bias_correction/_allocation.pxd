cdef class Allocation:
    # For `ones` ones, the second class gets lowest[ones] to highest[ones] of them.
    cdef Py_ssize_t[::1] lowest, highest
    # mass[ones, i] = P(lowest + i); tail[ones, i] = P(at least highest - i).
    cdef double[:, ::1] mass, tail
    cdef double[::1] row

    cdef void tabulate(self, Py_ssize_t n_first, Py_ssize_t n_second) noexcept nogil


cdef inline double sum_reaches(
    Allocation a, Py_ssize_t ones_a, Allocation b, Py_ssize_t ones_b, Py_ssize_t total
) noexcept nogil:
    """Return the chance that two components give the second class `total` or more."""
    cdef Py_ssize_t low = a.lowest[ones_a], high = a.highest[ones_a]
    # From `possible` on, a's share can reach the total; from `certain` on, it does.
    cdef Py_ssize_t possible = total - b.highest[ones_b]
    cdef Py_ssize_t certain = total - b.lowest[ones_b]
    if possible > high:
        return 0
    if certain <= low:
        return 1
    cdef Py_ssize_t start = max(low, possible), stop = min(high + 1, certain)
    cdef double chance = a.tail[ones_a, high - certain] if certain <= high else 0
    if start < stop:
        chance += dot(
            &a.mass[ones_a, start - low],
            &b.tail[ones_b, start - possible],
            stop - start,
        )
    return chance


cdef inline double sum_equals(
    Allocation a, Py_ssize_t ones_a, Allocation b, Py_ssize_t ones_b, Py_ssize_t total
) noexcept nogil:
    """Return the chance that two components give the second class exactly `total`."""
    cdef Py_ssize_t share, low_a = a.lowest[ones_a], low_b = b.lowest[ones_b]
    cdef double chance = 0
    for share in range(
        max(low_a, total - b.highest[ones_b]), min(a.highest[ones_a], total - low_b) + 1
    ):
        chance += a.mass[ones_a, share - low_a] * b.mass[ones_b, total - share - low_b]
    return chance


cdef inline double dot(const double* x, const double* y, Py_ssize_t n) noexcept nogil:
    # Too short for BLAS. Four partial sums keep the additions from waiting in line.
    cdef double s0 = 0, s1 = 0, s2 = 0, s3 = 0
    cdef Py_ssize_t i = 0
    while i + 4 <= n:
        s0 += x[i] * y[i]
        s1 += x[i + 1] * y[i + 1]
        s2 += x[i + 2] * y[i + 2]
        s3 += x[i + 3] * y[i + 3]
        i += 4
    while i < n:
        s0 += x[i] * y[i]
        i += 1
    return (s0 + s2) + (s1 + s3)
