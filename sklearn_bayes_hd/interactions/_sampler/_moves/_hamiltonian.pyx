"""Hamiltonian Monte Carlo on all sums and log scales at once, for the Gaussian prior.

In a sequence, thousands of small Gaussian sums hold each scale close to where it is,
so that `ScaleMoves` can only creep. A trajectory lets them adjust as the scales move.
Each sum is measured in units of its guessed posterior deviation, which follows the
scales where the data are weak and ignores them where they are strong. The
integrator and the test are those of Neal (2011).
"""

from libc.math cimport exp, log, sqrt

import numpy as np

from ...._mcmc._random cimport accept, normal, uniform
from ._logistic cimport fill_residuals
from ._posterior cimport (
    HAMILTONIAN,
    Posterior,
    mean_row_curvature,
    prior_offset,
    sum_over_rows,
    tally,
)

cdef double TARGET_ACCEPTANCE = 0.75
cdef double MAX_LEAP = 1


cdef class HamiltonianMove:
    """Follow a trajectory of `n_leaps` leapfrog steps, and accept or undo it."""

    def __init__(self, Posterior p, state, Py_ssize_t n_leaps):
        self.p, self.n_leaps = p, n_leaps
        self.leap_size, self.scale_mass = state["leap_size"], state["scale_mass"]
        by_group = np.empty((4, p.n_groups))
        self.curvatures, self.prior_shares, self.widths, self.variance_forces = by_group
        by_sum = np.empty((3, p.n_logits, p.n_groups))
        self.units, self.unit_momenta, self.first_sums = by_sum
        self.residuals, self.first_logits = np.empty((2, p.n_logits, p.n_rows))
        by_order = np.empty((2, p.order + 1))
        self.scale_momenta, self.first_log_scales = by_order

    cdef void update(self, double learning_rate) noexcept nogil:
        cdef Py_ssize_t leap
        cdef double time = self.leap_size[0] * (0.5 + uniform(self.p.rng))
        self.launch()
        cdef double first_energy = self.energy()
        self.kick(time / 2)
        for leap in range(1, self.n_leaps + 1):
            self.drift(time)
            self.kick(time if leap < self.n_leaps else time / 2)

        cdef bint accepted = accept(self.p.rng, first_energy - self.energy())
        if not tally(self.p, HAMILTONIAN, accepted):
            self.p.sums[:, :] = self.first_sums
            self.p.logits[:, :] = self.first_logits
            self.p.log_scales[:] = self.first_log_scales
            self.p.refresh_spreads()
        if learning_rate == 0:
            return
        self.leap_size[0] *= exp(4 * learning_rate * (accepted - TARGET_ACCEPTANCE))
        self.leap_size[0] = min(self.leap_size[0], MAX_LEAP)
        if accepted:
            # A force's mean square is the mean curvature. All orders share one mass,
            # for any of them can come to dominate.
            self.scale_mass[0] *= 1 - learning_rate
            self.scale_mass[0] += learning_rate * self.square_force

    cdef void launch(self) noexcept nogil:
        """Remember the state, express it in units, and draw the momenta."""
        cdef Py_ssize_t k, group, order
        cdef double row_curvature = mean_row_curvature(self.p)
        self.first_sums[:, :] = self.p.sums
        self.first_logits[:, :] = self.p.logits
        self.first_log_scales[:] = self.p.log_scales
        for group in range(self.p.n_groups):
            self.curvatures[group] = row_curvature * self.p.group_sizes[group]
        self.refresh_widths()
        for k in range(self.p.n_logits):
            for group in range(self.p.n_groups):
                self.units[k, group] = self.p.sums[k, group] / self.widths[group]
                self.unit_momenta[k, group] = normal(self.p.rng)
        for order in range(1, self.p.order + 1):
            self.scale_momenta[order] = sqrt(self.scale_mass[0])
            self.scale_momenta[order] *= normal(self.p.rng)

    cdef void refresh_widths(self) noexcept nogil:
        cdef const double* variances = &self.p.spreads[0]
        cdef const double* curvatures = &self.curvatures[0]
        cdef double* shares = &self.prior_shares[0]
        cdef double* widths = &self.widths[0]
        cdef Py_ssize_t group
        self.p.refresh_spreads()
        for group in range(self.p.n_groups):
            # width^2 = 1 / (1 / variance + curvature) = share variance
            shares[group] = 1 / (1 + curvatures[group] * variances[group])
            widths[group] = sqrt(variances[group] * shares[group])

    cdef void drift(self, double time) noexcept nogil:
        """Move the positions along their momenta."""
        cdef Py_ssize_t k, group, order
        cdef const double* widths = &self.widths[0]
        cdef const double* momenta
        cdef double* units
        cdef double* sums
        cdef double velocity
        for order in range(1, self.p.order + 1):
            velocity = self.scale_momenta[order] / self.scale_mass[0]
            self.p.log_scales[order] += time * velocity
        self.refresh_widths()
        for k in range(self.p.n_logits):
            units, sums = &self.units[k, 0], &self.p.sums[k, 0]
            momenta = &self.unit_momenta[k, 0]
            for group in range(self.p.n_groups):
                units[group] += time * momenta[group]
                sums[group] = units[group] * widths[group]
        self.p.refresh_logits()

    cdef void kick(self, double time) noexcept nogil:
        """Move the momenta along the gradient of the log posterior."""
        cdef Py_ssize_t i, k, group, order
        cdef double unit, share, pull, force
        fill_residuals(
            &self.p.logits[0, 0],
            &self.p.successes[0, 0],
            &self.p.copies[0],
            self.p.n_logits,
            self.p.n_rows,
            &self.residuals[0, 0],
        )
        for group in range(self.p.n_groups):
            share, force = self.prior_shares[group], 0
            for k in range(self.p.n_logits):
                unit = self.units[k, group]
                pull = sum_over_rows(self.p, group, &self.residuals[k, 0])
                pull *= self.widths[group]
                # -dH / d unit = width dloglik / d sum - share unit
                self.unit_momenta[k, group] += time * (pull - share * unit)
                force += share * unit * pull + (1 - share) * (share * unit * unit - 1)
            # Twice the derivative with respect to the group's prior variance.
            self.variance_forces[group] = force / self.p.spreads[group]

        self.square_force = 0
        for order in range(1, self.p.order + 1):
            force = 0
            for i in range(self.p.order_start[order], self.p.order_start[order + 1]):
                force += self.p.counts[i] * self.variance_forces[self.p.order_groups[i]]
            force *= self.p.order_spread(order)
            force -= prior_offset(self.p, order) / self.p.log_scale_sd**2
            self.square_force += force * force / self.p.order
            self.scale_momenta[order] += time * force

    cdef double energy(self) noexcept nogil:
        cdef Py_ssize_t k, group, order
        cdef double share, twice = 0
        for group in range(self.p.n_groups):
            share = self.prior_shares[group]
            # -2 log(N(sum; 0, variance) width) = share unit^2 - log(share) + constant
            twice -= self.p.n_logits * log(share)
            for k in range(self.p.n_logits):
                twice += share * self.units[k, group] ** 2
                twice += self.unit_momenta[k, group] ** 2
        for order in range(1, self.p.order + 1):
            twice += (prior_offset(self.p, order) / self.p.log_scale_sd) ** 2
            twice += self.scale_momenta[order] ** 2 / self.scale_mass[0]
        return twice / 2 - self.p.log_likelihood_at(&self.p.logits[0, 0])
