"""The model and one chain's state, as the moves see them."""

from libc.math cimport exp

import numpy as np

from ...._numerics._random cimport bitgen_of
from ...._numerics._lanes cimport LANES
from ._logistic cimport log_likelihood

ROW_MULTIPLE = LANES
MOVES = ("prior_draw", "ridge_jump", "partial_ridge", "stretch", "scale")


cdef class Posterior:
    """Views of a model's arrays and of a state's, which the moves change in place."""

    def __init__(self, model, state, bit_generator):
        self.bit_generator = bit_generator
        self.rng = bitgen_of(bit_generator)
        self.cauchy = model.cauchy
        self.n_logits, self.n_rows = model.successes.shape
        self.n_groups = len(model.group_sizes)
        self.order = len(model.prior_log_scales) - 1

        self.copies, self.successes = model.copies, model.successes
        self.group_sizes = model.group_sizes
        self.group_successes = model.group_successes
        self.row_start, self.rows = model.row_start, model.rows
        self.order_start, self.order_groups = model.order_start, model.order_groups
        self.counts = model.counts
        self.prior_log_scales = model.prior_log_scales
        self.log_scale_sd = model.log_scale_sd
        # One or two rows bound a sum on one side only, so they count for less.
        self.root_sizes = model.group_sizes / np.sqrt(model.group_sizes + 4)

        # No state keeps the rows' logits, which would tell who has which patterns.
        self.sums, self.logits = state["sums"], np.zeros(model.successes.shape)
        self.log_scales = state["log_scales"]
        self.label_sds = state["label_sds"]
        self.spreads = np.empty(self.n_groups)
        self.tallies = np.zeros((len(MOVES), 2), np.int64)

    cdef double order_spread(self, Py_ssize_t order) noexcept nogil:
        cdef double log_scale = self.log_scales[order] + (self.lift if order else 0)
        return exp(power(self) * log_scale)

    cdef void refresh_spreads(self) noexcept nogil:
        cdef Py_ssize_t order, i
        cdef double spread
        self.spreads[:] = 0
        for order in range(self.order + 1):
            spread = self.order_spread(order)
            for i in range(self.order_start[order], self.order_start[order + 1]):
                self.spreads[self.order_groups[i]] += self.counts[i] * spread

    cdef void refresh_logits(self) noexcept nogil:
        cdef Py_ssize_t k, group
        self.logits[:, :] = 0
        for group in range(self.n_groups):
            for k in range(self.n_logits):
                add_to_rows(self, group, self.sums[k, group], &self.logits[k, 0])

    cdef double log_likelihood_at(self, const double* logits) noexcept nogil:
        return log_likelihood(
            logits, &self.successes[0, 0], &self.copies[0], self.n_logits, self.n_rows
        )
