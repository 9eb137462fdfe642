"""One step of the chain, made of all the moves."""

import numpy as np

from ._posterior cimport Posterior
from ._ridge_moves cimport RidgeMoves
from ._scale_moves cimport ScaleMoves
from ._sum_moves cimport SumMoves

cdef double LEAST_LEARNING_RATE = 0.05


cdef class Sampler:
    """Advance a state, whose arrays belong to the caller."""

    cdef Posterior p
    cdef SumMoves sums
    cdef RidgeMoves ridges
    cdef ScaleMoves scales
    cdef Py_ssize_t n_sweeps, n_tuned

    def __init__(self, model, state, bit_generator, n_sweeps):
        self.n_sweeps = n_sweeps
        self.p = Posterior(model, state, bit_generator)
        self.sums = SumMoves(self.p)
        self.ridges = RidgeMoves(self.p, model)
        self.scales = ScaleMoves(self.p, model, state)

    @property
    def tallies(self):
        """For each of MOVES, the accepted and all proposals of the unadapted steps."""
        return np.array(self.p.tallies)

    def refresh(self):
        """Add up the rows' logits anew, after the caller has changed the sums."""
        with nogil:
            self.p.refresh_logits()

    def step(self, bint adapt=False, double lift=0):
        """Take one step, and return the log-likelihood.

        A positive `lift` holds the log scales that far above their values.
        """
        cdef double log_likelihood, learning_rate = 0
        if adapt:
            # High at first, for a short warm-up has few steps after its annealing.
            learning_rate = max(2.0 / (8 + self.n_tuned), LEAST_LEARNING_RATE)
            self.n_tuned += lift == 0
        self.p.lift, self.p.is_tallied = lift, not adapt
        if not adapt:
            self.refresh()  # So that a reopened chain has the same rounding.
        with nogil:
            for _ in range(self.n_sweeps):
                self.p.refresh_spreads()
                self.sums.sweep(learning_rate)
                self.ridges.sweep()
                if lift == 0:
                    self.scales.sweep(learning_rate)
            log_likelihood = self.p.log_likelihood_at(&self.p.logits[0, 0])
        return log_likelihood
