"""Each column's weighted mean, standard deviation and total weight, without its NaNs.

They are accurate whatever the column's size and offset, and alike for any layout of X.
"""

from cython cimport floating
from libc.math cimport INFINITY, frexp, ldexp, sqrt
from libc.stdint cimport int32_t

import numpy as np


cdef extern from "_rows/_row_loops.h" nogil:
    enum:
        TILE "BHD_TILE"

    void bhd_add_extent(
        const double* x, double weight, Py_ssize_t n, double* low, double* high,
        double* known,
    ) noexcept
    void bhd_add_deviations(
        const double* x, double weight, Py_ssize_t n, const double* factor,
        const double* origin, const double* mean, bint is_squared, double* total,
    ) noexcept


cdef inline (double, double) scaling(double low, double high) noexcept nogil:
    """Return a factor and a scaled origin for values between these ends."""
    cdef int exponent
    # A power of two keeps the squares in range, and loses no bit.
    frexp(max(high, -low), &exponent)
    cdef double factor = ldexp(1, min(1 - exponent, 1000))
    return factor, factor * min(max(low, 0.0), high)


cdef (double, double, double) moments(
    const floating[:] values, const int32_t* rows, const double* weights,
    double zeros_weight,
) noexcept nogil:
    """Take the stored values, in `rows`, and the total weight of the other rows."""
    cdef double low = INFINITY, high = -INFINITY, x, known = zeros_weight
    cdef Py_ssize_t i
    if zeros_weight > 0:
        low = high = 0
    for i in range(values.shape[0]):
        if values[i] == values[i]:
            low, high = min(low, values[i]), max(high, values[i])
            known += weights[rows[i]]
    if not low < high:
        return low if known > 0 else 0, 0, known
    cdef double factor, origin, total = 0
    factor, origin = scaling(low, high)
    for i in range(values.shape[0]):
        x = factor * values[i] - origin
        total += weights[rows[i]] * x if x == x else 0
    cdef double mean = total / known
    total = zeros_weight * mean * mean
    for i in range(values.shape[0]):
        x = factor * values[i] - origin - mean
        total += weights[rows[i]] * x * x if x == x else 0
    return (origin + mean) / factor, sqrt(total / known) / factor, known


cdef void tile_moments(
    const floating[:, :] X, const double[::1] weights, double[:, :] out
) noexcept nogil:
    """Do as `moments` does, for a few dense columns at once."""
    cdef double x[TILE]
    cdef double sums[7][TILE]
    cdef double* low = sums[0]
    cdef double* high = sums[1]
    cdef double* known = sums[2]
    cdef double* factor = sums[3]
    cdef double* origin = sums[4]
    cdef double* mean = sums[5]
    cdef double* total = sums[6]
    cdef Py_ssize_t power, i, j, width = X.shape[1]
    for j in range(width):
        low[j], high[j], known[j], mean[j], total[j] = INFINITY, -INFINITY, 0, 0, 0
    for power in range(3):
        for i in range(X.shape[0]):
            for j in range(width):
                x[j] = X[i, j]
            if power == 0:
                bhd_add_extent(x, weights[i], width, low, high, known)
            else:
                bhd_add_deviations(
                    x, weights[i], width, factor, origin, mean, power == 2, total
                )
        for j in range(width):
            if power == 0:
                factor[j], origin[j] = scaling(low[j], high[j])
            elif power == 1:
                mean[j], total[j] = total[j] / known[j], 0
    for j in range(width):
        out[0, j], out[1, j], out[2, j] = low[j] if known[j] > 0 else 0, 0, known[j]
        if low[j] < high[j]:
            out[0, j] = (origin[j] + mean[j]) / factor[j]
            out[1, j] = sqrt(total[j] / known[j]) / factor[j]


def dense_moments(const floating[:, :] X, const double[::1] weights, double[:, :] out):
    cdef Py_ssize_t tile, start, stop
    with nogil:
        for tile in range((X.shape[1] + TILE - 1) // TILE):
            start, stop = tile * TILE, (tile + 1) * TILE
            tile_moments(X[:, start:stop], weights, out[:, start:stop])


def sparse_moments(
    const floating[:] values, const int32_t[::1] rows, const Py_ssize_t[::1] bounds,
    const double[::1] weights, double[:, :] out,
):
    cdef const int32_t* all_rows = &rows[0] if rows.shape[0] else NULL
    cdef double zeros_weight, total = np.sum(weights)
    cdef Py_ssize_t i, j, start, stop
    with nogil:
        for j in range(out.shape[1]):
            start, stop, zeros_weight = bounds[j], bounds[j + 1], 0
            if stop - start < weights.shape[0]:
                zeros_weight = total
                for i in range(start, stop):
                    zeros_weight -= weights[rows[i]]
            out[0, j], out[1, j], out[2, j] = moments(
                values[start:stop], all_rows + start, &weights[0], zeros_weight
            )
