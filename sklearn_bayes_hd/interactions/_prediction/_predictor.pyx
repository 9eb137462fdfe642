"""Draws of a new row's class probabilities."""

from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport INFINITY, log, sqrt
from libc.stdint cimport int32_t, int64_t, uint64_t, uintptr_t
from numpy.random cimport bitgen_t

import numpy as np
from scipy.special import log_softmax, logsumexp, ndtri

from .._compression import distinct_rows

from ..._numerics._random cimport (
    KeyedStream,
    extend_key,
    open_stream,
    uniform,
    uniform_index,
)
from ..._numerics._softmax cimport softmax
from .._compression._row_patterns cimport RowPatterns
from .._prior_draws cimport draw_sum
from ._splitting cimport draw_part

# Below this, a total could owe something to the floor of the vector exp.
cdef double LEAST_ACCURATE_TOTAL = 1e-280


cdef class Predictor:
    """Add up the whole groups, the split ones and the unseen patterns of each row.

    `chains` holds each chain's stored draws. Rows come as codes, with the columns in
    the order of the steps. `shifts` are added to each class's logit. An instance serves
    one thread.
    """

    cdef RowPatterns row
    cdef bint cauchy
    cdef uint64_t seed
    cdef const int64_t[::1] count_start
    cdef const int32_t[::1] count_orders
    cdef const double[::1] counts, shifts

    cdef list chain_sums
    cdef const uintptr_t[::1] chain_addresses
    cdef Py_ssize_t n_logits, n_classes, draws_per_chain
    cdef Py_ssize_t n_draws
    # Cauchy scales or Gaussian variances, by order and draw.
    cdef const double[:, ::1] order_spreads

    # The row in hand, by class and draw. Of two classes, the first has no sums.
    cdef KeyedStream stream
    cdef bitgen_t* rng
    cdef double[:, ::1] seen_logits, unseen_logits, proba
    cdef double[::1] unseen_spreads, part_spreads, rest_spreads, scratch
    cdef Py_ssize_t[::1] starts

    def __init__(self, index, chains, bint cauchy, uint64_t seed, shifts):
        self.shifts = np.array(shifts, np.float64)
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
        by_class = np.zeros((3, self.n_classes, self.n_draws))
        self.seen_logits, self.unseen_logits, self.proba = by_class
        self.unseen_spreads, self.scratch = np.empty((2, self.n_draws))
        self.part_spreads, self.rest_spreads = np.empty((2, self.n_draws))
        self.starts = np.empty(self.n_logits, np.intp)

    cdef simplify(self, codes):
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

    def proba_draws(self, rows):
        """Return probabilities of shape (n_rows, n_classes, n_draws)."""
        draws = np.empty((len(rows), self.n_classes, self.n_draws))
        cdef const int32_t[:, ::1] codes = self.simplify(rows)
        cdef double[:, :, ::1] out = draws
        cdef Py_ssize_t i
        for i in range(codes.shape[0]):
            with nogil:
                self.draw_logits(codes[i])
                self.fill_proba()
            out[i, :, :] = self.proba
            PyErr_CheckSignals()
        return draws

    def log_totals(self, rows, Py_ssize_t n_repeats):
        """Return the log of each class's probability, summed over the draws.

        Each stored draw is used `n_repeats` times, with new unseen patterns. If that
        is more than once, they are stratified, which removes most of their error.
        """
        distinct, positions = distinct_rows(self.simplify(rows))
        log_totals = np.zeros((len(distinct), self.n_classes))
        cdef const int32_t[:, ::1] codes = distinct
        cdef double[:, ::1] out = log_totals
        cdef const double[:, ::1] strata = self.draw_strata(n_repeats * self.n_draws)
        cdef Py_ssize_t i, k
        cdef double least
        for i in range(codes.shape[0]):
            with nogil:
                self.draw_logits(codes[i])
                if n_repeats == 1:
                    self.add_proba(&out[i, 0])
                else:
                    self.add_stratified_proba(strata, &out[i, 0])
                least = INFINITY
                for k in range(self.n_classes):
                    out[i, k], least = log(out[i, k]), min(least, out[i, k])
            if least < LEAST_ACCURATE_TOTAL:
                logits = np.add(self.seen_logits, self.unseen_logits)
                log_totals[i] = logsumexp(log_softmax(logits, axis=0), axis=1)
            PyErr_CheckSignals()
        return log_totals[positions]

    cdef draw_strata(self, Py_ssize_t n):
        """Draw for each logit from n equal parts of the standard prior, shuffled."""
        cdef double[:, ::1] shares = np.zeros((self.n_logits, n))
        cdef bitgen_t* rng = open_stream(&self.stream, self.seed)
        cdef Py_ssize_t k, i, j
        for k in range(self.n_logits):
            for i in range(n):
                j = uniform_index(rng, i + 1)
                shares[k, i] = shares[k, j]
                shares[k, j] = min(max((i + uniform(rng)) / n, 1e-15), 1 - 1e-15)
        if self.cauchy:
            return np.tan(np.pi * np.subtract(shares, 0.5))
        return ndtri(shares)

    cdef void add_stratified_proba(
        self, const double[:, ::1] strata, double* totals
    ) noexcept nogil:
        """Go once round the strata, from a random start for each logit."""
        cdef Py_ssize_t k, d, repeat, n = self.n_draws, n_strata = strata.shape[1]
        cdef Py_ssize_t i, first = self.n_classes - self.n_logits
        cdef double* scales = &self.unseen_spreads[0]
        if not self.cauchy:
            for d in range(n):
                scales[d] = sqrt(scales[d])
        for k in range(self.n_logits):
            self.starts[k] = uniform_index(self.rng, n_strata)
        for repeat in range(n_strata // n):
            for k in range(self.n_logits):
                for d in range(n):
                    i = self.starts[k] + repeat * n + d
                    i -= n_strata * (i >= n_strata)
                    self.unseen_logits[first + k, d] = scales[d] * strata[k, i]
            self.add_proba(totals)

    cdef void draw_logits(self, const int32_t[::1] codes) noexcept nogil:
        cdef uint64_t key = self.seed
        cdef Py_ssize_t step, entry, k, d, order
        for step in range(codes.shape[0]):
            key = extend_key(key, codes[step])
        self.rng = open_stream(&self.stream, key)

        self.row.find(&codes[0] if codes.shape[0] else NULL)
        self.unseen_spreads[:] = 0
        for order in range(self.row.order + 1):
            self.add_spreads(&self.unseen_spreads[0], order, self.row.counts[0, order])
        self.draw_unseen()
        for k in range(self.n_classes):
            for d in range(self.n_draws):
                self.seen_logits[k, d] = self.shifts[k]
        for entry in range(1, self.row.n_entries):
            self.add_group(entry)

    cdef void draw_unseen(self) noexcept nogil:
        cdef Py_ssize_t k, d
        cdef const double* spreads = &self.unseen_spreads[0]
        cdef double* logits
        for k in range(self.n_classes - self.n_logits, self.n_classes):
            logits = &self.unseen_logits[k, 0]
            for d in range(self.n_draws):
                logits[d] = (
                    draw_sum(self.rng, spreads[d], self.cauchy) if spreads[d] else 0
                )

    cdef void fill_proba(self) noexcept nogil:
        cdef const double* seen = &self.seen_logits[0, 0]
        cdef const double* unseen = &self.unseen_logits[0, 0]
        cdef double* proba = &self.proba[0, 0]
        cdef Py_ssize_t i
        for i in range(self.n_classes * self.n_draws):
            proba[i] = seen[i] + unseen[i]
        softmax(proba, self.n_classes, self.n_draws, &self.scratch[0])

    cdef void add_proba(self, double* totals) noexcept nogil:
        cdef Py_ssize_t k, d
        cdef double total
        self.fill_proba()
        for k in range(self.n_classes):
            total = 0
            for d in range(self.n_draws):
                total += self.proba[k, d]
            totals[k] += total

    cdef void add_group(self, Py_ssize_t entry) noexcept nogil:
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
                logits = &self.seen_logits[k + self.n_classes - self.n_logits, first]
                if split:
                    for d in range(n):
                        logits[d] += draw_part(
                            self.rng,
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
