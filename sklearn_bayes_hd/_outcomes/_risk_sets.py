"""Who is at risk at each event, and the estimates that need no more than that."""

from collections.abc import Iterable
from itertools import pairwise

import numpy as np
from scipy.special import exprel

from .._typing import BoolArray, FloatArray, IntArray
from ._ties import tied_hazards

# Scores are clipped at this distance below the highest, so that exp cannot underflow.
_WIDEST_RANGE = 300.0
# Replaces the sum over an empty risk set, to avoid dividing by 0. It is far below any
# row's hazard ratio.
_NOBODY = 1e-150
_ROUNDING = 1e-6


class RiskSets:
    """`passed` counts for each row the distinct event times up to its own time.

    A row is at risk at just those. Scores have the rows on their last axis. A curve has
    an entry for each value of `passed`.

    An event time `is_tied` if its events weigh more than 1. They then happened in an
    unknown order since the time before. Tie j has the `tied_rows` between entries j and
    j + 1 of `tie_bounds`.

    With `strata`, the event times are those of one stratum after another, and a row is
    at risk from the one that `is_first` in its own. Curves are then not defined.
    """

    def __init__(
        self,
        time: FloatArray,
        event: BoolArray,
        weights: FloatArray | None = None,
        strata: IntArray | int = 0,
    ) -> None:
        self.event = event
        self.weights = np.ones(len(time)) if weights is None else weights
        distinct, places = np.unique(time, return_inverse=True)
        keys = strata * len(distinct) + places
        event_keys = np.unique(keys[event])
        of_events = event_keys // len(distinct)
        self.times = distinct[event_keys % len(distinct)]
        self.is_first = np.diff(of_events, prepend=-1) > 0
        self.passed = np.searchsorted(event_keys, keys, side="right")
        self.passed[self.passed == np.searchsorted(of_events, strata)] = 0
        counts = np.bincount(self.passed, self.weights * event, len(self.times) + 1)
        self.n_events: FloatArray = counts[1:].astype(float)
        self.latest_first = np.lexsort((event, -keys, -self.passed))
        # For each event time, the length of the prefix of `latest_first` that ends with
        # the last row at risk.
        self._n_at_risk = np.cumsum(np.bincount(self.passed)[:0:-1])[::-1]
        self._time_starts = np.flatnonzero(self.is_first)[1:]
        self._row_starts = self._n_at_risk[self._time_starts][::-1]

        self.is_tied = self.n_events > 1 + _ROUNDING
        is_tied_row = event & np.append([False], self.is_tied)[self.passed]
        self.tied_rows = self.latest_first[is_tied_row[self.latest_first]][::-1].copy()
        sizes = np.bincount(self.passed[self.tied_rows] - 1, minlength=len(self.times))
        self.tie_bounds = np.cumsum(np.append([0], sizes[self.is_tied]))
        self._tied_at = self.passed[self.tied_rows] - 1
        self._n_compared = self._n_at_risk - sizes
        n_of_later_strata = np.append(self._n_at_risk[self._time_starts], [0])
        self._is_empty = (
            self._n_compared == n_of_later_strata[np.cumsum(self.is_first) - 1]
        )
        self._untied_weights = self.weights * (event & ~is_tied_row)

    def log_likelihood(self, scores: FloatArray) -> FloatArray:
        """Return the partial log-likelihood, with each tie at its likeliest hazard."""
        scores = _below_zero(scores)
        ratios = np.exp(scores)
        sums = self._sums(ratios)
        untied = scores @ self._untied_weights
        untied -= np.log(sums) @ (self.n_events * ~self.is_tied)
        if not self.is_tied.any():
            return untied
        increments = self._increments(ratios, sums)
        # A tied row has its event with the chance 1 - exp(-y), and no survivor has one.
        chances = -np.expm1(-self._tied_exposures(ratios, increments))
        tied = np.log(chances) @ self.weights[self.tied_rows]
        return untied + tied - (increments * sums) @ self.is_tied

    def expected_events(self, scores: FloatArray) -> FloatArray:
        """Return each row's cumulative hazard at its own time, or in a tie its mean."""
        ratios = np.exp(_below_zero(scores))
        increments = self._increments(ratios, self._sums(ratios))
        hazards, tied = _curve(increments, self._time_starts), self.tied_rows
        expected = ratios * hazards[self.passed]
        # An exponential variate that is below y has the mean 1 - y / (exp(y) - 1).
        within = 1 - 1 / exprel(self._tied_exposures(ratios, increments))
        before = np.where(self.is_first, 0, hazards[:-1])
        expected[tied] = ratios[tied] * before[self._tied_at] + within
        return expected

    def log_hazards(
        self, scores: FloatArray, rng: np.random.Generator | None = None
    ) -> FloatArray:
        """Return the log of the cumulative hazard, for a score of 0.

        With `rng`, it is a draw from its posterior.
        """
        ratios = np.exp(_below_zero(scores))
        sums = self._sums_for_curve(ratios)
        increments = self._increments(ratios, sums, rng)
        if rng and self._is_empty.any():  # The curve runs on to that half row's event.
            increments[..., -1] += rng.exponential(1 / sums[..., -1])
        hazards = _curve(increments)
        with np.errstate(divide="ignore"):
            return np.log(hazards) - scores.max(axis=-1, keepdims=True)

    def log_hazard_variances(self, scores: FloatArray) -> FloatArray:
        """Return the posterior variances of `log_hazards`."""
        ratios = np.exp(_below_zero(scores))
        increments = self._increments(ratios, self._sums_for_curve(ratios))
        # A tied event's information about log h is q (q + y), where q = y / (exp(y) -
        # 1). An untied event's is 1.
        y = self._tied_exposures(ratios, increments)
        told = self.weights[self.tied_rows] * (1 / exprel(y) + y) / exprel(y)
        information = self.n_events * ~self.is_tied
        information += np.bincount(self._tied_at, told, len(self.times))
        # Var log H = sum(h^2 / information) / H^2
        variances = np.cumsum(increments**2 / np.maximum(information, 1))
        return np.append([0.0], variances / np.cumsum(increments) ** 2)

    def kaplan_meier(self) -> FloatArray:
        """Return the curve of the probability of no event."""
        at_risk = _curve(self.weights[self.latest_first])[self._n_at_risk]
        return np.append([1.0], np.cumprod((1 - self.n_events / at_risk).clip(0)))

    def _sums(self, ratios: FloatArray) -> FloatArray:
        """Return the weighted sum of hazard ratios in each event time's risk set.

        Rows whose events are tied at that time are left out.
        """
        ordered = (ratios * self.weights).take(self.latest_first, axis=-1)
        sums = _curve(ordered, self._row_starts).take(self._n_compared, axis=-1)
        sums[..., self._is_empty] = _NOBODY
        return sums

    def _sums_for_curve(self, ratios: FloatArray) -> FloatArray:
        """Return `_sums`, with half a row of the lowest risk in place of an empty set.

        If all rows at risk have tied events, the hazard would otherwise be infinite.
        """
        half = ratios.min(axis=-1, keepdims=True) / 2
        return np.where(self._is_empty, half, self._sums(ratios))

    def _increments(
        self,
        ratios: FloatArray,
        sums: FloatArray,
        rng: np.random.Generator | None = None,
    ) -> FloatArray:
        """Return the likeliest baseline hazard at each event time, or a draw of it."""
        counts = np.broadcast_to(self.n_events, sums.shape)
        totals = rng.gamma(counts) if rng else counts.copy()
        if self.is_tied.any():
            relative = ratios[..., self.tied_rows] / sums[..., self._tied_at]
            np.atleast_2d(totals)[:, self.is_tied] = tied_hazards(
                np.ascontiguousarray(np.atleast_2d(relative)),
                self.weights[self.tied_rows].astype(float),
                self.tie_bounds,
                rng.bit_generator if rng else None,
            )
        return totals / sums

    def _tied_exposures(self, ratios: FloatArray, increments: FloatArray) -> FloatArray:
        """Return y: each tied row's hazard over the whole span of its tie."""
        return ratios[..., self.tied_rows] * increments[..., self._tied_at]


def _below_zero(scores: FloatArray) -> FloatArray:
    return np.maximum(scores - scores.max(axis=-1, keepdims=True), -_WIDEST_RANGE)


def _curve(increments: FloatArray, restarts: Iterable[int] = ()) -> FloatArray:
    """Return 0 and then the running sums, which begin again at each of `restarts`."""
    sums = np.zeros((*increments.shape[:-1], increments.shape[-1] + 1))
    for start, stop in pairwise([0, *restarts, increments.shape[-1]]):
        np.cumsum(increments[..., start:stop], -1, out=sums[..., 1 + start : 1 + stop])
    return sums
