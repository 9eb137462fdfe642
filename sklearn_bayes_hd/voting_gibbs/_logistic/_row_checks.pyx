"""The loops over rows as Python functions, so that tests can compare them with NumPy.

Every array over rows has a length that is a multiple of the lanes.
"""

from libc.stdint cimport int32_t

from .._columns cimport Columns, Moments, Regression
from ._row_loops cimport (
    accumulate,
    add_scaled,
    combine,
    dots,
    expand_log_likelihood,
    expand_rows,
    log_likelihood,
    multiply,
    project,
)

import numpy as np


def along_line(const double[::1] m, const float[::1] d, double u):
    """Return the log-likelihood at m + u d, then twice with slope and curvature."""
    cdef Py_ssize_t n = m.shape[0]
    cdef double[::1] moved = np.empty(n)
    cdef float[::1] r = np.empty(n, np.float32), w = np.empty(n, np.float32)
    cdef float[::1] signs = np.resize(np.float32([1, -1, -1]), n)
    cdef double direct[2]
    cdef double projected[2]
    cdef double total, value = expand_log_likelihood(&m[0], &d[0], u, n, direct)
    add_scaled(&moved[0], &m[0], u, &d[0], n)
    cdef double expanded = expand_rows(&moved[0], &signs[0], &r[0], &w[0], n, &total)
    project(projected, &d[0], &signs[0], &r[0], &w[0], n)
    return (
        log_likelihood(&m[0], &d[0], u, n),
        (value, direct[0], direct[1]),
        (expanded, projected[0], projected[1]),
    )


def with_columns(const float[::1] w, const float[::1] x, const float[:, ::1] columns):
    """Return p = columns @ (w x), then x + 2 w (p @ columns), and the total of that."""
    cdef Py_ssize_t t, n = x.shape[0], count = min(columns.shape[0], 16)
    cdef const float* starts[16]
    cdef float[::1] out = np.empty(n, np.float32)
    cdef double[::1] products = np.empty(count)
    for t in range(count):
        starts[t] = &columns[t, 0]
    multiply(&out[0], &w[0], &x[0], n)
    dots(&products[0], &out[0], starts, count, n)
    cdef float[::1] slopes = np.array(products, np.float32)
    combine(&out[0], starts, &slopes[0], count, &w[0], n)
    cdef double total = accumulate(&out[0], 2, &x[0], n)
    return np.asarray(products), np.asarray(out), total


def with_design(design, const double[::1] w, const double[::1] r):
    """Return the first three columns' `products` and `moments`."""
    cdef Columns columns = Columns(design)
    cdef Regression regression = Regression(&w[0], &r[0], np.sum(w), np.sum(r))
    cdef float[:, ::1] singles = np.array([w, r], dtype=np.float32)
    cdef int32_t* features = [0, 1, 2]
    cdef Moments moments[3]
    columns.moments(features, 3, &singles[0, 0], &singles[1, 0], moments)
    products = [columns.products(j, &regression) for j in range(3)]
    return products, [[*entry.values()] for entry in <list>moments]
