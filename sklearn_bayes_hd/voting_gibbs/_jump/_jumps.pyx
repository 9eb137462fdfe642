"""Reversible jumps (Green, 1995): births, deaths and swaps of one predictor's features.

A round frees a random block of the terms, redraws their coefficients, and then jumps.
The rest are frozen, so a jump costs the same however large the subset is. The manual's
developer page derives each ratio.
"""

cimport cython
from libc.math cimport INFINITY, log
from libc.stdint cimport int32_t, int64_t
from numpy.random cimport bitgen_t

from ..._numerics._random cimport accept, exponential, uniform, uniform_index
from ._block cimport MAX_FIXED, MAX_FREE, N_SLOTS, Block
from ._line cimport Line
from ._predictor cimport (
    Predictor,
    Prior,
    is_counted,
    log_tightening,
    selected_precision,
    subset_log_odds,
)
from ._tries cimport NOBODY, Tries

BLOCK_SIZE = MAX_FREE
MOVES = ("birth", "death", "swap", "pair", "total", "rescale", "signal_scale")
JUMPS_PER_ROUND = 24
# Many rows leave little doubt about the subset, so nearly all jumps would fail.
JUMPS_ON_TALL_DATA = 4
TOTALS_PER_ROUND = 1

# The number of sizes that a round can reach, once some terms are frozen.
cdef Py_ssize_t WINDOW = MAX_FREE - 2
cdef double MAX_TAIL_ROUNDS = 32
# The most rounds in a sweep, times the rows: an interrupt waits for a step to end.
cdef double MAX_ROW_ROUNDS = 2**18
# The chance that a part sits out a total's move: it may be a term already, or useless.
cdef double IDLE_CHANCE = 0.1


cdef Py_ssize_t draw_row(bitgen_t* rng, const double[::1] rates) noexcept nogil:
    cdef double height = uniform(rng) - rates[0]
    cdef Py_ssize_t i = 0
    while height >= 0 and i + 1 < rates.shape[0]:
        i += 1
        height -= rates[i]
    return i


