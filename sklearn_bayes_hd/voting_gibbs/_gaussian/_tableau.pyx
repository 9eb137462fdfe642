"""The Gaussian regression on a few terms, with their coefficients integrated out.

Let A = Z' D Z + diag(prior precisions) and c = Z' D y over the working set, let R be
the terms, and let L L' = A_RR. The tableau keeps

    rows          L^-1 A_R.
    effects       L^-1 c_R
    curvatures    A_jj - A_jR A_RR^-1 A_Rj
    slopes        c_j - A_jR A_RR^-1 c_R

which give each birth's Bayes factor in constant time. A term leaves by Givens
rotations. Updating A_RR^-1 instead would break down on copies of a column.
"""

cimport cython
from libc.math cimport log, sqrt
from libc.stdint cimport int32_t

import numpy as np

from ..._numerics._random cimport normal
from ..._numerics._vector_math cimport dispatched, log_in_place
from ._loops cimport subtract
from ._state cimport State

# A curvature is a difference, and below this share of A_jj it is rounding error.
cdef double LEAST_SHARE = 1e-13


@cython.final
cdef class Tableau:
    def __init__(self, State state, Py_ssize_t capacity, Py_ssize_t most_positions):
        self.state, self.capacity = state, min(capacity, most_positions)
        self.terms = np.empty(self.capacity + 1, dtype=np.int32)
        self.term_at = np.empty(most_positions + 1, dtype=np.int32)
        self.effects = np.empty(self.capacity + 1)
        self.curvatures, self.slopes, self.floors, self.scratch, self.zeros = np.zeros(
            (5, most_positions + 1)
        )
        self.prior_variances = np.empty(most_positions + 1)
        self.storage = np.empty(1)

    cdef int open(
        self, const int32_t* columns, Py_ssize_t n_positions
    ) except -1 nogil:
        """Start with no term, and with the state's residuals as y."""
        cdef Py_ssize_t position
        cdef double square, prior_precision
        if self.storage.shape[0] < self.capacity * n_positions:
            with gil:
                self.storage = np.empty(2 * self.capacity * n_positions)
        self.columns, self.n_positions, self.size = columns, n_positions, 0
        for position in range(n_positions):
            square, self.slopes[position] = self.state.products(columns[position])
            prior_precision = self.state.prior_precision(columns[position])
            self.prior_variances[position] = 1 / prior_precision
            self.curvatures[position] = square + prior_precision
            self.floors[position] = max(prior_precision, LEAST_SHARE * square)
            self.term_at[position] = NOBODY
        return 0

    cdef double* row(self, Py_ssize_t term) noexcept nogil:
        return &self.storage[term * self.n_positions]

    cdef void add(self, Py_ssize_t position) noexcept nogil:
        cdef Py_ssize_t i, term, first = 0, n = self.n_positions
        cdef double* new = self.row(self.size)
        cdef const double* row
        cdef double root = sqrt(max(self.curvatures[position], self.floors[position]))
        # The entries of the terms are 0, and need not be computed.
        while self.term_at[first] != NOBODY:
            first += 1
        # (A_j. - A_jR A_RR^-1 A_R.) / root
        self.state.inner_products(
            self.columns[position], self.columns + first, n - first, new + first
        )
        for term in range(self.size):
            row = self.row(term)
            subtract(new + first, row[position], row + first, n - first)
        for i in range(first, n):
            new[i] *= 1 / root
        for term in range(self.size):
            new[self.terms[term]] = 0
        new[position] = root
        self.effects[self.size] = self.slopes[position] / root
        self._account_for(self.size, -1)
        self.slopes[position] = self.curvatures[position] = 0
        self.terms[self.size] = <int32_t>position
        self.term_at[position] = <int32_t>self.size
        self.size += 1

    cdef void remove(self, Py_ssize_t position) noexcept nogil:
        self._move_to_end(position)
        self.size -= 1
        self._account_for(self.size, 1)
        self.term_at[position] = NOBODY

    cdef void _account_for(self, Py_ssize_t term, double sign) noexcept nogil:
        cdef Py_ssize_t i
        cdef const double* row = self.row(term)
        cdef double* curvatures = &self.curvatures[0]
        subtract(&self.slopes[0], -sign * self.effects[term], row, self.n_positions)
        for i in range(self.n_positions):
            curvatures[i] += sign * row[i] * row[i]

    cdef void _move_to_end(self, Py_ssize_t position) noexcept nogil:
        """Make a term the last. The others keep their order."""
        cdef Py_ssize_t term, following
        cdef double upper, lower, length
        for term in range(self.term_at[position], self.size - 1):
            following = self.terms[term + 1]
            upper, lower = self.row(term)[following], self.row(term + 1)[following]
            length = sqrt(upper * upper + lower * lower)
            upper, lower = upper / length, lower / length
            rotate(self.row(term), upper, lower, self.n_positions)
            rotate(&self.effects[term], upper, lower, 1)
            self.row(term + 1)[following] = 0
            self.terms[term] = <int32_t>following
            self.term_at[following] = <int32_t>term
        self.terms[self.size - 1] = <int32_t>position
        self.term_at[position] = <int32_t>(self.size - 1)

    cdef double log_factor(self, Py_ssize_t position) noexcept nogil:
        """Return the log Bayes factor for including a column, given all the others."""
        cdef Py_ssize_t term, earlier, first = self.term_at[position]
        cdef double curvature, entry, mean = 0, variance = 0
        cdef double prior_variance = self.prior_variances[position]
        if first == NOBODY:
            curvature = max(self.curvatures[position], self.floors[position])
            mean = self.slopes[position] / curvature
        else:
            # Its column of L^-1 gives its coefficient's mean and variance.
            for term in range(first, self.size):
                position, entry = self.terms[term], term == first
                for earlier in range(first, term):
                    entry -= self.row(earlier)[position] * self.scratch[earlier]
                entry /= self.row(term)[position]
                self.scratch[term] = entry
                mean += entry * self.effects[term]
                variance += entry * entry
            curvature = 1 / variance
        return 0.5 * (mean * mean * curvature - log(curvature * prior_variance))

    cdef void log_factors(self, Py_ssize_t without, double* out) noexcept nogil:
        """Write each column's `log_factor` as if the term at `without` had left.

        What is written for the other terms means nothing.
        """
        cdef Py_ssize_t n = self.n_positions
        cdef double effect = 0
        cdef const double* row = &self.zeros[0]
        if without != NOBODY:
            self._move_to_end(without)
            row, effect = self.row(self.size - 1), self.effects[self.size - 1]
        factor_terms(
            out, &self.scratch[0], &self.slopes[0], &self.curvatures[0],
            &self.floors[0], row, effect, &self.prior_variances[0], n,
        )
        log_in_place(&self.scratch[0], n)
        subtract(out, 0.5, &self.scratch[0], n)

    cdef void draw_coefficients(self) noexcept nogil:
        """Solve L' w = effects + standard normals, for w ~ N(A_RR^-1 c_R, A_RR^-1)."""
        cdef Py_ssize_t term, later
        cdef double total
        for term in range(self.size - 1, -1, -1):
            total = self.effects[term] + normal(self.state.rng)
            for later in range(term + 1, self.size):
                total -= self.row(term)[self.terms[later]] * self.scratch[later]
            self.scratch[term] = total / self.row(term)[self.terms[term]]
            self.state.coef[self.columns[self.terms[term]]] = self.scratch[term]


cdef dispatched rotate(
    double* rows, double cosine, double sine, Py_ssize_t n
) noexcept nogil:
    """Rotate two rows that lie end to end."""
    cdef Py_ssize_t i
    cdef double upper, lower
    for i in range(n):
        upper, lower = rows[i], rows[n + i]
        rows[i] = cosine * upper + sine * lower
        rows[n + i] = sine * upper - cosine * lower


cdef dispatched factor_terms(
    double* gains, double* ratios, const double* slopes, const double* curvatures,
    const double* floors, const double* row, double effect,
    const double* prior_variances, Py_ssize_t n,
) noexcept nogil:
    """The log Bayes factor is gain - log(ratio) / 2."""
    cdef Py_ssize_t i
    cdef double slope, curvature
    for i in range(n):
        slope = slopes[i] + row[i] * effect
        curvature = max(curvatures[i] + row[i] * row[i], floors[i])
        gains[i] = 0.5 * slope * slope / curvature
        ratios[i] = curvature * prior_variances[i]
