"""Where values lie among their columns' knots. NaN stays NaN."""

from cython cimport floating
from libc.stdint cimport int32_t


cdef extern from "_rows/_row_loops.h" nogil:
    enum:
        TILE "BHD_TILE"
        KNOTS "BHD_KNOTS"

    void bhd_positions(
        const double* x, const double (*knots)[TILE], Py_ssize_t n, float* out
    ) noexcept

N_KNOTS = KNOTS


def positions(
    const floating[:, :] X, const double[:, ::1] table, const int32_t[::1] lines,
    float[:, ::1] out,
):
    cdef Py_ssize_t tile, start, width, i, j, k
    cdef double values[TILE]
    cdef double knots[KNOTS][TILE]
    with nogil:
        for tile in range((X.shape[1] + TILE - 1) // TILE):
            start = tile * TILE
            width = min(TILE, X.shape[1] - start)
            for j in range(width):
                for k in range(KNOTS):
                    knots[k][j] = table[lines[start + j], k]
            for i in range(X.shape[0]):
                for j in range(width):
                    values[j] = X[i, start + j]
                bhd_positions(values, knots, width, &out[i, start])