@cython.final
cdef class Jumps:
    """The size of the subset is a random walk, which can have a heavy tail.

    To bring it back sooner, sizes above `usual_size` get more rounds.
    """

    def __init__(self, Block block, model, tuning, int64_t[:, ::1] counts):
        n_rows = block.columns.n_rows
        self.most_rounds = max(1, MAX_ROW_ROUNDS / n_rows / model.n_predictors)
        n_jumps = JUMPS_ON_TALL_DATA if model.is_tall else JUMPS_PER_ROUND
        self.n_jumps = min(n_jumps, 2 * model.n_candidates)
        self.block = block
        self.newcomer, self.incumbent = Line(self.block), Line(self.block)
        self.tries = Tries(self.block, tuning)
        self.pairs, self.pair_rates = model.pairs
        proposals = model.block_proposals
        self.block_features, self.block_sizes, self.block_rates = proposals[:3]
        self.n_total_jumps = TOTALS_PER_ROUND if self.block_features.shape[0] else 0
        self.counts = &counts[0, 0]

    cdef void run(
        self, bitgen_t* rng, const Prior* prior, Predictor* predictor
    ) noexcept nogil:
        """Run rounds until a coin with a chance of one in `_effort` says stop.

        The rounds sample the posterior times the effort of the subset's size. Stopping
        divides that out again, so the states at which they stop follow the posterior.
        """
        cdef Py_ssize_t i
        self.rng, self.prior, self.predictor = rng, prior, predictor
        self.block.ridge = selected_precision(prior, <Py_ssize_t>self.usual_size)
        self.frozen_squares = 0
        for i in range(prior.n_fixed, predictor.size):
            self.frozen_squares += predictor.coefficients[i] ** 2
        self._run_round()
        while uniform(rng) * self._effort(predictor.size - prior.n_fixed) >= 1:
            self._run_round()
        self._redraw_other_fixed()

    cdef void _redraw_other_fixed(self) noexcept nogil:
        """Redraw the forced terms that the last round had no room for, by blocks."""
        cdef Py_ssize_t i, start, n_slots, n_fixed = self.prior.n_fixed
        for i in range(1, <Py_ssize_t>self.most_rounds):
            start = i * (MAX_FIXED - 1)
            n_slots = min(n_fixed - start, <Py_ssize_t>MAX_FIXED)
            if n_slots <= 1:
                break
            self._free_fixed(start, n_slots)
            self._write_back_fixed(start, n_slots)

    cdef double _effort(self, Py_ssize_t size) noexcept nogil:
        """Return the mean number of rounds: enough to free each term about once."""
        cdef double rounds = max((size + 1) / self.usual_size, 1.0)
        rounds = min(rounds, MAX_TAIL_ROUNDS)
        rounds += size / <double>MAX_FREE
        return min(rounds, self.most_rounds)

    cdef void _run_round(self) noexcept nogil:
        cdef const Prior* prior = self.prior
        cdef Py_ssize_t i, size = self.predictor.size
        cdef Py_ssize_t n_slots = min(prior.n_fixed, <Py_ssize_t>MAX_FIXED)
        self.block.selected_precision = selected_precision(prior, size - prior.n_fixed)
        self._free_fixed(0, n_slots)
        self._freeze()
        for i in range(N_SLOTS - MAX_FIXED):
            self.slots[i] = MAX_FIXED + i
        for i in range(self.n_free):
            self._free(self.slots[i], prior.n_fixed + i, size)
            self.frozen_squares -= self.predictor.coefficients[prior.n_fixed + i] ** 2
        if self.pairs.shape[0]:
            self._jump_pair()
        for _ in range(self.n_total_jumps):
            self._jump_total()
        # A lifted chain: the size keeps its direction until a jump fails.
        cdef bint is_death = uniform(self.rng) < 0.5
        for _ in range(self.n_jumps):
            is_death = not self._jump(is_death)
        self._write_back_fixed(0, n_slots)
        self._write_back()

    cdef void _free_fixed(self, Py_ssize_t start, Py_ssize_t n_slots) noexcept nogil:
        """Begin a block with the intercept, and forced terms from beyond `start`."""
        cdef Py_ssize_t slot
        self.block.clear(self.prior, self.predictor)
        self._free(0, 0, 1)
        for slot in range(1, n_slots):
            self._free(slot, start + slot, self.prior.n_fixed)

    cdef void _write_back_fixed(
        self, Py_ssize_t start, Py_ssize_t n_slots
    ) noexcept nogil:
        cdef Py_ssize_t slot
        self.predictor.coefficients[0] = self.block.coefficients[0]
        for slot in range(1, n_slots):
            self.predictor.coefficients[start + slot] = self.block.coefficients[slot]

    cdef void _freeze(self) noexcept nogil:
        """Choose how many terms to freeze, and the sizes that the round may reach.

        Sizes are cut into windows at a random phase. Every size in a window freezes
        the same number, so any state that the round reaches could have begun it.
        """
        cdef Py_ssize_t size = self.predictor.size - self.prior.n_fixed
        cdef Py_ssize_t top = MAX_FREE - uniform_index(self.rng, WINDOW)
        if size <= top:
            self.n_frozen, self.fewest_free, self.most_free = 0, 0, top
        else:
            top += (size - top + WINDOW - 1) // WINDOW * WINDOW
            self.n_frozen = top - MAX_FREE
            self.fewest_free, self.most_free = MAX_FREE - WINDOW + 1, MAX_FREE
        self.n_free = size - self.n_frozen

    cdef void _free(
        self, Py_ssize_t slot, Py_ssize_t position, Py_ssize_t stop
    ) noexcept nogil:
        """Draw a term from `position` up to `stop`, and redraw its coefficient."""
        cdef Py_ssize_t pick = position + uniform_index(self.rng, stop - position)
        cdef int32_t* features = self.predictor.features
        cdef double* values = self.predictor.coefficients
        features[position], features[pick] = features[pick], features[position]
        values[position], values[pick] = values[pick], values[position]
        self._lay_line(self.newcomer, slot, features[position], values[position])
        self.block.admit(&self.newcomer.direction)
        self.newcomer.resample(self.rng)

    cdef void _write_back(self) noexcept nogil:
        """Close the gap that the free terms left, and append them."""
        cdef Predictor* predictor = self.predictor
        cdef Py_ssize_t i, last, start = self.prior.n_fixed
        cdef Py_ssize_t gap = predictor.size - start - self.n_frozen
        for i in range(min(gap, self.n_frozen)):
            last = predictor.size - 1 - i
            predictor.features[start + i] = predictor.features[last]
            predictor.coefficients[start + i] = predictor.coefficients[last]
        start += self.n_frozen
        for i in range(self.n_free):
            predictor.features[start + i] = self.block.features[self.slots[i]]
            predictor.coefficients[start + i] = self.block.coefficients[self.slots[i]]
        predictor.size = start + self.n_free
        self.frozen_squares += self._free_squares()

    cdef double _free_squares(self) noexcept nogil:
        cdef Py_ssize_t i
        cdef double total = 0
        for i in range(self.n_free):
            total += self.block.coefficients[self.slots[i]] ** 2
        return total

    cdef double _free_attention(self) noexcept nogil:
        cdef Py_ssize_t i
        cdef double total = 0
        for i in range(self.n_free):
            total += self.attentions[self.slots[i]]
        return total

    cdef Py_ssize_t _pick(self) noexcept nogil:
        """Draw a free term in proportion to its attention."""
        cdef double height = uniform(self.rng) * self._free_attention()
        cdef Py_ssize_t i, pick = 0
        for i in range(self.n_free - 1):
            height -= self.attentions[self.slots[i]]
            pick += height >= 0
        return pick

    cdef bint _jump(self, bint is_death) noexcept nogil:
        """Try a birth or a death, and then a swap of the feature that is left.

        All are weighed against the same state, which lacks that feature, and with the
        same tries. Tell whether a feature is left.
        """
        cdef Py_ssize_t n_kept = self.n_free - is_death
        cdef Term term = Term(NOBODY, 0, 0)
        if not 0 <= n_kept < self.most_free:
            return is_death
        if is_death:
            term = self._take_out(self._pick())
        else:
            self._prepare_birth()
        self.tries.fill(self.rng, term.feature, self._free_attention())
        # birth ratio = weight * size odds * mean score, where
        # weight = importance weight * prior odds * reversal / score
        cdef double mean_score = self.tries.total_without(NOBODY) / self.tries.size
        cdef double log_odds = self._log_size_odds() + log(mean_score)
        if not is_death:
            if not self._propose(self.incumbent, &term, BIRTH, log_odds):
                return False
        else:
            term.log_weight += self.tries.log_correction(0)
            if n_kept >= self.fewest_free and count(
                self.counts, DEATH, accept(self.rng, -term.log_weight - log_odds)
            ):
                return False
        # A swap follows whatever led to a term, or the chain would be biased.
        if self._propose(self.newcomer, &term, SWAP, 0):
            self._enter(self.newcomer, term.feature, term.coefficient)
        else:
            self._enter(self.incumbent, term.feature, term.coefficient)
        return True

    cdef bint _propose(
        self, Line line, Term* term, Move move, double log_size_odds
    ) noexcept nogil:
        """Propose one of the tries in `term`'s place, and tell if it is accepted."""
        cdef Py_ssize_t entry = self.tries.choose(self.rng, term.feature)
        if entry == NOBODY:
            return count(self.counts, move, False)
        cdef int32_t feature = self.tries.features[entry]
        cdef double coefficient = self._draw_coefficient(line, move == SWAP, feature)
        cdef double to_beat = -log_size_odds - exponential(self.rng)
        if move == SWAP:
            # swap ratio = new weight * sum of scores without the old feature
            #     / (old weight * sum of scores without the new feature)
            to_beat += term.log_weight + log(
                self.tries.total_without(feature)
                / self.tries.total_without(term.feature)
            )
        cdef double log_weight = self.tries.log_correction(entry)
        log_weight += line.log_importance(coefficient, to_beat - log_weight)
        if not count(self.counts, move, log_weight > to_beat):
            return False
        term[0] = Term(feature, coefficient, log_weight)
        return True

    cdef void _jump_pair(self) noexcept nogil:
        """Draw a pair from the table. Add it if both are out, or delete both."""
        cdef Py_ssize_t row = draw_row(self.rng, self.pair_rates)
        self._toggle(PAIR, &self.pairs[row, 0], 2, NULL, 0)

    cdef void _jump_total(self) noexcept nogil:
        """Draw a total from the table. Trade its whole for its parts, or back."""
        cdef Py_ssize_t i, n_parts = 0, row = draw_row(self.rng, self.block_rates)
        cdef int32_t parts[MAX_FREE]
        for i in range(self.block_sizes[row]):
            parts[n_parts] = self.block_features[row, 1 + i]
            n_parts += uniform(self.rng) >= IDLE_CHANCE
        if n_parts > 1:
            self._toggle(TOTAL, parts, n_parts, &self.block_features[row, 0], 1)

    cdef void _toggle(
        self, Move move, const int32_t* first, Py_ssize_t n_first,
        const int32_t* second, Py_ssize_t n_second,
    ) noexcept nogil:
        """If one list is all free terms and the other all out, try the opposite."""
        cdef Py_ssize_t i
        if self.predictor.is_term[first[0]]:
            first, n_first, second, n_second = second, n_second, first, n_first
        for i in range(n_first):
            if self.predictor.is_term[first[i]]:
                return
        for i in range(n_second):
            if self._find_free(second[i]) == NOBODY:
                return
        # On the way there is one term more at most, for which the block has a slot.
        if self.fewest_free <= self.n_free + n_first - n_second <= self.most_free:
            count(self.counts, move, self._exchange(first, n_first, second, n_second))

    cdef bint _exchange(
        self, const int32_t* entering, Py_ssize_t n_entering, const int32_t* leaving,
        Py_ssize_t n_leaving,
    ) noexcept nogil:
        """Accept or reject some births, and then some deaths, as one.

        The deaths go backwards, so that exchanging the lists retraces every step.
        """
        cdef Term gone[MAX_FREE]
        cdef double coefficient, log_ratio = 0
        cdef Py_ssize_t i
        for i in range(n_entering):
            self._prepare_birth()
            coefficient = self._draw_coefficient(self.newcomer, 0, entering[i])
            log_ratio += self.newcomer.log_importance(coefficient, -INFINITY)
            log_ratio += self._log_birth_odds(entering[i])
            self._enter(self.newcomer, entering[i], coefficient)
        for i in reversed(range(n_leaving)):
            gone[i] = self._take_out(self._find_free(leaving[i]))
            log_ratio -= gone[i].log_weight + self._log_birth_odds(leaving[i])
        if accept(self.rng, log_ratio):
            return True
        for i in range(n_leaving):
            self._lay_line(self.newcomer, self.slots[self.n_free], leaving[i], 0)
            self._enter(self.newcomer, leaving[i], gone[i].coefficient)
        for i in reversed(range(n_entering)):
            self._take_out(self._find_free(entering[i]))
        return False

    cdef double _log_birth_odds(self, int32_t feature) noexcept nogil:
        """Return the log ratio of one birth of several, but for its importance."""
        cdef double of_subset = subset_log_odds(self.prior, self.predictor, feature)
        return of_subset + self._log_size_odds()

    cdef double _log_size_odds(self) noexcept nogil:
        """Return what any birth does to the effort, the freezing and the prior."""
        cdef Py_ssize_t size = self.n_frozen + self.n_free
        cdef double squares = self.frozen_squares + self._free_squares()
        # The odds of freezing these f terms: C(r, f) / C(r + 1, f)
        cdef double odds = (self.n_free + 1.0) / (size + 1)
        odds *= self._effort(size + 1) / self._effort(size)
        return log(odds) + log_tightening(self.prior, size, squares)

    cdef Py_ssize_t _find_free(self, int32_t feature) noexcept nogil:
        cdef Py_ssize_t i
        for i in range(self.n_free):
            if self.block.features[self.slots[i]] == feature:
                return i
        return NOBODY

    cdef void _prepare_birth(self) noexcept nogil:
        """Expand the posterior about this state, under the prior of one more term."""
        self.block.selected_precision = selected_precision(
            self.prior, self.n_frozen + self.n_free + 1
        )
        self.block.expand()

    cdef double _draw_coefficient(
        self, Line line, Py_ssize_t spare, int32_t feature
    ) noexcept nogil:
        """Lay a line for a feature in the first or second spare slot; draw from it."""
        self._lay_line(line, self.slots[self.n_free + spare], feature, 0)
        line.fit_proposal()
        return line.propose(self.rng)

    cdef Term _take_out(self, Py_ssize_t pick) noexcept nogil:
        """Take out a free term along the `incumbent` line, and weigh its birth."""
        cdef Py_ssize_t slot = self.slots[pick]
        cdef Term term = Term(
            self.block.features[slot], self.block.coefficients[slot], 0
        )
        self.block.selected_precision = selected_precision(
            self.prior, self.n_frozen + self.n_free
        )
        self.n_free -= 1
        self.slots[pick], self.slots[self.n_free] = self.slots[self.n_free], slot
        self.predictor.is_term[term.feature] = False
        self.predictor.n_counted -= is_counted(self.prior, self.predictor, term.feature)
        self.block.find_exit(slot, &self.incumbent.direction)
        self.incumbent.anchor()
        self.incumbent.move_to(self.incumbent.absence())
        self.block.expel(&self.incumbent.direction)
        self.block.expand()
        self.incumbent.fit_proposal()
        term.log_weight = self.incumbent.log_importance(0, -INFINITY)
        return term

    cdef void _enter(
        self, Line line, int32_t feature, double coefficient
    ) noexcept nogil:
        """Make a feature a free term, by a move along its line."""
        cdef Py_ssize_t spare = self.n_free
        if line.slot() != self.slots[spare]:
            self.slots[spare + 1], self.slots[spare] = self.slots[spare], line.slot()
        line.move_to(line.absence() + coefficient)
        self.block.admit(&line.direction)
        self.predictor.is_term[feature] = True
        self.predictor.n_counted += is_counted(self.prior, self.predictor, feature)
        self.n_free += 1

    cdef void _lay_line(
        self, Line line, Py_ssize_t slot, int32_t feature, double coefficient
    ) noexcept nogil:
        """Place a feature outside the basis, and lay a line for it."""
        self.block.place(slot, feature, coefficient)
        if slot >= MAX_FIXED:
            self.attentions[slot] = self.tries.attention(feature)
        self.block.find_entry(slot, &line.direction)
        line.anchor()
