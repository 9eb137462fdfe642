"""Each column's weighted mean, standard deviation and total weight, without its NaNs.

They are accurate whatever the column's size and offset, and alike for any layout of X.
"""

from cython cimport floating
from libc.math cimport INFINITY, frexp, ldexp, sqrt
from libc.stdint cimport int32_t

import numpy as np


cdef (double, double, double) moments(
    const floating[:] values, const int32_t* rows, const double* weights,
    double zeros_weight,
) noexcept nogil:
    """Take the stored values, in `rows`, and the total weight of the other rows."""
    cdef double low = INFINITY, high = -INFINITY, x, known = zeros_weight
    cdef Py_ssize_t i
    cdef int exponent
    if zeros_weight > 0:
        low = high = 0
    for i in range(values.shape[0]):
        if values[i] == values[i]:
            low, high = min(low, values[i]), max(high, values[i])
            known += weights[rows[i]]
    if not low < high:
        return low if known > 0 else 0, 0, known
    # A power of two keeps the squares in range, and loses no bit.
    frexp(max(high, -low), &exponent)
    cdef double factor = ldexp(1, min(1 - exponent, 1000))
    cdef double origin = factor * min(max(low, 0.0), high), total = 0
    for i in range(values.shape[0]):
        x = factor * values[i] - origin
        total += weights[rows[i]] * x if x == x else 0
    cdef double mean = total / known
    total = zeros_weight * mean * mean
    for i in range(values.shape[0]):
        x = factor * values[i] - origin - mean
        total += weights[rows[i]] * x * x if x == x else 0
    return (origin + mean) / factor, sqrt(total / known) / factor, known


def dense_moments(const floating[:, :] X, const double[::1] weights, double[:, :] out):
    cdef const int32_t[::1] rows = np.arange(X.shape[0], dtype=np.int32)
    cdef Py_ssize_t j
    with nogil:
        for j in range(X.shape[1]):
            out[0, j], out[1, j], out[2, j] = moments(X[:, j], &rows[0], &weights[0], 0)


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
