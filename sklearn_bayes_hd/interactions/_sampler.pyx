"""One step of the chain, made of all the moves."""

from ._posterior cimport Posterior
from ._ridge_moves cimport RidgeMoves
from ._scale_moves cimport ScaleMoves
from ._sum_moves cimport SumMoves

# The moves update the logits in place; this often they are summed afresh.
cdef Py_ssize_t REFRESH_PERIOD = 8
cdef double LEARNING_RATE = 0.05


cdef class Sampler:
    """Advance a state, whose arrays belong to the caller."""

    cdef Posterior p
    cdef SumMoves sums
    cdef RidgeMoves ridges
    cdef ScaleMoves scales

    def __init__(self, model, state, bit_generator):
        self.p = Posterior(model, state, bit_generator)
        self.sums = SumMoves(self.p)
        self.ridges = RidgeMoves(self.p)
        self.scales = ScaleMoves(self.p)

    def step(self, Py_ssize_t index, bint adapt):
        """Take the chain's step of this index, and return the log-likelihood."""
        cdef double learning_rate = LEARNING_RATE if adapt else 0
        with nogil:
            if index % REFRESH_PERIOD == 0:
                self.p.refresh_logits()
            self.p.refresh_spreads()
            self.sums.sweep(learning_rate)
            self.ridges.slide_families()
            self.ridges.slide_classes()
            self.scales.sweep(learning_rate)
        return self.scales.log_likelihood
