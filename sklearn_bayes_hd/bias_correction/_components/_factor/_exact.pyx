"""The mixture's adjustment factor, which depends on the labels.

With (S0, S1) a feature's counts of ones in the two components,

    P(score > c) = sum of P(S0, S1 | alpha) P(score > c | S0, S1).

The first term integrates two beta-binomials over theta. In the second, each
component's ones fall at random among its cases.
"""

from libc.math cimport log, log1p
from libc.stdint cimport int64_t
from scipy.linalg.cython_blas cimport dgemm

from ._hypergeometric cimport Hypergeometric, sum_equals, sum_reaches

import numpy as np

cdef double NEGLIGIBLE = 1e-15
cdef double TINY = 1e-140  # the product of two masses must not be subnormal
cdef Py_ssize_t BLOCK_ROWS = 32

# SciPy's BLAS takes either, and only its newer releases have a name for the type.
ctypedef fused blas_int:
    int
    int64_t


cdef inline void multiply(
    void (*gemm)(
        char*, char*, blas_int*, blas_int*, blas_int*, double*, double*, blas_int*,
        double*, blas_int*, double*, double*, blas_int*,
    ) noexcept nogil,
    Py_ssize_t n_rows, Py_ssize_t n_columns, Py_ssize_t n_terms,
    double* block, double* table, Py_ssize_t table_step, double* product,
) noexcept nogil:
    """Write block @ table.T. In Fortran's order, the others have BLOCK_ROWS rows."""
    cdef blas_int m = n_rows, n = n_columns, k = n_terms
    cdef blas_int step = table_step, block_step = BLOCK_ROWS
    cdef double one = 1, zero = 0
    gemm(
        "N", "T", &m, &n, &k, &one, block, &block_step, table, &step,
        &zero, product, &block_step,
    )


cdef class BetaBinomial:
    """The beta-binomial law of a component's count of ones, at each node of theta."""

    def __init__(self, Py_ssize_t max_size, Py_ssize_t n_nodes):
        self.mass = np.empty((n_nodes, max_size + 1))
        self.low = np.empty(n_nodes, dtype=np.intp)
        self.high = np.empty(n_nodes, dtype=np.intp)

    cdef void tabulate(
        self, Py_ssize_t size, double alpha, const double[::1] nodes
    ) noexcept nogil:
        cdef Py_ssize_t node, low, high
        cdef int ones, centre
        cdef double a, b, value, total, m = size
        cdef double* mass
        self.size = size
        for node in range(nodes.shape[0]):
            a, b = alpha * nodes[node], alpha * (1 - nodes[node])
            mass = &self.mass[node, 0]
            # Ratios of neighbours, multiplied outwards from the mean, cannot overflow.
            centre = <int>(m * nodes[node] + 0.5)
            for ones in range(centre):
                mass[ones] = (
                    (ones + 1.0) * (m - ones - 1 + b) / ((m - ones) * (ones + a))
                )
            for ones in range(centre + 1, <int>size + 1):
                mass[ones] = (
                    (m - ones + 1) * (ones - 1.0 + a) / (ones * (m - ones + b))
                )
            mass[centre] = total = value = 1
            for ones in range(centre - 1, -1, -1):
                value = mass[ones] = value * mass[ones] if value > TINY else 0
                total += value
            value = 1
            for ones in range(centre + 1, size + 1):
                value = mass[ones] = value * mass[ones] if value > TINY else 0
                total += value
            total = 1 / total
            for ones in range(size + 1):
                mass[ones] *= total

            low, high = 0, size
            while mass[low] < NEGLIGIBLE:
                low += 1
            while mass[high] < NEGLIGIBLE:
                high -= 1
            self.low[node], self.high[node] = low, high


