"""The sums of a Cauchy sequence, redrawn in turn under a trial value of the scales.

Each is summed out over a lattice through its value, under the old scale and the new,
and is redrawn from that lattice. Groups with the same last order share no row, so their
turns come side by side, in the lanes of a batch.
"""

from libc.math cimport exp, log, sqrt
from libc.stdint cimport int32_t, uint64_t
from numpy.random cimport bitgen_t

import numpy as np

from ...._numerics._random cimport uniform
from ...._numerics._softmax cimport begin_sweep, complete_rivals
from ._lattice cimport BATCH, Batch, fill_cells, redraw_batch
from ._posterior cimport Posterior

# What fills the unused lanes of a batch, and the unused rows of a lane.
cdef int32_t NO_PLACE = -1, PADDING_SLOT = 0


cdef inline void fill_variates(bitgen_t* rng, float* variates) noexcept nogil:
    """Draw a batch of uniform variates of 24 bits, two from each random word."""
    cdef Py_ssize_t lane
    cdef uint64_t word
    for lane in range(BATCH // 2):
        word = rng.next_uint64(rng.state)
        variates[2 * lane] = <int32_t>(word >> 40) * 2.0**-24
        variates[2 * lane + 1] = <int32_t>(word & 0xFFFFFF) * 2.0**-24


def _ranges(starts, lengths):
    """Concatenate the ranges of these starts and lengths."""
    ends = np.cumsum(lengths)
    return np.arange(lengths.sum()) + np.repeat(starts + lengths - ends, lengths)


cdef class Redraw:
    """A proposal for the sums: `choose_groups`, then `propose`, then maybe `adopt`."""

    def __init__(self, Posterior p, model):
        self.p = p
        fill_cells(&self.cells)
        orders = np.repeat(np.arange(p.order + 1), np.diff(model.order_start))
        firsts, lasts = np.full(p.n_groups, p.order), np.zeros(p.n_groups, int)
        np.minimum.at(firsts, model.order_groups, orders)
        np.maximum.at(lasts, model.order_groups, orders)
        sizes = (model.group_sizes * (model.group_sizes <= MOST_ROWS)).astype(np.intp)
        tiers = np.where(sizes > 0, lasts + 1, 0)
        # A batch takes as long as its largest group, so like sizes go together.
        traits = np.array([firsts, lasts, model.group_sizes, tiers], np.int64)
        groups = np.lexsort(traits).astype(np.int32)
        starts = np.flatnonzero(np.diff(traits[:, groups], prepend=-1).any(axis=0))
        self.groups, self.kind_start = groups, np.append(starts, [p.n_groups])
        self.first_orders, self.last_orders, _, self.tiers = np.ascontiguousarray(
            traits[:, groups[starts]]
        )

        copies = (model.copies * (model.copies <= MOST_ROWS)).astype(np.intp)
        self.row_of_case = np.repeat(np.arange(p.n_rows, dtype=np.int32), copies)
        self.copy_of_case = _ranges(0, copies).astype(np.int32)
        lengths = np.diff(model.row_start) * (sizes > 0)
        rows = model.rows[_ranges(model.row_start[groups], lengths[groups])]
        first_cases = np.cumsum(copies) - copies
        self.cases = _ranges(first_cases[rows], copies[rows]).astype(np.int32)
        self.case_start = np.append([0], np.cumsum(sizes[groups]))

        self.kinds, self.sides = np.empty((2, len(starts)), np.int32)
        n_lanes = p.n_groups + BATCH * (p.order + 2)
        self.lane_places = np.empty(n_lanes, np.int32)
        self.batch_start = np.zeros(n_lanes // BATCH + 1, np.intp)
        self.units, self.olds, self.news = np.empty((3, n_lanes))
        self.trial_sums = np.empty((p.n_logits, n_lanes))
        # A case is in two chosen groups at most. With its padding, a batch has no more
        # rows than the next has without, unless it is one of its tier's last two.
        n_slots = copies.sum() + 2
        n_entries = 2 * n_slots + 2 * BATCH * sizes.max() * (p.order + 1)
        self.lane_slots = np.empty(n_entries, np.int32)
        by_slot = np.zeros((3, n_slots), np.int32)
        self.slot_of_case, self.slot_rows, self.slot_copies = by_slot
        self.logits, self.rivals = np.empty((2, p.n_logits * n_slots))
        self.earlier_rivals = np.empty(n_slots)
        self.signs = np.zeros(n_slots, np.float32)

    cdef void choose_groups(self, Py_ssize_t order, Py_ssize_t partner) noexcept nogil:
        """List the kinds of groups that hold just one of two orders."""
        cdef Py_ssize_t kind, first, last
        cdef int32_t side
        self.n_kinds = 0
        for kind in range(self.tiers.shape[0]):
            first, last = self.first_orders[kind], self.last_orders[kind]
            side = (first <= order <= last) - (first <= partner <= last)
            if side != 0:
                self.kinds[self.n_kinds], self.sides[self.n_kinds] = <int32_t>kind, side
                self.n_kinds += 1

    cdef double information(self, double added_spread) noexcept nogil:
        """Guess what the chosen sums know of a further spread, up to a factor."""
        cdef Py_ssize_t j, kind, start, stop
        cdef double spread, root_size, total = 0
        for j in range(self.n_kinds):
            kind = self.kinds[j]
            start, stop = self.kind_start[kind], self.kind_start[kind + 1]
            spread = self.p.spreads[self.groups[start]] + self.sides[j] * added_spread
            root_size = self.p.root_sizes[self.groups[start]]
            # The chance that the data notice a sum, over the spread's square
            total += (stop - start) * root_size / ((1 + spread * root_size) * spread)
        return total * self.p.n_logits

    cdef double propose(self, double added_spread) noexcept nogil:
        """Fill in the trial sums and logits; return the log of the ratios' product."""
        cdef Py_ssize_t c, k, i, n_logits = self.p.n_logits
        cdef double* logits = &self.logits[0]
        cdef double* rivals = &self.rivals[0]
        cdef double log_ratio = 0
        self.fill_lanes(added_spread)
        self.fill_slots()
        # The reverse of a path visits the sums in the opposite order.
        self.backwards = uniform(self.p.rng) < 0.5
        cdef Py_ssize_t n = self.n_slots
        for c in range(n_logits):
            k = n_logits - 1 - c if self.backwards else c
            for i in range(n):
                logits[c * n + i] = self.p.logits[k, self.slot_rows[i]]
        if n_logits == 1:
            return self.redraw_class(0, logits)
        begin_sweep(logits, rivals, &self.earlier_rivals[0], n_logits, n)
        for c in range(n_logits):
            k = n_logits - 1 - c if self.backwards else c
            complete_rivals(logits, rivals, &self.earlier_rivals[0], c, n)
            for i in range(c * n, c * n + n):
                logits[i] -= rivals[i]
            log_ratio += self.redraw_class(k, logits + c * n)
            for i in range(c * n, c * n + n):
                logits[i] += rivals[i]
        return log_ratio

    cdef void adopt(self) noexcept nogil:
        cdef Py_ssize_t c, k, i, lane, group, n = self.n_slots
        for c in range(self.p.n_logits):
            k = self.p.n_logits - 1 - c if self.backwards else c
            for i in range(PADDING_SLOT + 1, n):
                self.p.logits[k, self.slot_rows[i]] = self.logits[c * n + i]
        for lane in range(self.n_batches * BATCH):
            if self.lane_places[lane] != NO_PLACE:
                group = self.groups[self.lane_places[lane]]
                self.p.spreads[group] = self.units[lane] * self.news[lane]
                for k in range(self.p.n_logits):
                    self.p.sums[k, group] = self.trial_sums[k, lane]

    cdef void fill_lanes(self, double added_spread) noexcept nogil:
        """Give each chosen group a lane, and start each tier on a new batch."""
        cdef Py_ssize_t j, kind, tier, place, lane = 0
        cdef double before, after, unit
        # With a fixed unit a sum would keep its lattice, whose error then pins a scale.
        cdef double jitter = exp(uniform(self.p.rng) - 0.5)
        for j in range(self.n_kinds):
            kind = self.kinds[j]
            before = self.p.spreads[self.groups[self.kind_start[kind]]]
            after = before + self.sides[j] * added_spread
            # The reverse move has the same unit, and so the same lattice.
            unit = jitter * sqrt(before * after)
            for place in range(self.kind_start[kind], self.kind_start[kind + 1]):
                self.lane_places[lane] = <int32_t>place
                self.units[lane] = unit
                self.olds[lane], self.news[lane] = before / unit, after / unit
                lane += 1
            tier = self.tiers[kind]
            if j + 1 == self.n_kinds or self.tiers[self.kinds[j + 1]] != tier:
                while lane % BATCH:
                    self.lane_places[lane] = NO_PLACE
                    self.units[lane] = self.olds[lane] = self.news[lane] = 1
                    lane += 1
        self.n_batches = lane // BATCH

    cdef void fill_slots(self) noexcept nogil:
        """Give the lanes' cases slots, and list those for each batch."""
        cdef const Py_ssize_t* case_start = &self.case_start[0]
        cdef int32_t* slot_of_case = &self.slot_of_case[0]
        cdef int32_t* slots
        cdef Py_ssize_t b, lane, place, i, case, depth
        cdef int32_t n_slots = PADDING_SLOT + 1
        self.slot_of_case[:] = PADDING_SLOT
        for b in range(self.n_batches):
            slots = &self.lane_slots[self.batch_start[b]]
            depth = 0
            for lane in range(BATCH):
                place = self.lane_places[b * BATCH + lane]
                if place == NO_PLACE:
                    break
                while depth < case_start[place + 1] - case_start[place]:
                    for i in range(BATCH):
                        slots[depth * BATCH + i] = PADDING_SLOT
                    depth += 1
                for i in range(case_start[place + 1] - case_start[place]):
                    case = self.cases[case_start[place] + i]
                    if slot_of_case[case] == PADDING_SLOT:
                        slot_of_case[case] = n_slots
                        self.slot_rows[n_slots] = self.row_of_case[case]
                        self.slot_copies[n_slots] = self.copy_of_case[case]
                        n_slots += 1
                    slots[i * BATCH + lane] = slot_of_case[case]
            self.batch_start[b + 1] = self.batch_start[b] + depth * BATCH
        self.n_slots = n_slots

    cdef double redraw_class(self, Py_ssize_t k, double* logits) noexcept nogil:
        """Redraw a class's sums, given its logits against its rivals."""
        cdef const double* successes = &self.p.successes[k, 0]
        cdef Py_ssize_t i, b, place
        cdef float[BATCH] variates
        cdef double* sums = &self.trial_sums[k, 0]
        cdef double ratio, log_ratio = 0
        cdef Batch batch
        for i in range(PADDING_SLOT + 1, self.n_slots):
            self.signs[i] = 1 - 2 * (self.slot_copies[i] < successes[self.slot_rows[i]])
        for i in range(self.n_batches * BATCH):
            place = self.lane_places[i]
            sums[i] = 0 if place == NO_PLACE else self.p.sums[k, self.groups[place]]
        for i in range(self.n_batches):
            b = self.n_batches - 1 - i if self.backwards else i
            batch.units = &self.units[b * BATCH]
            batch.olds, batch.news = &self.olds[b * BATCH], &self.news[b * BATCH]
            batch.slots = &self.lane_slots[self.batch_start[b]]
            batch.depth = (self.batch_start[b + 1] - self.batch_start[b]) // BATCH
            fill_variates(self.p.rng, variates)
            ratio = redraw_batch(
                &self.cells, &batch, variates, &self.signs[0], sums + b * BATCH, logits
            )
            log_ratio += log(ratio)
        return log_ratio
