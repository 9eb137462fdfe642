"""Who is at risk at each event, and the estimates that need no more than that."""

from functools import cached_property

import numpy as np
from scipy import sparse

from .._typing import BoolArray, FloatArray

# Rows further below the highest score than this count as if they were no lower.
_WIDEST_RANGE = 600.0


class RiskSets:
    """`passed` counts for each row the distinct event times up to its own time.

    A row is at risk at just those. Scores have a row for each row, and any columns.
    """

    def __init__(
        self, time: FloatArray, event: BoolArray, weights: FloatArray | None = None
    ) -> None:
        self.event = event
        self.weights = np.ones(len(time)) if weights is None else weights
        self.times = np.unique(time[event])
        self.passed = np.searchsorted(self.times, time, side="right")
        self.n_events = np.bincount(
            self.passed, self.weights * event, len(self.times) + 1
        )[1:]

    @cached_property
    def _leavers(self) -> sparse.csr_array:
        """The weight of each row, under the last event time at which it is at risk."""
        places = self.passed, np.arange(len(self.passed))
        shape = len(self.times) + 1, len(self.passed)
        return sparse.csr_array((self.weights, places), shape=shape)[1:]

    def log_sums(self, scores: FloatArray) -> FloatArray:
        """Return log sum(weight exp(score)) over the rows at risk, by event time."""
        top = scores.max(axis=0)
        leaving = self._leavers @ np.exp(np.maximum(scores - top, -_WIDEST_RANGE))
        return top + np.log(np.cumsum(leaving[::-1], axis=0)[::-1])

    def log_likelihood(self, scores: FloatArray) -> FloatArray:
        """Return Cox's partial log-likelihood, with Breslow's ties."""
        scores = np.maximum(scores, scores.max(axis=0) - _WIDEST_RANGE)
        return (self.weights * self.event) @ scores - self.n_events @ self.log_sums(
            scores
        )

    def log_hazards(
        self, scores: FloatArray, n_events: FloatArray | None = None
    ) -> FloatArray:
        """Return Breslow's log cumulative hazard at a score of 0, by `passed`.

        Gamma variates in the place of `n_events` make that a draw from its posterior.
        """
        counts = self.n_events if n_events is None else n_events
        # h_k = d_k / sum(weight exp(score))
        increments = (np.log(counts.clip(1e-300)).T - self.log_sums(scores).T).T
        before = np.full((1, *scores.shape[1:]), -np.inf)
        return np.logaddexp.accumulate(np.concatenate([before, increments]), axis=0)

    def log_hazard_variances(self, scores: FloatArray) -> FloatArray:
        """Return the posterior variances of `log_hazards`, given one score a row."""
        # Var log H = sum(d_k / sum_k^2) / H^2
        squares = np.logaddexp.accumulate(
            np.log(self.n_events) - 2 * self.log_sums(scores)
        )
        return np.append(0.0, np.exp(squares - 2 * self.log_hazards(scores)[1:]))

    def expected_events(self, scores: FloatArray) -> FloatArray:
        """Return each row's cumulative hazard at its own time."""
        return np.exp(self.log_hazards(scores)[self.passed] + scores)

    def kaplan_meier(self) -> FloatArray:
        """Return the probability of no event, by `passed`."""
        at_risk = np.cumsum(self._leavers.sum(axis=1)[::-1])[::-1]
        return np.append(1.0, np.cumprod((1 - self.n_events / at_risk).clip(0)))
