"""Reversible jumps that add, delete and swap the features of one logit.

A round frees a random block of the members, redraws their weights, and then jumps.
The rest are frozen, so a jump costs the same however large the subset is.
"""

cimport cython
from libc.math cimport INFINITY, log
from libc.stdint cimport int32_t
from numpy.random cimport bitgen_t

from ..._mcmc._random cimport accept, exponential, uniform, uniform_index
from ._block cimport MAX_FIXED, MAX_FREE, N_SLOTS, Block
from .._columns cimport Columns
from ._line cimport Line
from ._logit cimport Logit, Prior

BLOCK_SIZE = MAX_FREE

cdef int32_t EMPTY = -1
cdef Py_ssize_t JUMPS_PER_ROUND = 20
# The number of sizes that a round can reach, once some members are frozen.
cdef Py_ssize_t WINDOW = MAX_FREE - 2
# The other proposals are uniform, and find what warm-up has missed.
cdef double INFORMED_SHARE = 0.8
cdef double MAX_TAIL_ROUNDS = 32
# The most rounds in a sweep, times the rows: an interrupt waits for a step to end.
cdef double MAX_ROW_ROUNDS = 2**18


@cython.final
cdef class Jumps:
    """Informed proposals follow `cumulative_rates`, which runs from 0 to 1.

    The size of the subset is a random walk with a heavy tail. To bring it back sooner,
    sizes above `usual_size` get more rounds and flatter proposals.
    """

    def __init__(self, Columns columns, cumulative_rates, Py_ssize_t n_logits):
        self.most_rounds = max(1, MAX_ROW_ROUNDS / columns.n_rows / n_logits)
        self.block = Block(columns)
        self.entering, self.leaving = Line(self.block), Line(self.block)
        self.cumulative_rates = cumulative_rates

    cdef void run(self, bitgen_t* rng, const Prior* prior, Logit* logit) noexcept nogil:
        """Run rounds until a coin with a chance of one in `_effort` says stop.

        The rounds sample the posterior times the effort of the subset's size. Stopping
        divides that out again, so the states at which they stop follow the posterior.
        """
        self.rng, self.prior, self.logit = rng, prior, logit
        self._run_round()
        while uniform(rng) * self._effort(logit.size - prior.n_fixed) >= 1:
            self._run_round()

    cdef double _effort(self, Py_ssize_t size) noexcept nogil:
        """Return the mean number of rounds: enough to free each member about once."""
        cdef double rounds = max((size + 1) / self.usual_size, 1.0)
        rounds = min(rounds, MAX_TAIL_ROUNDS)
        rounds += (size + self.prior.n_fixed - 1.0) / MAX_FREE
        return min(rounds, self.most_rounds)

    cdef void _run_round(self) noexcept nogil:
        cdef const Prior* prior = self.prior
        cdef Logit* logit = self.logit
        cdef Py_ssize_t i, start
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
        # The size keeps its direction until a jump fails, which beats a random walk.
        cdef bint is_death = uniform(self.rng) < 0.5
        for _ in range(min(JUMPS_PER_ROUND, 2 * prior.n_candidates)):
            is_death = not self._jump(is_death)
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
        self._approach(slot, features[position], weights[position])
        self.block.admit(&self.entering.direction)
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

    cdef bint _jump(self, bint is_death) noexcept nogil:
        """Try a birth or a death, and then a swap of the feature that is left.

        All are weighed against the same state, which lacks that feature. So a swap
        costs no more than a birth, and a death nothing. Tell whether one is left.
        """
        cdef Py_ssize_t n_kept = self.n_free - is_death
        cdef Py_ssize_t size = self.n_frozen + n_kept
        cdef Member member = Member(EMPTY, 0, 0)
        cdef bint is_changed = not is_death
        if not 0 <= n_kept < self.most_free:
            return is_death
        if is_death:
            member = self._take_out(n_kept)
        self.entering.knows_origin = False
        if not is_death:
            self._propose(&member, size)
        elif n_kept >= self.fewest_free and accept(self.rng, -member.log_odds):
            member.feature = EMPTY
        # A swap follows whatever led to a member, or the chain would be biased.
        if member.feature != EMPTY:
            is_changed |= self._propose(&member, size)

        self.n_free = n_kept
        if member.feature == EMPTY:
            return False
        if is_changed:
            self._approach(self.slots[n_kept], member.feature, 0)
            self.entering.move_to(member.weight)
            self.block.admit(&self.entering.direction)
        else:
            self.leaving.move_to(0)
            self.block.admit(&self.leaving.direction)
        self.logit.is_member[member.feature] = True
        self.n_free += 1
        return True

    cdef Member _take_out(self, Py_ssize_t n_kept) noexcept nogil:
        """Take out a random free member, whose slot becomes the first spare one."""
        cdef Py_ssize_t pick = uniform_index(self.rng, n_kept + 1)
        cdef Py_ssize_t slot = self.slots[pick]
        cdef Member member = Member(self.block.features[slot], self.block.weights[slot], 0)
        self.slots[pick], self.slots[n_kept] = self.slots[n_kept], slot
        self.block.find_exit(slot, &self.leaving.direction)
        self.leaving.anchor()
        self.leaving.knows_origin = False
        self.leaving.fit_proposal()
        member.log_odds = self.leaving.log_importance(0, -INFINITY) + self._log_odds(
            member.feature, self.n_frozen + n_kept
        )
        self.leaving.move_to(-member.weight)
        self.block.expel(&self.leaving.direction)
        self.logit.is_member[member.feature] = False
        return member

    cdef bint _propose(self, Member* member, Py_ssize_t size) noexcept nogil:
        """Propose a feature and its weight in `member`'s place; tell if accepted."""
        cdef int32_t feature = self._draw_candidate(size)
        if self.logit.is_member[feature]:
            return False
        self._approach(self.slots[self.n_free], feature, 0)
        self.entering.fit_proposal()
        cdef double weight = self.entering.propose(self.rng)
        cdef double log_odds = self._log_odds(feature, size)
        cdef double to_beat = member.log_odds - exponential(self.rng)
        log_odds += self.entering.log_importance(weight, to_beat - log_odds)
        if not log_odds > to_beat:
            return False
        member[0] = Member(feature, weight, log_odds)
        return True

    cdef void _approach(
        self, Py_ssize_t slot, int32_t feature, double weight
    ) noexcept nogil:
        """Place a feature outside the basis, and lay the `entering` line for it."""
        self.block.place(slot, feature, weight)
        self.block.find_entry(slot, &self.entering.direction)
        self.entering.anchor()

    cdef double _informed_share(self, Py_ssize_t size) noexcept nogil:
        return INFORMED_SHARE * min(self.usual_size / (size + 1), 1.0)

    cdef int32_t _draw_candidate(self, Py_ssize_t size) noexcept nogil:
        if uniform(self.rng) >= self._informed_share(size):
            return uniform_index(self.rng, self.prior.n_candidates)
        cdef double height = uniform(self.rng)
        cdef Py_ssize_t half, low = 0, count = self.prior.n_candidates
        while count > 1:
            half = count // 2
            low = low + half if self.cumulative_rates[low + half] <= height else low
            count -= half
        return low

    cdef double _log_odds(self, int32_t feature, Py_ssize_t size) noexcept nogil:
        """Return the prior odds of an entry, times those of proposing its reverse."""
        cdef double share = self._informed_share(size)
        cdef double rate = (1 - share) / self.prior.n_candidates + share * (
            self.cumulative_rates[feature + 1] - self.cumulative_rates[feature]
        )
        cdef double tilt = self._effort(size + 1) / self._effort(size)
        return (
            self.prior.size_log_odds[size] + self.prior.feature_log_odds[feature]
            + log(tilt / (rate * (size + 1)))
        )