cdef class LabelFactor:
    """The log factor as a function of alpha and of the table of labels by classes.

    A feature with S ones scores above the threshold, with positive correlation, if at
    least ``first_kept[S]`` of them are in the second class. For S in `tied_totals`,
    one fewer scores exactly the threshold. `nodes` (increasing) and `weights`
    integrate over theta. One object serves one thread.
    """

    def __init__(
        self,
        class_counts,
        const Py_ssize_t[::1] first_kept,
        const Py_ssize_t[::1] tied_totals,
        exponents,
        const double[::1] nodes,
        const double[::1] weights,
    ):
        self.n_first, self.n_second = class_counts
        self.first_kept, self.tied_totals = first_kept, tied_totals
        self.n_below, self.n_tied, self.n_at_most = exponents
        self.nodes, self.weights = nodes, weights
        n, n_nodes = self.n_first + self.n_second, nodes.shape[0]
        # Component 0 is always taken to be the larger one.
        self.shares0, self.shares1 = Hypergeometric(n), Hypergeometric(n // 2)
        self.counts0 = BetaBinomial(n, n_nodes)
        self.counts1 = BetaBinomial(n // 2, n_nodes)
        self.weighted = np.empty((n_nodes, BLOCK_ROWS))
        self.joint = np.empty((n // 2 + 1, BLOCK_ROWS))

    def __call__(self, Py_ssize_t from_first, Py_ssize_t from_second, double alpha):
        """Return the log factor, when one component has so many of each class."""
        cdef double value
        with nogil:
            value = self.evaluate(from_first, from_second, alpha)
        return value

    cdef double evaluate(
        self, Py_ssize_t from_first, Py_ssize_t from_second, double alpha
    ) noexcept nogil:
        cdef Py_ssize_t n = self.n_first + self.n_second
        if 2 * (from_first + from_second) > n:
            from_first = self.n_first - from_first
            from_second = self.n_second - from_second
        self.shares0.tabulate(self.n_first - from_first, self.n_second - from_second)
        self.shares1.tabulate(from_first, from_second)
        self.counts0.tabulate(n - from_first - from_second, alpha, self.nodes)
        self.counts1.tabulate(from_first + from_second, alpha, self.nodes)

        # Flipping a feature turns either sign of correlation into the other.
        cdef double above = 2 * self.chance_above()
        cdef double tied = 2 * self.chance_tied()
        # factor = P(score <= c)^n_at_most P(score < c)^n_below P(score = c)^n_tied
        cdef double value = self.n_at_most * log1p(-above)
        if self.n_below:
            value += self.n_below * log1p(-above - tied)
        if self.n_tied:
            value += self.n_tied * log(tied + TINY * TINY)
        return value

    cdef double chance_above(self) noexcept nogil:
        """Return the chance of a positive correlation above the threshold."""
        cdef Py_ssize_t size0 = self.counts0.size, size1 = self.counts1.size
        cdef Py_ssize_t start = 0, stop, low, high, ones0, ones1, zeros0, zeros1
        cdef double total = 0, row_total, mass, chance
        # P(S0, S1) is the same for the flipped feature, so half the rows give all.
        while start <= size0 // 2:
            stop = min(start + BLOCK_ROWS, size0 // 2 + 1)
            low, high = self.fill_joint(start, stop)
            # The block's few rows of `shares0` stay in the cache while ones1 varies.
            for ones1 in range(low, high + 1):
                zeros1, row_total = size1 - ones1, 0
                for ones0 in range(start, stop):
                    mass = self.joint[ones1 - low, ones0 - start]
                    if mass < NEGLIGIBLE:
                        continue
                    zeros0 = size0 - ones0
                    chance = sum_reaches(
                        self.shares0, ones0, self.shares1, ones1,
                        self.first_kept[ones0 + ones1],
                    )
                    if zeros0 != ones0:
                        chance += sum_reaches(
                            self.shares0, zeros0, self.shares1, zeros1,
                            self.first_kept[zeros0 + zeros1],
                        )
                    row_total += mass * chance
                total += row_total
            start = stop
        return total

    cdef (Py_ssize_t, Py_ssize_t) fill_joint(
        self, Py_ssize_t start, Py_ssize_t stop
    ) noexcept nogil:
        """Compute P(S0, S1) for S0 in [start, stop); return the range of S1 it took."""
        cdef Py_ssize_t node, row, first = self.nodes.shape[0], last = -1
        cdef Py_ssize_t low = self.counts1.size, high = 0
        for node in range(self.nodes.shape[0]):
            if self.counts0.low[node] < stop and self.counts0.high[node] >= start:
                first, last = min(first, node), node
                low = min(low, self.counts1.low[node])
                high = max(high, self.counts1.high[node])
        if last < 0:
            return 0, -1
        for node in range(first, last + 1):
            for row in range(start, stop):
                self.weighted[node, row - start] = (
                    self.weights[node] * self.counts0.mass[node, row]
                )
        multiply(
            dgemm, stop - start, high - low + 1, last - first + 1,
            &self.weighted[first, 0], &self.counts1.mass[first, low],
            self.counts1.mass.shape[1], &self.joint[0, 0],
        )
        return low, high

    cdef double chance_tied(self) noexcept nogil:
        """Return the chance of a positive correlation equal to the threshold."""
        cdef Py_ssize_t i, ones, ones0, ones1, node
        cdef double total = 0, chance, mass
        for i in range(self.tied_totals.shape[0]):
            ones = self.tied_totals[i]
            for ones1 in range(
                max(0, ones - self.counts0.size), min(ones, self.counts1.size) + 1
            ):
                ones0 = ones - ones1
                chance = sum_equals(
                    self.shares0, ones0, self.shares1, ones1, self.first_kept[ones] - 1
                )
                if chance == 0:
                    continue
                # Its log is taken, so no mass is too small to count here.
                mass = 0
                for node in range(self.nodes.shape[0]):
                    mass += (
                        self.weights[node]
                        * self.counts0.mass[node, ones0]
                        * self.counts1.mass[node, ones1]
                    )
                total += mass * chance
        return total
