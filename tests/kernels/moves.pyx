"""Single moves of the samplers, which a whole step would hide among the others."""

from libc.stdint cimport int32_t
from numpy.random cimport bitgen_t

from sklearn_bayes_hd._numerics._random cimport bitgen_of
from sklearn_bayes_hd._outcomes._likelihood cimport Likelihood
from sklearn_bayes_hd.interactions._sampler._moves._collapsed_moves cimport (
    CollapsedMoves,
)
from sklearn_bayes_hd.interactions._sampler._moves._posterior cimport Posterior
from sklearn_bayes_hd.voting_gibbs._columns cimport INTERCEPT, Columns
from sklearn_bayes_hd.voting_gibbs._jump._block cimport MAX_FIXED, Block
from sklearn_bayes_hd.voting_gibbs._jump._line cimport Line
from sklearn_bayes_hd.voting_gibbs._jump._predictor cimport Predictor, Prior

import numpy as np


cdef class CollapsedSampler:
    """The interaction model's collapsed moves, with no sweep between them."""

    cdef Posterior p
    cdef CollapsedMoves moves

    def __init__(self, model, state, bit_generator):
        self.p = Posterior(model, state, bit_generator)
        self.moves = CollapsedMoves(self.p, model, state)

    def refresh(self):
        self.p.refresh_logits()
        self.p.refresh_spreads()

    def update(self, Py_ssize_t n_moves):
        for _ in range(n_moves):
            self.moves.update(0)

    def log_ratio_of_trade(self, double added_spread):
        """Propose to hand a spread from order 2 to order 1, and adopt nothing."""
        self.moves.sums.choose_groups(1, 2)
        return self.moves.sums.propose(added_spread)


def resample_in_turn(design, Likelihood likelihood, bit_generator):
    """Redraw the intercept and then each column's coefficient, as a round does.

    Yield after each the predictors, what the block holds their log-likelihood to be,
    and how much the line held the move to change it.
    """
    cdef bitgen_t* rng = bitgen_of(bit_generator)
    cdef Block block = Block(Columns(design), likelihood)
    cdef Line line = Line(block)
    cdef float[::1] curvature = np.full(likelihood.n_padded, 0.2, np.float32)
    cdef Prior prior
    cdef Predictor predictor
    cdef int32_t j
    prior.intercept_precision, predictor.curvature = 1, &curvature[0]
    likelihood.open(1)
    block.clear(&prior, &predictor)
    block.ridge = block.selected_precision = 1
    for j in range(INTERCEPT, len(design.starts)):
        slot = 0 if j == INTERCEPT else MAX_FIXED + j
        block.place(slot, j, 0)
        block.find_entry(slot, &line.direction)
        line.anchor()
        block.admit(&line.direction)
        before = line._log_likelihood(0)
        line.resample(rng)
        predictors = np.array(likelihood.predictors[: likelihood.n_rows])
        yield predictors, block.log_likelihood, line.known_value - before
