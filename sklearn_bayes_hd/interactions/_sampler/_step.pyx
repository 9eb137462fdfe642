"""One step of the chain, made of all the moves."""

from ._hamiltonian cimport HamiltonianMove
from ._posterior cimport Posterior
from ._ridge_moves cimport RidgeMoves
from ._scale_moves cimport ScaleMoves
from ._sum_moves cimport SumMoves

# The moves update the logits in place; this often they are summed afresh.
cdef Py_ssize_t REFRESH_PERIOD = 16
cdef double LEARNING_RATE = 0.05


cdef class Sampler:
    """Advance a state, whose arrays belong to the caller."""

    cdef Posterior p
    cdef SumMoves sums
    cdef RidgeMoves ridges
    cdef ScaleMoves scales
    cdef HamiltonianMove trajectory
    cdef Py_ssize_t n_sweeps

    def __init__(self, model, state, bit_generator, n_sweeps, n_leaps):
        self.p = Posterior(model, state, bit_generator)
        self.sums = SumMoves(self.p)
        self.ridges = RidgeMoves(self.p, model)
        self.scales = ScaleMoves(self.p, model.scale_plan, state)
        self.trajectory = HamiltonianMove(self.p, state, n_leaps) if n_leaps else None
        self.n_sweeps = n_sweeps

    def step(self, Py_ssize_t index, bint adapt=False, double lift=0):
        """Take the chain's step of this index, and return the log-likelihood.

        A positive `lift` holds the log scales that far above their values.
        """
        cdef double log_likelihood, learning_rate = LEARNING_RATE if adapt else 0
        self.p.lift = lift
        with nogil:
            if index % REFRESH_PERIOD == 0:
                self.p.refresh_logits()
            for _ in range(self.n_sweeps):
                self.p.refresh_spreads()
                self.sums.sweep(learning_rate)
                self.ridges.slide_families()
                self.ridges.slide_classes()
                if lift == 0:
                    self.scales.sweep(learning_rate)
            if self.trajectory is not None:
                self.trajectory.update(learning_rate)
            log_likelihood = self.p.log_likelihood_at(&self.p.logits[0, 0])
        return log_likelihood
