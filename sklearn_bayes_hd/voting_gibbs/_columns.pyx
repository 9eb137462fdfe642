"""Reading the columns of a `Design`: the only kernel that knows how they are stored."""

cimport cython
from libc.stdint cimport int32_t
from libc.string cimport memset

from .._numerics._lanes cimport LANES, padded


cdef extern from "voting_gibbs/_column_loops.h" nogil:
    # out = sum(w x), sum(w x x), sum(r x)
    void double_moments "vg_moments"(
        double* out, const float* x, const double* w, const double* r, Py_ssize_t n
    ) noexcept
    void single_moments "vg_single_moments"(
        float* out, const float** columns, Py_ssize_t count, const float* w,
        const float* r, Py_ssize_t n,
    ) noexcept
    void prefetch "vg_prefetch"(const float* x, Py_ssize_t n) noexcept

ROW_MULTIPLE = LANES

cdef Py_ssize_t ROWS_PER_RARE_ENTRY = 8


@cython.final
cdef class Columns:
    def __init__(self, design):
        self.n_rows = design.n_rows
        self.n_padded = padded(self.n_rows)
        self.is_sparse = design.rows is not None
        self.values, self.rows = design.values, design.rows
        self.starts, self.stops = design.starts, design.stops
        self.gain, self.shift = design.gain, design.shift

    cdef bint is_rare(self, Py_ssize_t j) noexcept nogil:
        """Tell whether column j equals its shift in all but a few rows."""
        return self.is_sparse and (
            (self.stops[j] - self.starts[j]) * ROWS_PER_RARE_ENTRY <= self.n_rows
        )

    cdef const float* stored(self, Py_ssize_t j, float* room) noexcept nogil:
        """Return column j's stored values in every row, in `room` if it is sparse."""
        cdef Py_ssize_t i
        if not self.is_sparse:
            return &self.values[self.starts[j]]
        memset(room, 0, self.n_padded * sizeof(float))
        for i in range(self.starts[j], self.stops[j]):
            room[self.rows[i]] = self.values[i]
        return room

    cdef Py_ssize_t load_rare(
        self, Py_ssize_t j, float* out, const int32_t** rows
    ) noexcept nogil:
        """Write a rare column's stored values, point to their rows, and count them."""
        cdef Py_ssize_t i, start = self.starts[j], count = self.stops[j] - start
        rows[0] = &self.rows[start]
        for i in range(count):
            out[i] = self.values[start + i]
        return count

    cdef void combine(
        self, const int32_t* features, const double* weights, Py_ssize_t size,
        double* out,
    ) noexcept nogil:
        """Write the weighted sum of columns, of which the first is the intercept."""
        cdef Py_ssize_t term, i, j
        cdef double factor, constant = weights[0]
        cdef const float* values
        memset(out, 0, self.n_padded * sizeof(double))
        for term in range(1, size):
            j = features[term]
            factor = weights[term] * self.gain[j]
            constant += weights[term] * self.shift[j]
            if self.is_sparse:
                for i in range(self.starts[j], self.stops[j]):
                    out[self.rows[i]] += factor * self.values[i]
            else:
                values = &self.values[self.starts[j]]
                for i in range(self.n_rows):
                    out[i] += factor * values[i]
        for i in range(self.n_rows):
            out[i] += constant

    cdef (double, double) products(
        self, Py_ssize_t j, const Regression* regression
    ) noexcept nogil:
        """Return sum(w x x) and sum(r x), for column j as x."""
        cdef double sums[3]
        cdef double value, gain = self.gain[j], shift = self.shift[j]
        cdef const double* weights = regression.weights
        cdef const double* residuals = regression.residuals
        cdef Py_ssize_t i
        if self.is_sparse:
            sums[0] = sums[1] = sums[2] = 0
            for i in range(self.starts[j], self.stops[j]):
                value = self.values[i]
                sums[0] += weights[self.rows[i]] * value
                sums[1] += weights[self.rows[i]] * value * value
                sums[2] += residuals[self.rows[i]] * value
        else:
            double_moments(
                sums, &self.values[self.starts[j]], weights, residuals, self.n_padded
            )
        value = gain * (gain * sums[1] + 2 * shift * sums[0])
        return (
            max(value + shift * shift * regression.total_weight, 0.0),
            gain * sums[2] + shift * regression.total_residual,
        )

    cdef void moments(
        self, const int32_t* features, Py_ssize_t count, const float* weights,
        const float* residuals, Moments* out,
    ) noexcept nogil:
        """Write the moments of several columns, in single precision."""
        cdef const float* values[MAX_BATCH]
        cdef const int32_t* rows
        cdef float weighted, first, second, cross
        cdef Py_ssize_t i, j, t
        for t in range(count):
            j = features[t]
            values[t] = &self.values[self.starts[j]]
            prefetch(values[t], self.stops[j] - self.starts[j])
        if not self.is_sparse:
            single_moments(
                <float*>out, values, count, weights, residuals, self.n_padded
            )
            return
        for t in range(count):
            j = features[t]
            rows, first, second, cross = &self.rows[self.starts[j]], 0, 0, 0
            for i in range(self.stops[j] - self.starts[j]):
                weighted = weights[rows[i]] * values[t][i]
                first += weighted
                second += weighted * values[t][i]
                cross += residuals[rows[i]] * values[t][i]
            out[t] = Moments(first, second, cross)
