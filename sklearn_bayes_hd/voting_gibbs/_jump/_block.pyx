"""The few terms of a predictor that move together, and the directions they move in.

A term enters or leaves along its residual from a ridge regression on the rest of
the basis, so that the others make room for it. The regression uses fixed row weights.
A direction thus depends on the features that are there, not their coefficients, which
makes every move a shear with a Jacobian of 1, and the exit the reverse of the entry.

A rare column stays out of the basis. The intercept alone makes room for it, and
cancels its shift, so that its moves touch only its own few rows.
"""

cimport cython
from libc.math cimport NAN, fabs
from libc.stdint cimport int32_t

from ..._outcomes._likelihood cimport Likelihood
from .._columns cimport INTERCEPT, Columns
from ._predictor cimport Predictor, Prior
from ._row_loops cimport accumulate, combine, dots, multiply

from .._design import aligned_zeros

# These keep the inverse accurate when huge, collinear columns swamp the prior's ridge.
# They are shares of a column's square, and of the part that single precision gives.
cdef double RELATIVE_RIDGE = 1e-7, SINGLE_RIDGE = 1e-4


@cython.final
cdef class Block:
    """Terms sit in slots, the intercept in slot 0.

    `inverse` is that of the basis's weighted Gram matrix plus the ridge, by slot.
    """

    def __init__(self, Columns columns, Likelihood likelihood):
        self.columns, self.likelihood = columns, likelihood
        n = columns.n_padded
        self.room = aligned_zeros(N_SLOTS, n)
        self.room[0, : columns.n_rows] = 1
        self.residuals, self.bends, self.scratch = aligned_zeros(3, n)

    cdef void clear(self, const Prior* prior, Predictor* predictor) noexcept nogil:
        self.prior, self.predictor, self.n_basis = prior, predictor, 0
        self.log_likelihood = NAN

    cdef void place(
        self, Py_ssize_t slot, int32_t feature, double coefficient
    ) noexcept nogil:
        self.features[slot], self.coefficients[slot] = feature, coefficient
        self.is_rare[slot] = feature != INTERCEPT and self.columns.is_rare(feature)
        if feature == INTERCEPT:
            self.values[0], self.gains[0], self.shifts[0] = &self.room[0, 0], 1, 0
            return
        self.gains[slot] = self.columns.gain[feature]
        self.shifts[slot] = self.columns.shift[feature]
        if not self.is_rare[slot]:
            self.values[slot] = self.columns.stored(feature, &self.room[slot, 0])

    cdef double precision(self, Py_ssize_t slot) noexcept nogil:
        """Return the prior precision of a term's coefficient."""
        if slot >= MAX_FIXED:
            return self.selected_precision
        if slot == 0:
            return self.prior.intercept_precision
        return self.prior.forced_precisions[
            self.features[slot] - self.prior.n_candidates
        ]

    cdef void expand(self) noexcept nogil:
        self.log_likelihood = self.likelihood.by_row(
            &self.residuals[0], &self.bends[0], &self.total_bend
        )

    cdef double blend(
        self, float* out, const Py_ssize_t* slots, const double* slopes,
        Py_ssize_t count, const float* factors,
    ) noexcept nogil:
        """Write `factors` times a sum of columns, the intercept first, in some unit.

        Return that unit. Gains and shifts can span more than single precision does.
        """
        cdef const float* values[N_SLOTS]
        cdef double multiples[N_SLOTS]
        cdef float shares[N_SLOTS]
        cdef double unit = 1e-300
        cdef Py_ssize_t t
        for t in range(count):
            values[t] = self.values[slots[t]]
            multiples[t] = slopes[t] * self.gains[slots[t]]
            multiples[0] += slopes[t] * self.shifts[slots[t]]
        for t in range(count):
            unit = max(unit, fabs(multiples[t]))
        for t in range(count):
            shares[t] = <float>(multiples[t] * (1 / unit))
        combine(out, values, shares, count, factors, self.columns.n_padded)
        return unit

    cdef double sheared_gradient(self, float* out) noexcept nogil:
        """Write rows whose product with a column is the slope along its direction.

        That is the log posterior's slope, at the state of the last `expand`. Return
        the rows' total.
        """
        cdef Py_ssize_t t, slot
        cdef double gradient[N_SLOTS]
        cdef double slopes[N_SLOTS]
        # out = residuals - C B inverse g, where g = B' residuals - precisions w
        self._dots(gradient, &self.residuals[0], self.n_basis)
        cdef double total = gradient[0]
        for t in range(self.n_basis):
            slot = self.basis[t]
            gradient[t] = self.gains[slot] * gradient[t] + self.shifts[slot] * total
            gradient[t] -= self.precision(slot) * self.coefficients[slot]
        self._regress(gradient, slopes)
        cdef double unit = self.blend(
            out, self.basis, slopes, self.n_basis, self.predictor.curvature
        )
        return accumulate(
            out, <float>min(unit, 1e20), &self.residuals[0], self.columns.n_padded
        )

    cdef void _dots(self, double* out, const float* x, Py_ssize_t count) noexcept nogil:
        """Write the products of x with the stored values of the basis's first slots."""
        cdef const float* values[N_SLOTS]
        cdef Py_ssize_t t
        for t in range(count):
            values[t] = self.values[self.basis[t]]
        dots(out, x, values, count, self.columns.n_padded)

    cdef void _regress(self, const double* products, double* slopes) noexcept nogil:
        """Set slopes = -inverse products, in the order of the basis."""
        cdef Py_ssize_t s, t
        cdef double slope
        for t in range(self.n_basis):
            slope = 0
            for s in range(self.n_basis):
                slope -= self.inverse[self.basis[t]][self.basis[s]] * products[s]
            slopes[t] = slope

    cdef void find_entry(self, Py_ssize_t slot, Direction* direction) noexcept nogil:
        """Find the direction of a placed term that is not in the basis."""
        if self._find_rare(slot, direction):
            return
        cdef Py_ssize_t t, other, n_basis = self.n_basis
        cdef double products[N_SLOTS]
        cdef double gain = self.gains[slot], shift = self.shifts[slot]
        cdef float* weighted = &self.scratch[0]
        cdef Py_ssize_t n = self.columns.n_padded
        multiply(weighted, self.predictor.curvature, self.values[slot], n)
        self.basis[n_basis] = slot
        self._dots(products, weighted, n_basis + 1)
        self.totals[slot] = products[0]
        cdef double ridge = self.ridge if slot >= MAX_FIXED else self.precision(slot)
        ridge += SINGLE_RIDGE * gain * gain * products[n_basis]
        # From products of stored values to those of columns, in double precision
        cdef double with_ones = gain * self.totals[slot] + shift * self.totals[0]
        for t in range(n_basis + 1):
            other = self.basis[t]
            products[t] = self.shifts[other] * with_ones + self.gains[other] * (
                gain * products[t] + shift * self.totals[other]
            )
        cdef double unexplained = products[n_basis]
        ridge += RELATIVE_RIDGE * unexplained
        # slopes = -(B' C B + ridge)^-1 B' C x, for the basis B and the row weights C
        self._regress(products, direction.slopes)
        for t in range(n_basis):
            direction.slots[t] = self.basis[t]
            unexplained += direction.slopes[t] * products[t]
        direction.slots[n_basis], direction.slopes[n_basis] = slot, 1
        direction.n_terms = n_basis + 1
        direction.curvature = max(unexplained, 0.0) + ridge

    cdef void find_exit(self, Py_ssize_t slot, Direction* direction) noexcept nogil:
        """Find the direction by which an admitted term would have entered last."""
        if self._find_rare(slot, direction):
            return
        cdef Py_ssize_t t, last = self.n_basis - 1
        for t in range(last):
            if self.basis[t] == slot:
                self.basis[t], self.basis[last] = self.basis[last], slot
        direction.n_terms = self.n_basis
        direction.curvature = 1 / self.inverse[slot][slot]
        for t in range(last):
            direction.slots[t] = self.basis[t]
            direction.slopes[t] = (
                self.inverse[slot][self.basis[t]] * direction.curvature
            )
        direction.slots[last], direction.slopes[last] = slot, 1

    cdef void admit(self, const Direction* direction) noexcept nogil:
        """Add the direction's term to the basis."""
        cdef Py_ssize_t other, t, slot = direction.slots[direction.n_terms - 1]
        if self.is_rare[slot]:
            return
        self.basis[self.n_basis] = slot
        self.n_basis += 1
        for t in range(self.n_basis):
            other = self.basis[t]
            self.inverse[slot][other] = self.inverse[other][slot] = 0
        self._add_outer(direction, 1)

    cdef void expel(self, const Direction* direction) noexcept nogil:
        """Take out of the basis the term whose exit was found last."""
        if not self.is_rare[direction.slots[direction.n_terms - 1]]:
            self._add_outer(direction, -1)
            self.n_basis -= 1

    cdef bint _find_rare(self, Py_ssize_t slot, Direction* direction) noexcept nogil:
        if not self.is_rare[slot]:
            return False
        direction.n_terms = 2
        direction.slots[0], direction.slots[1] = 0, slot
        direction.slopes[0] = -self.shifts[slot]
        direction.slopes[1] = 1
        return True

    cdef void _add_outer(self, const Direction* direction, double sign) noexcept nogil:
        """Add sign d d' / curvature to the inverse: the block inverse formula."""
        cdef Py_ssize_t s, t
        cdef double factor, scale = sign / direction.curvature
        cdef double* row
        for t in range(direction.n_terms):
            row, factor = self.inverse[direction.slots[t]], scale * direction.slopes[t]
            for s in range(direction.n_terms):
                row[direction.slots[s]] += factor * direction.slopes[s]
