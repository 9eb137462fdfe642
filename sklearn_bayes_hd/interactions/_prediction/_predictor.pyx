"""Draws of a new row's class probabilities."""

from cpython.exc cimport PyErr_CheckSignals
from libc.stdint cimport int32_t, int64_t, uint64_t, uintptr_t
from numpy.random cimport bitgen_t

import numpy as np

from ..._mcmc._random cimport KeyedStream, extend_key, open_stream
from ..._numerics._softmax cimport softmax
from .._compression._row_patterns cimport RowPatterns
from .._prior_draws cimport draw_sum
from ._splitting cimport draw_part


cdef class Predictor:
    """Add up the whole groups, the split ones and the unseen patterns of each row.

    `chains` holds each chain's stored draws. Rows come as codes, with the columns in
    the order of the steps. An instance serves one thread.
    """

    cdef RowPatterns row
    cdef bint cauchy
    cdef uint64_t seed
    cdef const int64_t[::1] count_start
    cdef const int32_t[::1] count_orders
    cdef const double[::1] counts

    cdef list chain_sums
    cdef const uintptr_t[::1] chain_addresses
    cdef Py_ssize_t n_logits, n_classes, draws_per_chain
    cdef readonly Py_ssize_t n_draws
    # Cauchy scales or Gaussian variances, by order and draw.
    cdef const double[:, ::1] order_spreads

    cdef double[:, ::1] proba
    cdef double[::1] part_spreads, rest_spreads, scratch

    def __init__(self, index, chains, bint cauchy, uint64_t seed):
        self.row, self.cauchy, self.seed = RowPatterns(index), cauchy, seed
        self.count_start, self.counts = index["count_start"], index["counts"]
        self.count_orders = index["count_orders"]
        self.chain_sums = [np.ascontiguousarray(c["sums"], np.float32) for c in chains]
        addresses = [sums.ctypes.data for sums in self.chain_sums]
        self.chain_addresses = np.array(addresses, np.uintp)
        _, self.n_logits, self.draws_per_chain = self.chain_sums[0].shape
        self.n_classes = max(2, self.n_logits)
        self.n_draws = self.draws_per_chain * len(chains)
        log_scales = np.hstack([chain["log_scales"] for chain in chains])
        self.order_spreads = np.exp(log_scales * (1 if cauchy else 2), order="C")
        self.proba = np.empty((self.n_classes, self.n_draws))
        self.part_spreads, self.rest_spreads, self.scratch = np.empty((3, self.n_draws))

    def simplify(self, codes):
        """Return a copy of the rows in which more are equal, with the same predictions.

        Once a sequence leaves the training patterns, its other symbols do not matter.
        """
        simple = np.array(codes, dtype=np.int32, order="C")
        cdef int32_t[:, ::1] rows = simple
        cdef Py_ssize_t i, step
        if self.row.sequence and self.row.order > 0:
            with nogil:
                for i in range(rows.shape[0]):
                    self.row.find(&rows[i, 0])
                    for step in range(rows.shape[1]):
                        if self.row.counts[0, step + 1]:
                            rows[i, step] = -1
        return simple

    def fill_draws(self, const int32_t[:, ::1] codes, double[:, :, ::1] out):
        """Fill out, of shape (n_rows, n_classes, n_draws)."""
        cdef Py_ssize_t i
        for i in range(codes.shape[0]):
            with nogil:
                self.draw_proba(codes[i])
            out[i, :, :] = self.proba
            PyErr_CheckSignals()

    def fill_means(self, const int32_t[:, ::1] codes, double[:, ::1] out):
        """Fill out, of shape (n_rows, n_classes)."""
        cdef Py_ssize_t i
        proba, means = np.asarray(self.proba), np.asarray(out)
        for i in range(codes.shape[0]):
            with nogil:
                self.draw_proba(codes[i])
            means[i] = proba.sum(axis=1) / self.n_draws
            PyErr_CheckSignals()

    cdef void draw_proba(self, const int32_t[::1] codes) noexcept nogil:
        cdef uint64_t key = self.seed
        cdef Py_ssize_t step, entry
        for step in range(codes.shape[0]):
            key = extend_key(key, codes[step])
        cdef KeyedStream stream
        cdef bitgen_t* rng = open_stream(&stream, key)

        self.row.find(&codes[0] if codes.shape[0] else NULL)
        self.proba[:, :] = 0
        self.add_unseen(rng)
        for entry in range(1, self.row.n_entries):
            self.add_group(entry, rng)
        softmax(&self.proba[0, 0], self.n_classes, self.n_draws, &self.scratch[0])

    cdef double* logits(self, Py_ssize_t k) noexcept nogil:
        """Return a logit's draws. Of two classes, the first has a logit of zero."""
        return &self.proba[k + self.n_classes - self.n_logits, 0]

    cdef void add_unseen(self, bitgen_t* rng) noexcept nogil:
        cdef Py_ssize_t order, k, d
        cdef double* logits
        self.part_spreads[:] = 0
        for order in range(self.row.order + 1):
            self.add_spreads(&self.part_spreads[0], order, self.row.counts[0, order])
        if self.part_spreads[0] == 0:
            return
        for k in range(self.n_logits):
            logits = self.logits(k)
            for d in range(self.n_draws):
                logits[d] += draw_sum(rng, self.part_spreads[d], self.cauchy)

    cdef void add_group(self, Py_ssize_t entry, bitgen_t* rng) noexcept nogil:
        cdef Py_ssize_t chain, k, d, first, n = self.draws_per_chain
        cdef Py_ssize_t group = self.row.groups[entry]
        cdef bint split = self.divide_spreads(entry)
        cdef const float* sums
        cdef double* logits
        for chain in range(self.chain_addresses.shape[0]):
            first = chain * n
            for k in range(self.n_logits):
                sums = <const float*>self.chain_addresses[chain]
                sums += (group * self.n_logits + k) * n
                logits = self.logits(k) + first
                if split:
                    for d in range(n):
                        logits[d] += draw_part(
                            rng,
                            sums[d],
                            self.part_spreads[first + d],
                            self.rest_spreads[first + d],
                            self.cauchy,
                        )
                else:
                    for d in range(n):
                        logits[d] += sums[d]

    cdef bint divide_spreads(self, Py_ssize_t entry) noexcept nogil:
        """Tell whether the row expresses only part of a group; if so, set spreads."""
        cdef Py_ssize_t i, order, group = self.row.groups[entry]
        cdef double others
        cdef const double* expressed = &self.row.counts[entry, 0]
        for i in range(self.count_start[group], self.count_start[group + 1]):
            if expressed[self.count_orders[i]] < self.counts[i]:
                break
        else:
            return False
        self.part_spreads[:] = 0
        self.rest_spreads[:] = 0
        for i in range(self.count_start[group], self.count_start[group + 1]):
            order = self.count_orders[i]
            self.add_spreads(&self.part_spreads[0], order, expressed[order])
            others = self.counts[i] - expressed[order]
            self.add_spreads(&self.rest_spreads[0], order, others)
        return True

    cdef void add_spreads(
        self, double* spreads, Py_ssize_t order, double count
    ) noexcept nogil:
        cdef const double* each = &self.order_spreads[order, 0]
        cdef Py_ssize_t d
        if count > 0:
            for d in range(self.n_draws):
                spreads[d] += count * each[d]
