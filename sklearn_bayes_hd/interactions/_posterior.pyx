"""The model and one chain's state, as the moves see them."""

from libc.math cimport exp

import numpy as np

from .._mcmc._random cimport bitgen_of
from ._logistic cimport LANES, log_likelihood

ROW_MULTIPLE = LANES


cdef class Posterior:
    """Views of a model's arrays and of a state's, which the moves change in place."""

    def __init__(self, model, state, bit_generator):
        self.bit_generator = bit_generator
        self.rng = bitgen_of(bit_generator)
        self.cauchy = model.cauchy
        self.n_logits, self.n_rows = model.hits.shape
        self.n_groups = len(model.group_sizes)
        self.order = len(model.prior_log_scales) - 1

        self.weights, self.hits = model.weights, model.hits
        self.group_sizes, self.group_hits = model.group_sizes, model.group_hits
        self.row_start, self.rows = model.row_start, model.rows
        self.family_start = model.family_start
        self.family_members = model.family_members
        self.order_start, self.order_groups = model.order_start, model.order_groups
        self.counts = model.counts
        self.prior_log_scales = model.prior_log_scales
        self.log_scale_sd = model.log_scale_sd

        self.sums, self.logits = state["sums"], state["logits"]
        self.log_scales = state["log_scales"]
        self.slice_widths = state["slice_widths"]
        self.row_information = state["row_information"]
        self.spreads = np.empty(self.n_groups)

    cdef void refresh_spreads(self) noexcept nogil:
        cdef Py_ssize_t o, i
        cdef double spread
        self.spreads[:] = 0
        for o in range(self.order + 1):
            spread = exp((1 if self.cauchy else 2) * self.log_scales[o])
            for i in range(self.order_start[o], self.order_start[o + 1]):
                self.spreads[self.order_groups[i]] += self.counts[i] * spread

    cdef void refresh_logits(self) noexcept nogil:
        cdef Py_ssize_t k, group
        self.logits[:, :] = 0
        for k in range(self.n_logits):
            for group in range(self.n_groups):
                add_to_rows(self, group, self.sums[k, group], &self.logits[k, 0])

    cdef double log_likelihood_at(self, const double* logits) noexcept nogil:
        return log_likelihood(
            logits, &self.hits[0, 0], &self.weights[0], self.n_logits, self.n_rows
        )
