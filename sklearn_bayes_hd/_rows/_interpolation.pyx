"""Where values lie among their columns' knots. NaN stays NaN."""

from cython cimport floating
from libc.stdint cimport int32_t

cdef enum:
    # So many columns' knots stay in the processor's cache.
    TILE = 128


cdef inline float position(double x, const double* knots, int n_knots) noexcept nogil:
    """Return 0 up to the first knot, 1 at the second, and the middle of tied knots."""
    cdef int below = 0, reached = 0, k
    cdef double place
    if x != x:
        return <float>x
    for k in range(n_knots):
        below += knots[k] < x
        reached += knots[k] <= x
    if below < reached:
        place = (below + reached - 1) / 2.0
    elif below == 0 or below == n_knots:
        place = max(below - 1, 0)
    else:
        place = below - (knots[below] - x) / (knots[below] - knots[below - 1])
    # Single precision holds these steps and their differences exactly.
    return <float>(<int>(place * 1024 + 0.4)) / 1024


def dense_positions(
    const floating[:, :] X, const double[:, ::1] knots, float[:, ::1] out
):
    cdef Py_ssize_t tile, i, j
    with nogil:
        for tile in range((X.shape[1] + TILE - 1) // TILE):
            for i in range(X.shape[0]):
                for j in range(tile * TILE, min((tile + 1) * TILE, X.shape[1])):
                    out[i, j] = position(X[i, j], &knots[j, 0], knots.shape[1])


def sparse_positions(
    const floating[:] values, const int32_t[::1] columns, const double[:, ::1] knots,
    float[::1] out,
):
    cdef Py_ssize_t i
    with nogil:
        for i in range(values.shape[0]):
            out[i] = position(values[i], &knots[columns[i], 0], knots.shape[1])
