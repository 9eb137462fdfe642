"""How a component's ones fall among the classes: hypergeometric tables."""

from libc.math cimport sqrt

from ...._numerics._lanes cimport LANES

import numpy as np

cdef double NEGLIGIBLE = 1e-18


cdef class Hypergeometric:
    """For each count of ones in a component, the law of the second class's share.

    Only the values that matter are held, about ``4 sqrt(size)`` for each count.
    """

    def __init__(self, Py_ssize_t max_size):
        # Nine of the largest possible standard deviations, either side of the mean.
        width = min(max_size // 2 + 2, <Py_ssize_t>(4.5 * sqrt(max_size)) + 8)
        self.lowest = np.empty(max_size + 1, dtype=np.intp)
        self.highest = np.empty(max_size + 1, dtype=np.intp)
        self.mass = np.empty((max_size + 1, width + LANES))
        self.tail = np.empty((max_size + 1, width + LANES))
        self.row = np.empty(width + 1)

    cdef void tabulate(self, Py_ssize_t n_first, Py_ssize_t n_second) noexcept nogil:
        """Fill the tables for a component with so many cases of each class."""
        cdef Py_ssize_t size = n_first + n_second, width = self.row.shape[0] - 1
        cdef Py_ssize_t ones, start, stop
        cdef int i, length
        cdef double first_left, second_left, scale, total
        cdef double* row = &self.row[0]
        cdef double* previous
        self.lowest[0] = self.highest[0] = 0
        self.mass[0, 0] = self.tail[0, 0] = 1
        self.pad(0, 1)
        for ones in range(size):
            # One more one lands on any of the cases that are left.
            previous = &self.mass[ones, 0]
            length = self.highest[ones] - self.lowest[ones] + 1
            first_left = n_first - ones + self.lowest[ones]
            second_left = n_second - self.lowest[ones]
            scale = 1.0 / (size - ones)
            row[length] = 0
            for i in range(length):
                row[i] = previous[i] * (first_left + i) * scale
            for i in range(length):
                row[i + 1] += previous[i] * (second_left - i) * scale

            start, stop = 0, length + 1
            while row[start] < NEGLIGIBLE:
                start += 1
            while row[stop - 1] < NEGLIGIBLE or stop - start > width:
                stop -= 1
            self.lowest[ones + 1] = self.lowest[ones] + start
            self.highest[ones + 1] = self.lowest[ones] + stop - 1
            total = 0
            for i in range(stop - start):
                self.mass[ones + 1, i] = row[start + i]
                total += row[stop - 1 - i]
                self.tail[ones + 1, i] = total
            self.pad(ones + 1, stop - start)

    cdef void pad(self, Py_ssize_t ones, Py_ssize_t length) noexcept nogil:
        cdef Py_ssize_t i
        for i in range(length, length + LANES):
            self.mass[ones, i], self.tail[ones, i] = 0, 1
