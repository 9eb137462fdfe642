"""Single moves of the samplers, which a whole step would hide among the others."""

from libc.stdint cimport int32_t
from numpy.random cimport bitgen_t

from sklearn_bayes_hd._numerics._random cimport bitgen_of
from sklearn_bayes_hd._outcomes._likelihood cimport Likelihood
from sklearn_bayes_hd.voting_gibbs._columns cimport INTERCEPT, Columns
from sklearn_bayes_hd.voting_gibbs._jump._block cimport MAX_FIXED, Block
from sklearn_bayes_hd.voting_gibbs._jump._line cimport Line
from sklearn_bayes_hd.voting_gibbs._jump._predictor cimport Predictor, Prior

import numpy as np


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
