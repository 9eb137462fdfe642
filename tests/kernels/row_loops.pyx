"""The loops over rows as Python functions, so that tests can compare them with NumPy.

Every array over rows has a length that is a multiple of the lanes.
"""

from libc.stdint cimport int32_t

from sklearn_bayes_hd._numerics._random cimport bitgen_of
from sklearn_bayes_hd._outcomes._likelihood cimport Likelihood
from sklearn_bayes_hd.voting_gibbs._columns cimport Columns, Moments, Regression
from sklearn_bayes_hd.voting_gibbs._jump._row_loops cimport (
    accumulate,
    add_scaled,
    combine,
    dots,
    multiply,
    project,
)

import numpy as np


def along_line(
    Likelihood likelihood, const double[::1] scores, const float[::1] d, double u
):
    """Return the log-likelihood at scores + u d, then twice with its derivatives."""
    cdef Py_ssize_t n = d.shape[0], last = likelihood.scores.shape[0] - 1
    cdef float[::1] r = np.zeros(n, np.float32), w = np.zeros(n, np.float32)
    cdef double direct[2]
    cdef double projected[2]
    likelihood.scores[last, : scores.shape[0]] = scores
    likelihood.open(last)
    cdef double[::1] start = likelihood.predictors.copy()
    cdef double alone = likelihood.along_line(&likelihood.summands, &d[0], u, NULL)
    cdef double value = likelihood.along_line(&likelihood.summands, &d[0], u, direct)
    add_scaled(&likelihood.predictors[0], &start[0], u, &d[0], n)
    cdef double total, expanded = likelihood.by_row(&r[0], &w[0], &total)
    project(projected, &d[0], &r[0], &w[0], n)
    return alone, (value, direct[0], direct[1]), (expanded, projected[0], projected[1])


def normal_form(Likelihood likelihood, const double[::1] scores, bit_generator):
    """Return each row's slope and curvature, given freshly drawn latent variables."""
    cdef float[:, ::1] out = np.zeros((2, likelihood.n_padded), np.float32)
    cdef Py_ssize_t last = likelihood.scores.shape[0] - 1
    likelihood.scores[last, : scores.shape[0]] = scores
    likelihood.open(last)
    likelihood.normal_form(bitgen_of(bit_generator), &out[0, 0], &out[1, 0])
    return np.float64(out)[:, : scores.shape[0]]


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
