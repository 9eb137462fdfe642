"""Where values lie among their columns' knots. NaN stays NaN."""

from cython cimport floating
from libc.stdint cimport int32_t

cdef enum:
    KNOTS = 12
    # So many columns' knots stay in the processor's cache.
    TILE = 256

N_KNOTS = KNOTS


cdef inline float position(double x, const double* knots) noexcept nogil:
    """Return 0 up to the first knot, 1 at the second, and the middle of tied knots."""
    cdef int below = 0, last, k
    cdef double place
    if x != x:
        return <float>x
    for k in range(KNOTS):
        below += knots[k] < x
    if below < KNOTS and knots[below] == x:
        last = below
        while last + 1 < KNOTS and knots[last + 1] == x:
            last += 1
        place = (below + last) / 2.0
    elif below == 0 or below == KNOTS:
        place = max(below - 1, 0)
    else:
        place = below - (knots[below] - x) / (knots[below] - knots[below - 1])
    # Single precision holds these steps and their differences exactly.
    return <float>(<int>(place * 1024 + 0.4)) / 1024


def positions(
    const floating[:, :] X, const double[:, ::1] table, const int32_t[::1] lines,
    float[:, ::1] out,
):
    cdef Py_ssize_t tile, i, j
    with nogil:
        for tile in range((X.shape[1] + TILE - 1) // TILE):
            for i in range(X.shape[0]):
                for j in range(tile * TILE, min((tile + 1) * TILE, X.shape[1])):
                    out[i, j] = position(X[i, j], &table[lines[j], 0])
