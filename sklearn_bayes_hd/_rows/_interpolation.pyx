"""Where values lie among their columns' knots, less where zero does. NaN stays NaN."""

from cython cimport floating
from libc.stdint cimport int32_t

import numpy as np


cdef extern from "_rows/_row_loops.h" nogil:
    enum:
        TILE "BHD_TILE"
        KNOTS "BHD_KNOTS"

    void bhd_positions(
        const double* x, const double (*knots)[TILE], Py_ssize_t n, float* out
    ) noexcept

N_KNOTS = KNOTS


def positions(const floating[:, :] X, const double[:, :] table, const int32_t[:] lines):
    cdef float[:, ::1] out = np.empty((X.shape[0], X.shape[1]), np.float32)
    cdef float of_zero[TILE]
    cdef Py_ssize_t tile, start, width, i, j, k
    cdef double values[TILE]
    cdef double knots[KNOTS][TILE]
    with nogil:
        for tile in range((X.shape[1] + TILE - 1) // TILE):
            start = tile * TILE
            width = min(TILE, X.shape[1] - start)
            for j in range(width):
                values[j] = 0
                for k in range(KNOTS):
                    knots[k][j] = table[lines[start + j], k]
            bhd_positions(values, knots, width, of_zero)
            for i in range(X.shape[0]):
                for j in range(width):
                    values[j] = X[i, start + j]
                bhd_positions(values, knots, width, &out[i, start])
                for j in range(width):
                    out[i, start + j] -= of_zero[j]
    return np.asarray(out)
