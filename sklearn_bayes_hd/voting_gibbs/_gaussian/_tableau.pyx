"""The Gaussian regression on a few members, with their coefficients integrated out.

Let A = Z' D Z + I / coef_scale^2 and c = Z' D y over the working set, and let R be the
members. The sweep operator (Goodnight 1979) keeps

    means         A_RR^-1 c_R
    row l         row l of A_RR^-1 A_R. outside R, and of -A_RR^-1 within it
    curvatures    A_jj - A_jR A_RR^-1 A_Rj, for each j outside R
    slopes        c_j - A_jR A_RR^-1 c_R

so that every birth, death and swap has its Bayes factor in constant time.
"""

cimport cython
from libc.math cimport log, sqrt
from libc.stdint cimport int32_t
from libc.string cimport memcpy

import numpy as np

from ..._mcmc._random cimport normal
from ..._numerics._vector_math cimport dispatched, log_in_place
from ._loops cimport subtract
from ._state cimport COEF, State

# A curvature is a difference, and below this share of A_jj it is rounding error.
cdef double LEAST_SHARE = 1e-13


@cython.final
cdef class Tableau:
    def __init__(self, State state, Py_ssize_t capacity):
        self.state, self.capacity = state, min(capacity, state.n_columns)
        self.members = np.empty(self.capacity + 1, dtype=np.int32)
        self.member_at = np.empty(state.n_columns + 1, dtype=np.int32)
        self.means = np.empty(self.capacity + 1)
        self.curvatures, self.slopes, self.floors, self.scratch = np.empty(
            (4, state.n_columns + 1)
        )
        self.storage = np.empty(1)

    cdef int open(
        self, const int32_t* columns, Py_ssize_t n_positions
    ) except -1 nogil:
        """Start with no member, and with the state's residuals as y."""
        cdef Py_ssize_t position
        cdef double square
        if self.storage.shape[0] < self.capacity * n_positions:
            with gil:
                self.storage = np.empty(2 * self.capacity * n_positions)
        self.columns, self.n_positions, self.size = columns, n_positions, 0
        self.prior_precision = 1 / self.state.scales[COEF] ** 2
        for position in range(n_positions):
            square, self.slopes[position] = self.state.products(columns[position])
            self.curvatures[position] = square + self.prior_precision
            self.floors[position] = max(self.prior_precision, LEAST_SHARE * square)
            self.member_at[position] = NO_MEMBER
        return 0

    cdef double* row(self, Py_ssize_t member) noexcept nogil:
        return &self.storage[member * self.n_positions]

    cdef void add(self, Py_ssize_t position) noexcept nogil:
        cdef Py_ssize_t i, member, n = self.n_positions
        cdef double* new = self.row(self.size)
        cdef double factor
        cdef double pivot = max(self.curvatures[position], self.floors[position])
        cdef double mean = self.slopes[position] / pivot

        # A_j. - A_jR A_RR^-1 A_R. outside R, and A_jR A_RR^-1 within it
        self.state.inner_products(self.columns[position], self.columns, n, new)
        for member in range(self.size):
            self.scratch[member] = new[self.members[member]]
        for member in range(self.size):
            subtract(new, self.scratch[member], self.row(member), n)
        for member in range(self.size):
            new[self.members[member]] = self.row(member)[position]

        for i in range(n):
            self.slopes[i] -= new[i] * mean
            self.curvatures[i] -= new[i] * new[i] / pivot
            new[i] /= pivot
        for member in range(self.size):
            factor = self.row(member)[position]
            subtract(self.row(member), factor, new, n)
            self.row(member)[position] = factor / pivot
            self.means[member] -= factor * mean
        new[position] = -1 / pivot
        self.means[self.size], self.members[self.size] = mean, <int32_t>position
        self.member_at[position] = <int32_t>self.size
        self.size += 1

    cdef void remove(self, Py_ssize_t member) noexcept nogil:
        """Undo `add`. The last member takes the place of this one."""
        cdef Py_ssize_t i, other, n = self.n_positions, position = self.members[member]
        cdef double* old = self.row(member)
        cdef double factor, pivot = -1 / old[position], mean = self.means[member]
        for other in range(self.size):
            if other != member:
                factor = self.row(other)[position] * pivot
                subtract(self.row(other), -factor, old, n)
                self.row(other)[position] = factor
                self.means[other] += factor * mean
        for i in range(n):
            self.slopes[i] += old[i] * pivot * mean
            self.curvatures[i] += old[i] * old[i] * pivot
        self.slopes[position], self.curvatures[position] = pivot * mean, pivot

        self.size -= 1
        if member < self.size:
            memcpy(old, self.row(self.size), n * sizeof(double))
            self.members[member] = self.members[self.size]
            self.means[member] = self.means[self.size]
            self.member_at[self.members[member]] = <int32_t>member
        self.member_at[position] = NO_MEMBER

    cdef double log_factor(self, Py_ssize_t position) noexcept nogil:
        """Return the log Bayes factor for including a column, given all the others."""
        cdef Py_ssize_t member = self.member_at[position]
        cdef double curvature, slope
        if member == NO_MEMBER:
            curvature = max(self.curvatures[position], self.floors[position])
            slope = self.slopes[position]
        else:
            curvature = -1 / self.row(member)[position]
            slope = self.means[member] * curvature
        return 0.5 * (slope * slope / curvature - log(curvature / self.prior_precision))

    cdef void log_factors(self, Py_ssize_t without, double* out) noexcept nogil:
        """Write each other column's `log_factor` as if a member were removed.

        What is written for the members means nothing.
        """
        cdef Py_ssize_t n = self.n_positions
        cdef double pivot = 0, mean = 0
        cdef const double* old = &self.floors[0]
        if without != NO_MEMBER:
            old = self.row(without)
            pivot, mean = -1 / old[self.members[without]], self.means[without]
        factor_terms(
            out, &self.scratch[0], &self.slopes[0], &self.curvatures[0],
            &self.floors[0], old, pivot, mean, 1 / self.prior_precision, n,
        )
        log_in_place(&self.scratch[0], n)
        subtract(out, 0.5, &self.scratch[0], n)

    cdef void draw_coefficients(self) noexcept nogil:
        """Draw from N(means, A_RR^-1), each given those before. This spoils the rows."""
        cdef Py_ssize_t member, other, later, position
        cdef double variance, deviation, factor
        for member in range(self.size):
            position = self.members[member]
            variance = -self.row(member)[position]
            deviation = sqrt(max(variance, 0.0)) * normal(self.state.rng)
            self.state.coef[self.columns[position]] = self.means[member] + deviation
            if variance <= 0:
                continue
            for other in range(member + 1, self.size):
                factor = -self.row(member)[self.members[other]] / variance
                self.means[other] += factor * deviation
                for later in range(other, self.size):
                    position = self.members[later]
                    self.row(other)[position] -= factor * self.row(member)[position]


cdef dispatched factor_terms(
    double* gains, double* ratios, const double* slopes, const double* curvatures,
    const double* floors, const double* old, double pivot, double mean,
    double prior_variance, Py_ssize_t n,
) noexcept nogil:
    """The log Bayes factor is gain - log(ratio) / 2."""
    cdef Py_ssize_t i
    cdef double slope, curvature
    for i in range(n):
        slope = slopes[i] + old[i] * pivot * mean
        curvature = max(curvatures[i] + old[i] * pivot * old[i], floors[i])
        gains[i] = 0.5 * slope * slope / curvature
        ratios[i] = curvature * prior_variance
