from ...._numerics._lanes cimport padded


cdef extern from "bias_correction/_components/_factor/_short_dot.h" nogil:
    double short_dot "bhd_short_dot"(
        const double* x, const double* y, Py_ssize_t n
    ) noexcept


cdef class Hypergeometric:
    # For `ones` ones, the second class gets lowest[ones] to highest[ones] of them.
    cdef Py_ssize_t[::1] lowest, highest
    # mass[ones, i] = P(lowest + i); tail[ones, i] = P(at least highest - i).
    # Both go on past their last value, with 0 and with 1, to fill a whole vector.
    cdef double[:, ::1] mass, tail
    cdef double[::1] row

    cdef void tabulate(self, Py_ssize_t n_first, Py_ssize_t n_second) noexcept nogil
    cdef void pad(self, Py_ssize_t ones, Py_ssize_t length) noexcept nogil


cdef inline double sum_reaches(
    Hypergeometric a, Py_ssize_t ones_a, Hypergeometric b, Py_ssize_t ones_b,
    Py_ssize_t total,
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
    cdef Py_ssize_t start = max(low, possible)
    cdef Py_ssize_t length = padded(min(high + 1, certain) - start)
    # P(A + B >= total) = sum over s of P(A = s) P(B >= total - s)
    cdef double chance = short_dot(
        &a.mass[ones_a, start - low], &b.tail[ones_b, start - possible], length
    )
    if start + length <= high:
        chance += a.tail[ones_a, high - start - length]
    return chance


cdef inline double sum_equals(
    Hypergeometric a, Py_ssize_t ones_a, Hypergeometric b, Py_ssize_t ones_b,
    Py_ssize_t total,
) noexcept nogil:
    """Return the chance that two components give the second class exactly `total`."""
    cdef Py_ssize_t share, low_a = a.lowest[ones_a], low_b = b.lowest[ones_b]
    cdef double chance = 0
    for share in range(
        max(low_a, total - b.highest[ones_b]), min(a.highest[ones_a], total - low_b) + 1
    ):
        chance += a.mass[ones_a, share - low_a] * b.mass[ones_b, total - share - low_b]
    return chance
