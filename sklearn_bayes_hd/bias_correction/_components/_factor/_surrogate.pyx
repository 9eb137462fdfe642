"""A cheap stand-in for the mixture's log adjustment factor, to guide proposals.

On the scale log(1 - log factor), it is a smooth guess plus that guess's error. The
error varies slowly, so it is interpolated from a coarse grid, whose nodes are computed
when first needed. What is still wrong costs rejections, never exactness.
"""

from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport exp, isnan, log, log1p

from ._exact cimport LabelFactor

import numpy as np


cdef inline (Py_ssize_t, double) locate(
    double position, Py_ssize_t n_nodes
) noexcept nogil:
    """Return the cell nearest to a position, and how far into it that lies."""
    position = min(max(position, 0), n_nodes - 1)
    cdef Py_ssize_t cell = min(<Py_ssize_t>position, n_nodes - 2)
    return cell, position - cell


def _positions(knots):
    return np.interp(np.arange(knots.max() + 1), knots, np.arange(knots.size))


cdef class Surrogate:
    """The surrogate for `exact`, from `SurrogateTables`. One serves one thread."""

    def __init__(self, LabelFactor exact, tables):
        self.exact = exact
        self.curve, self.curve_step = tables.curve, tables.curve_step
        self.lowest_log_alpha = tables.lowest_log_alpha
        self.log_alpha_step = tables.log_alpha_step
        self.knots0, self.knots1 = tables.knots
        self.positions0, self.positions1 = map(_positions, tables.knots)
        self.errors = np.full((tables.n_log_alphas, *map(len, tables.knots)), np.nan)
        self.shared_errors = tables.errors

    cdef double evaluate(
        self, Py_ssize_t from_first, Py_ssize_t from_second, double log_alpha
    ) noexcept nogil:
        cdef Py_ssize_t i, j, m, di, dj, dm
        cdef double u, v, w, weight
        cdef double value = self.guess(from_first, from_second, exp(log_alpha))
        if self.errors.shape[0] == 0:
            return 1 - exp(value)
        i, u = locate(self.positions0[from_first], self.knots0.shape[0])
        j, v = locate(self.positions1[from_second], self.knots1.shape[0])
        m, w = locate(
            (log_alpha - self.lowest_log_alpha) / self.log_alpha_step,
            self.errors.shape[0],
        )
        for dm in range(2):
            for di in range(2):
                for dj in range(2):
                    weight = (u if di else 1 - u) * (v if dj else 1 - v)
                    weight *= w if dm else 1 - w
                    if weight > 0:
                        value += weight * self.error(m + dm, i + di, j + dj)
        return 1 - exp(value)

    cdef double guess(
        self, Py_ssize_t from_first, Py_ssize_t from_second, double alpha
    ) noexcept nogil:
        """Look the curve up by how far labels and alpha inflate a score's variance."""
        cdef double n0 = self.exact.n_first, n1 = self.exact.n_second, along
        cdef double gap = from_second / n1 - from_first / n0
        # inflation = 1 + 2 gap^2 n0 n1 / (n (alpha + 1))
        cdef double inflation = 1 + 2 * gap * gap * n0 * n1 / ((n0 + n1) * (alpha + 1))
        cdef Py_ssize_t i
        i, along = locate(log(inflation) / self.curve_step, self.curve.shape[0])
        return self.curve[i] + along * (self.curve[i + 1] - self.curve[i])

    cdef double error(self, Py_ssize_t m, Py_ssize_t i, Py_ssize_t j) noexcept nogil:
        cdef Py_ssize_t last_i = self.knots0.shape[0] - 1
        cdef Py_ssize_t last_j = self.knots1.shape[0] - 1
        if 2 * i > last_i or (2 * i == last_i and 2 * j > last_j):
            i, j = last_i - i, last_j - j  # the other component has the same factor
        if isnan(self.errors[m, i, j]):
            self.errors[m, i, j] = self.fetch_error(m, i, j)
        return self.errors[m, i, j]

    cdef double fetch_error(
        self, Py_ssize_t m, Py_ssize_t i, Py_ssize_t j
    ) noexcept with gil:
        """Compute a node, unless another chain has. Any would get the same number."""
        cdef double alpha = exp(self.lowest_log_alpha + m * self.log_alpha_step), error
        try:
            PyErr_CheckSignals()  # The nodes that one step needs can take seconds.
        except BaseException as interruption:
            self.interrupted, self.interruption = True, interruption
        if self.interrupted:
            return 0
        if (m, i, j) not in self.shared_errors:
            with nogil:
                error = self.exact.evaluate(self.knots0[i], self.knots1[j], alpha)
            error = log1p(-error) - self.guess(self.knots0[i], self.knots1[j], alpha)
            self.shared_errors[m, i, j] = error
        return self.shared_errors[m, i, j]
