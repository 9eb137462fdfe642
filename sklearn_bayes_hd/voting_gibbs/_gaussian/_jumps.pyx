"""Births, deaths and swaps within a working set, with coefficients integrated out.

Their cost grows with the square of the terms, so of k included features each is held
at its coefficient with probability exp(-most_free / k). A shift is free at its own
rate, whether it is included or not. The moves target the posterior given the working
set and the held columns.
"""

cimport cython
from libc.math cimport INFINITY, exp, expm1, isfinite, log

import numpy as np

from ..._numerics._random cimport accept, uniform, uniform_index
from ..._numerics._vector_math cimport exp_in_place
from ._state cimport BIRTH, DEATH, DOUBLE_SWAP, PAIR, SWAP, State
from ._tableau cimport NOBODY, Tableau

cdef Py_ssize_t SLOTS_PER_ROUND = 4
cdef double BROAD_POWER = 0.5


@cython.final
cdef class Jumps:
    """Each update adds an estimate of the inclusion probabilities to `inclusion`.

    `promise` gets a rougher one, which also sees the rivals of an included column.
    """

    def __init__(self, State state, model, tuning, inclusion, promise):
        self.state = state
        self.tableau = Tableau(state, tuning.capacity, state.n_columns)
        self.rates, self.hazards = tuning.jumps
        self.n_rounds, self.most_free = tuning.n_rounds, tuning.most_free
        # With kept inner products, changing a term costs little.
        self.n_double_swaps = self.n_rounds if state.has_gram else 1
        self.pairs = model.pairs.features
        self.pair_thresholds = np.cumsum(model.pairs.rates)
        self.inclusion, self.promise = inclusion, promise
        self.columns = np.empty(state.n_columns + 1, dtype=np.int32)
        self.log_priors, self.weights, self.is_open = np.empty((3, state.n_columns + 1))

    cdef int update(self) except -1 nogil:
        cdef Py_ssize_t _, turn, position, j, n_positions = self._choose_columns()
        if n_positions == 0:
            return 0
        self.n_candidates = self.n_features = 0
        for position in range(n_positions):
            j = self.columns[position]
            self.n_candidates += j < self.state.n_candidates
            self.n_features += j < self.state.n_features
            self.log_priors[position] = self.state.column_log_odds[j]
            if j < self.state.n_candidates:
                self.log_priors[position] -= log(self.rates[j])
            self.state.coef[j] = 0
        self.state.refresh_targets()
        self.tableau.open(&self.columns[0], n_positions)
        # Forced columns stay the first terms.
        self.n_free_forced = self.n_features - self.n_candidates
        for position in range(self.n_candidates, self.n_features):
            self.tableau.add(position)
        for position in range(n_positions):
            if (
                self.state.is_included[self.columns[position]]
                and self.tableau.term_at[position] == NOBODY
            ):
                self.tableau.add(position)

        if self.pairs.shape[0]:
            self._toggle_pair()
        for turn in range(self.n_rounds):
            if turn < self.n_double_swaps:
                self._swap_two()
            for _ in range(SLOTS_PER_ROUND):
                self._refill_slot()
            self._tally()
        self.tableau.draw_coefficients()
        self.state.refresh_targets()
        return 0

    cdef Py_ssize_t _choose_columns(self) noexcept nogil:
        """Draw the working set, less the held columns; return its size.

        It is left empty if the tableau could not take all free terms.
        """
        cdef Py_ssize_t size = self.state.n_selected + self.state.n_forced
        cdef double held_share = exp(-self.most_free / max(size, 1))
        cdef Py_ssize_t i, j, n_kept = 0
        self.n_held = 0
        self.state.draw_working_set(&self.hazards[0])
        for i in range(self.state.n_working):
            j = self.state.working_set[i]
            if self.state.is_included[j] and uniform(self.state.rng) < held_share:
                self.n_held += 1
                self.inclusion[j] += 1
                self.promise[j] += 1
            else:
                self.columns[n_kept] = <int>j
                n_kept += 1
        cdef Py_ssize_t n_free = size - self.n_held, n_positions = n_kept
        for j in range(self.state.n_features, self.state.n_columns):
            if uniform(self.state.rng) < self.rates[j]:
                self.columns[n_positions] = <int>j
                n_positions += 1
                n_free += self.state.is_included[j]
        if n_free <= self.tableau.capacity:
            return n_positions
        for i in range(n_kept):
            j = self.columns[i]
            self.inclusion[j] += self.state.is_included[j]
        return 0

    cdef double _size_log_odds(self, bint is_shift, Py_ssize_t without) noexcept nogil:
        """Return the log prior odds of one more term, as if a term were taken out."""
        if self.tableau.size - (without != NOBODY) == self.tableau.capacity:
            return -INFINITY
        if is_shift:
            return self.state.shifted_log_odds[
                self.state.n_shifted - (without >= self.n_features)
            ]
        cdef Py_ssize_t n_selected = (
            self.state.n_selected - (NOBODY < without < self.n_features)
        )
        cdef Py_ssize_t size = n_selected + self.state.n_forced
        if n_selected == self.state.n_candidates:
            return -INFINITY
        return (
            self.state.size_log_odds[n_selected]
            + self._log_chance_of_holding(size + 1)
            - self._log_chance_of_holding(size)
        )

    cdef double _log_chance_of_holding(self, Py_ssize_t size) noexcept nogil:
        """Of `size` included columns, just the held ones are held with this chance."""
        if size == 0:
            return 0
        cdef double log_held = -self.most_free / size
        return self.n_held * log_held + (size - self.n_held) * log(-expm1(log_held))

    cdef double _log_odds(self, Py_ssize_t position) noexcept nogil:
        """Return the log odds that a column is included, given all the others."""
        cdef bint is_term = self.tableau.term_at[position] != NOBODY
        cdef Py_ssize_t without = position if is_term else NOBODY
        return (
            self._size_log_odds(position >= self.n_features, without)
            + self.log_priors[position]
            + self.tableau.log_factor(position)
        )

    cdef void _toggle(self, Py_ssize_t position) noexcept nogil:
        cdef bint is_birth = self.tableau.term_at[position] == NOBODY
        if is_birth:
            self.tableau.add(position)
        else:
            self.tableau.remove(position)
        self.state.set_included(self.columns[position], is_birth)

    cdef double _weigh(self, Py_ssize_t without, double power) noexcept nogil:
        """Set `weights` to shares by odds^power, as if a term were taken out.

        Return the log of their total.
        """
        cdef Py_ssize_t i, term, n = self.tableau.n_positions
        cdef double* weights = &self.weights[0]
        cdef double largest = -INFINITY, total = 0
        self.tableau.log_factors(without, weights)
        cdef double of_feature = self._size_log_odds(False, without), of_shift = 0
        if n > self.n_features:
            of_shift = self._size_log_odds(True, without)
        for term in range(self.tableau.size - (without != NOBODY)):
            weights[self.tableau.terms[term]] = -INFINITY
        for i in range(n):
            weights[i] += of_feature if i < self.n_features else of_shift
            weights[i] = power * (weights[i] + self.log_priors[i])
            self.is_open[i] = weights[i] > -INFINITY
            largest = max(weights[i], largest)
        if largest == -INFINITY:
            return largest
        for i in range(n):
            weights[i] -= largest
        exp_in_place(weights, n)
        for i in range(n):
            weights[i] *= self.is_open[i]
            total += weights[i]
        for i in range(n):
            weights[i] /= total
        return largest + log(total)

    cdef Py_ssize_t _draw(self) noexcept nogil:
        """Return a position by its share of `weights`, if any has one."""
        cdef double left = uniform(self.state.rng)
        cdef Py_ssize_t i, chosen = NOBODY
        for i in range(self.tableau.n_positions):
            if self.weights[i] > 0:
                chosen, left = i, left - self.weights[i]
                if left < 0:
                    break
        return chosen

    cdef Py_ssize_t _random_term(self) noexcept nogil:
        cdef Py_ssize_t n_slots = self.tableau.size - self.n_free_forced
        return self.tableau.terms[
            self.n_free_forced + uniform_index(self.state.rng, n_slots)
        ]

    cdef void _refill_slot(self) noexcept nogil:
        """Take out a random term or, half the time, none; draw any column or none.

        With S the s terms left, S is reached with probability 1/2 from itself and
        1/2(s + 1) from each S + j. So a Gibbs draw weighs S + j by its odds / (s + 1).
        """
        cdef Py_ssize_t n_slots = self.tableau.size - self.n_free_forced
        cdef Py_ssize_t i, chosen = NOBODY, emptied = NOBODY
        if uniform(self.state.rng) < 0.5:
            if n_slots == 0:
                return
            emptied = self._random_term()
            n_slots -= 1
        cdef double log_odds = self._weigh(emptied, 1) - log(n_slots + 1)
        cdef double chance = 1 / (1 + exp(-log_odds))
        if chance > 0:
            for i in range(self.n_candidates):
                self.promise[self.columns[i]] += self.weights[i] * (
                    chance * 2 * (n_slots + 1) / (SLOTS_PER_ROUND * self.n_rounds)
                )
        if uniform(self.state.rng) < chance:
            chosen = self._draw()

        if emptied == NOBODY:
            self.state.count(BIRTH, chosen != NOBODY)
        elif not self.state.count(DEATH, chosen == NOBODY):
            self.state.count(SWAP, chosen != emptied)
        if chosen != emptied:
            if emptied != NOBODY:
                self._toggle(emptied)
            if chosen != NOBODY:
                self._toggle(chosen)

    cdef void _swap_two(self) noexcept nogil:
        """Replace two terms at once, where either swap alone would be refused.

        With S the others, the first new column j comes from a broad proposal q(j), and
        the second from its posterior given S + j. That leaves the acceptance ratio
        W(new first) / W(old first), with W(j) = odds(j) sum_k odds(k | j) / q(j).
        """
        if self.tableau.size - self.n_free_forced < 2:
            return
        cdef Py_ssize_t second = self._random_term()
        cdef double log_ratio = -self._weigh(second, 1)
        self._toggle(second)
        cdef Py_ssize_t i, first = self._random_term()
        cdef double n_open = 0
        self._weigh(first, BROAD_POWER)
        for i in range(self.tableau.n_positions):
            n_open += self.is_open[i]
        for i in range(self.tableau.n_positions):
            self.weights[i] = 0.5 * (self.weights[i] + self.is_open[i] / n_open)
        cdef Py_ssize_t new = self._draw()
        if new != NOBODY and new != first:
            log_ratio += log(self.weights[first] / self.weights[new])
            log_ratio -= self._log_odds(first)
            self._toggle(first)
            log_ratio += self._log_odds(new)
            self._toggle(new)
            log_ratio += self._weigh(NOBODY, 1)
            # A finite ratio also promises that there is a second column to draw.
            if self.state.count(
                DOUBLE_SWAP, isfinite(log_ratio) and accept(self.state.rng, log_ratio)
            ):
                second = self._draw()
            else:
                self._toggle(new)
                self._toggle(first)
        self._toggle(second)

    cdef void _toggle_pair(self) noexcept nogil:
        """Propose that both columns of a listed pair enter, or that both leave."""
        cdef double threshold = uniform(self.state.rng)
        cdef Py_ssize_t pair = 0, last = self.pairs.shape[0] - 1
        while pair < last and self.pair_thresholds[pair] <= threshold:
            pair += 1
        cdef Py_ssize_t first = self._position_of(self.pairs[pair, 0])
        cdef Py_ssize_t second = self._position_of(self.pairs[pair, 1])
        if first == NOBODY or second == NOBODY:
            return
        cdef bint is_birth = self.tableau.term_at[first] == NOBODY
        if is_birth != (self.tableau.term_at[second] == NOBODY):
            return
        cdef double log_odds = self._log_odds(first)
        if log_odds == -INFINITY:
            return
        self._toggle(first)
        log_odds += self._log_odds(second)
        cdef bint is_accepted = accept(
            self.state.rng, log_odds if is_birth else -log_odds
        )
        self._toggle(second if self.state.count(PAIR, is_accepted) else first)

    cdef Py_ssize_t _position_of(self, Py_ssize_t column) noexcept nogil:
        cdef Py_ssize_t position
        for position in range(self.tableau.n_positions):
            if self.columns[position] == column:
                return position
        return NOBODY

    cdef void _tally(self) noexcept nogil:
        """Add each candidate's probability given the others: a Rao-Blackwell step."""
        cdef Py_ssize_t i, term, n = self.n_candidates
        cdef double* against = &self.weights[0]
        cdef double size_log_odds = self._size_log_odds(False, NOBODY)
        self.tableau.log_factors(NOBODY, against)
        for i in range(n):
            against[i] = -(against[i] + self.log_priors[i] + size_log_odds)
        for term in range(self.n_free_forced, self.tableau.size):
            i = self.tableau.terms[term]
            if i < n:
                against[i] = -self._log_odds(i)
        exp_in_place(against, n)
        for i in range(n):
            self.inclusion[self.columns[i]] += 1 / (1 + against[i]) / self.n_rounds
