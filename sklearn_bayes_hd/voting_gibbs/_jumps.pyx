"""Reversible jumps that add, delete and swap the features of one logit.

A round frees a random block of the members, redraws their weights, and then jumps.
The rest are frozen, so a jump costs the same however large the subset is.
"""

cimport cython
from libc.math cimport log
from libc.stdint cimport int32_t
from numpy.random cimport bitgen_t

from .._mcmc._random cimport accept, uniform, uniform_index
from ._block cimport MAX_FIXED, MAX_FREE, N_SLOTS, Block
from ._columns cimport Columns
from ._line cimport Line
from ._logit cimport Logit, Prior

BLOCK_SIZE = MAX_FREE

cdef Py_ssize_t JUMPS_PER_ROUND = 32
cdef Py_ssize_t WINDOW = MAX_FREE // 2


@cython.final
cdef class Jumps:
    """Candidates are proposed by `cumulative_rates`, which runs from 0 to 1."""

    def __init__(self, Columns columns, cumulative_rates):
        self.block = Block(columns)
        self.entering, self.leaving = Line(self.block), Line(self.block)
        self.cumulative_rates = cumulative_rates

    cdef void run_round(
        self, bitgen_t* rng, const Prior* prior, Logit* logit
    ) noexcept nogil:
        cdef Py_ssize_t i, kind, start
        self.rng, self.prior, self.logit = rng, prior, logit
        self.block.clear(prior, logit)
        self.n_fixed = min(prior.n_fixed, <Py_ssize_t>MAX_FIXED)
        self._take(0, 0, 1)
        for i in range(1, self.n_fixed):
            self._take(i, i, prior.n_fixed)
        self._freeze()
        for i in range(N_SLOTS - MAX_FIXED):
            self.slots[i] = MAX_FIXED + i
        start = prior.n_fixed
        for i in range(self.n_free):
            self._take(self.slots[i], start + i, logit.size)
        for _ in range(min(JUMPS_PER_ROUND, 2 * prior.n_candidates)):
            kind = uniform_index(rng, 3)
            self._jump(removes=kind != 0, adds=kind != 1)
        self._write_back()

    cdef void _freeze(self) noexcept nogil:
        """Choose how many members to freeze, and the sizes that the round may reach.

        Sizes are cut into windows at a random phase. Every size in a window freezes
        the same number, so any state that the round reaches could have begun it. The
        odds of freezing these very members then turn the chance of picking a free one
        into that of picking any one.
        """
        cdef Py_ssize_t size = self.logit.size - self.prior.n_fixed
        cdef Py_ssize_t top = MAX_FREE - uniform_index(self.rng, WINDOW)
        if size <= top:
            self.n_frozen, self.fewest_free, self.most_free = 0, 0, top
        else:
            top += (size - top + WINDOW - 1) // WINDOW * WINDOW
            self.n_frozen = top - MAX_FREE
            self.fewest_free, self.most_free = MAX_FREE - WINDOW + 1, MAX_FREE
        self.n_free = size - self.n_frozen

    cdef void _take(
        self, Py_ssize_t slot, Py_ssize_t position, Py_ssize_t pool_end
    ) noexcept nogil:
        """Draw a member from those at `position` or later, and redraw its weight."""
        cdef Py_ssize_t pick = position + uniform_index(self.rng, pool_end - position)
        cdef int32_t* features = self.logit.features
        cdef double* weights = self.logit.weights
        features[position], features[pick] = features[pick], features[position]
        weights[position], weights[pick] = weights[pick], weights[position]
        self.block.place(slot, features[position], weights[position])
        self.block.find_entry(slot, &self.entering.direction)
        self.block.admit(&self.entering.direction)
        self.entering.anchor()
        self.entering.resample(self.rng)

    cdef void _write_back(self) noexcept nogil:
        """Close the gap that the free members left, and append them."""
        cdef Logit* logit = self.logit
        cdef Py_ssize_t i, start = self.prior.n_fixed
        cdef Py_ssize_t gap = logit.size - start - self.n_frozen
        for i in range(self.n_fixed):
            logit.weights[i] = self.block.weights[i]
        for i in range(min(gap, self.n_frozen)):
            logit.features[start + i] = logit.features[logit.size - 1 - i]
            logit.weights[start + i] = logit.weights[logit.size - 1 - i]
        start += self.n_frozen
        for i in range(self.n_free):
            logit.features[start + i] = self.block.features[self.slots[i]]
            logit.weights[start + i] = self.block.weights[self.slots[i]]
        logit.size = start + self.n_free

    cdef void _jump(self, bint removes, bint adds) noexcept nogil:
        cdef Py_ssize_t n_kept = self.n_free - removes, pick, spare
        cdef int32_t old = 0, new = 0
        cdef double position = 0, log_ratio = 0
        cdef Py_ssize_t* slots = self.slots
        if n_kept < 0 or not self.fewest_free <= n_kept + adds <= self.most_free:
            return
        if adds:
            new = self._draw_candidate()
            if self.logit.is_member[new]:
                return

        if removes:
            pick = uniform_index(self.rng, self.n_free)
            slots[pick], slots[n_kept] = slots[n_kept], slots[pick]
            old = self.block.features[slots[n_kept]]
            self.block.find_exit(slots[n_kept], &self.leaving.direction)
            self.leaving.anchor()
            self.leaving.fit_proposal()
            log_ratio -= self.leaving.log_importance(0) + self._log_odds(old, n_kept)
            if not (adds or accept(self.rng, log_ratio)):
                return
            self.leaving.move_to(self.leaving.absent_at())
            self.block.expel(&self.leaving.direction)

        if adds:
            spare = slots[self.n_free]
            self.block.place(spare, new, 0)
            self.block.find_entry(spare, &self.entering.direction)
            self.entering.anchor()
            self.entering.fit_proposal()
            position = self.entering.propose(self.rng)
            log_ratio += self.entering.log_importance(position)
            if not accept(self.rng, log_ratio + self._log_odds(new, n_kept)):
                if removes:
                    self.block.admit(&self.leaving.direction)
                    self.leaving.move_to(0)
                return
            self.entering.move_to(position)
            self.block.admit(&self.entering.direction)
            slots[self.n_free], slots[n_kept] = slots[n_kept], spare
            self.logit.is_member[new] = True

        if removes:
            self.logit.is_member[old] = False
        self.n_free = n_kept + adds

    cdef int32_t _draw_candidate(self) noexcept nogil:
        cdef double height = uniform(self.rng)
        cdef Py_ssize_t half, low = 0, count = self.prior.n_candidates
        while count > 1:
            half = count // 2
            low = low + half if self.cumulative_rates[low + half] <= height else low
            count -= half
        return low

    cdef double _log_odds(self, int32_t feature, Py_ssize_t n_others) noexcept nogil:
        """Return the prior odds of an entry, times those of proposing its reverse."""
        cdef Py_ssize_t size = self.n_frozen + n_others
        cdef double rate = (
            self.cumulative_rates[feature + 1] - self.cumulative_rates[feature]
        )
        return (
            self.prior.size_log_odds[size] + self.prior.feature_log_odds[feature]
            - log(rate * (size + 1))
        )
