"""One step of the chain, made of all the moves."""

import numpy as np

from ._collapsed_moves cimport CollapsedMoves
from ._posterior cimport Posterior
from ._redraw cimport MOST_ROWS
from ._ridge_moves cimport RidgeMoves
from ._scale_moves cimport ScaleMoves
from ._sum_moves cimport SumMoves

cdef double LEAST_LEARNING_RATE = 0.05
# Collapsed moves leave the sums of large groups, so this often those catch up.
cdef Py_ssize_t LIGHT_SWEEP_PERIOD = 7
cdef Py_ssize_t LIGHT_RIDGE_PASSES = 4, LIGHT_RIDGE_ROWS = 24


cdef class Sampler:
    """Advance a state, whose arrays belong to the caller."""

    cdef Posterior p
    cdef SumMoves sums
    cdef RidgeMoves ridges
    cdef ScaleMoves scales
    cdef CollapsedMoves collapsed
    cdef Py_ssize_t n_sweeps, n_collapsed, n_tuned

    def __init__(self, model, state, bit_generator, work):
        self.n_sweeps, self.n_collapsed = work
        self.p = Posterior(model, state, bit_generator)
        self.sums = SumMoves(self.p)
        self.ridges = RidgeMoves(self.p, model)
        self.scales = ScaleMoves(self.p, model, state)
        if self.n_collapsed:
            self.collapsed = CollapsedMoves(self.p, model, state)

    @property
    def tallies(self):
        """For each of MOVES, the accepted and all proposals of the unadapted steps."""
        return np.array(self.p.tallies)

    def step(self, bint adapt=False, double lift=0):
        """Take one step, and return the log-likelihood.

        A positive `lift` holds the log scales that far above their values.
        """
        cdef double log_likelihood, learning_rate = 0
        cdef Py_ssize_t i
        if adapt:
            # High at first, for a short warm-up has few steps after its annealing.
            learning_rate = max(2.0 / (8 + self.n_tuned), LEAST_LEARNING_RATE)
            self.n_tuned += lift == 0
        self.p.lift, self.p.is_tallied = lift, not adapt
        with nogil:
            self.p.refresh_logits()
            for _ in range(self.n_sweeps):
                self.p.refresh_spreads()
                self.sums.sweep(0, learning_rate)
                self.ridges.sweep(0)
                if lift == 0:
                    self.scales.sweep(learning_rate)
            for i in range(self.n_collapsed if lift == 0 else 0):
                if i > 0 and i % LIGHT_SWEEP_PERIOD == 0:
                    self.light_sweep(learning_rate)
                self.collapsed.update(learning_rate)
            log_likelihood = self.p.log_likelihood_at(&self.p.logits[0, 0])
        return log_likelihood

    cdef void light_sweep(self, double learning_rate) noexcept nogil:
        """Update the few large groups, and the scales of the low orders."""
        self.sums.sweep(MOST_ROWS + 1, learning_rate)
        for _ in range(LIGHT_RIDGE_PASSES):
            self.ridges.sweep(LIGHT_RIDGE_ROWS)
        self.scales.light_sweep(learning_rate)
