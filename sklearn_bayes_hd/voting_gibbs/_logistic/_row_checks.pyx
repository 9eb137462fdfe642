"""The loops over rows as Python functions, so that tests can compare them with NumPy.

Every array over rows has a length that is a multiple of the lanes.
"""

from .._columns cimport Columns, Regression
from ._row_loops cimport (
    add_scaled,
    combine,
    dots,
    expand_log_likelihood,
    expand_rows,
    log_likelihood,
    project,
    to_single,
    weigh,
)

import numpy as np


def along_line(const double[::1] m, const double[::1] d, double u):
    """Return the log-likelihood at m + u d, then twice with slope and curvature."""
    cdef Py_ssize_t n = m.shape[0]
    cdef double[::1] moved = np.empty(n), r = np.empty(n), w = np.empty(n)
    cdef double direct[2]
    cdef double projected[2]
    cdef double value = expand_log_likelihood(&m[0], &d[0], u, n, direct)
    add_scaled(&moved[0], &m[0], u, &d[0], n)
    cdef double expanded = expand_rows(&moved[0], &r[0], &w[0], n)
    project(projected, &d[0], &r[0], &w[0], n)
    return (
        log_likelihood(&m[0], &d[0], u, n),
        (value, direct[0], direct[1]),
        (expanded, projected[0], projected[1]),
    )


def with_columns(
    const double[::1] w, const double[::1] x, const double[:, ::1] columns,
    const Py_ssize_t[::1] slots,
):
    """Return sum(w x x), the products of w x with some columns, and their blend."""
    cdef Py_ssize_t n = x.shape[0], count = slots.shape[0]
    cdef double[::1] out = np.empty(n), products = np.empty(count)
    cdef double square = weigh(&out[0], &w[0], &x[0], n)
    dots(&products[0], &out[0], &columns[0, 0], &slots[0], count, n)
    combine(&out[0], &columns[0, 0], &slots[0], &products[0], count, n)
    return square, np.asarray(products), np.asarray(out)


def with_design(design, Py_ssize_t j, const double[::1] w, const double[::1] r):
    """Return column j's `products` and `rough_products`."""
    cdef Columns columns = Columns(design)
    cdef Py_ssize_t n = columns.n_padded
    cdef Regression regression = Regression(&w[0], &r[0], np.sum(w), np.sum(r))
    cdef float[:, ::1] singles = np.empty((2, n), dtype=np.float32)
    cdef double[::1] signs = np.ones(n)
    cdef double totals[2]
    to_single(&singles[0, 0], &singles[1, 0], totals, &r[0], &w[0], &signs[0], n)
    return (
        columns.products(j, &regression),
        columns.rough_products(j, &singles[1, 0], &singles[0, 0], totals),
    )
