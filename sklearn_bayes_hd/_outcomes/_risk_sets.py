"""Who is at risk at each event, and the estimates that need no more than that."""

import numpy as np
from scipy.special import digamma

from .._typing import BoolArray, FloatArray

# Rows further below the highest score than this count as if they were no lower.
_WIDEST_RANGE = 300.0
_FEW_LEAVERS = 1e-6


class RiskSets:
    """`passed` counts for each row the distinct event times up to its own time.

    A row is at risk at just those. Scores have the rows on their last axis. A curve has
    an entry for each value of `passed`.
    """

    def __init__(
        self, time: FloatArray, event: BoolArray, weights: FloatArray | None = None
    ) -> None:
        self.event = event
        self.weights = np.ones(len(time)) if weights is None else weights
        self.times = np.unique(time[event])
        self.passed = np.searchsorted(self.times, time, side="right")
        counts = np.bincount(self.passed, self.weights * event, len(self.times) + 1)
        self.n_events: FloatArray = counts[1:].astype(float)
        self.latest_first = np.argsort(-time, kind="stable")
        self._last_at_risk = np.cumsum(np.bincount(self.passed)[:0:-1])[::-1] - 1

    def log_likelihood(self, scores: FloatArray) -> FloatArray:
        """Return Cox's partial log-likelihood, with Breslow's ties."""
        scores = _below_zero(scores)
        own = scores @ (self.weights * self.event)
        return own - np.log(self._at_risk(np.exp(scores))) @ self.n_events

    def expected_events(self, scores: FloatArray) -> FloatArray:
        """Return each row's cumulative hazard at its own time."""
        ratios = np.exp(_below_zero(scores))
        return ratios * _curve(self.n_events / self._at_risk(ratios))[self.passed]

    def log_hazards(
        self, scores: FloatArray, counts: FloatArray | None = None
    ) -> FloatArray:
        """Return the log of the cumulative hazard, for a score of 0.

        Gamma variates as the `counts` of events make it a draw from its posterior.
        """
        counts = self.n_events if counts is None else counts
        hazards = _curve(counts * self._hazard_per_event(scores))
        with np.errstate(divide="ignore"):
            return np.log(hazards) - scores.max(axis=-1, keepdims=True)

    def log_hazard_variances(self, scores: FloatArray) -> FloatArray:
        """Return the posterior variances of `log_hazards`."""
        rates = self._hazard_per_event(scores)
        increments = self.n_events * rates
        # Var log H = sum(d rate^2) / H^2
        return np.append(
            [0.0], np.cumsum(increments * rates) / np.cumsum(increments) ** 2
        )

    def _hazard_per_event(self, scores: FloatArray) -> FloatArray:
        """That is 1 / sum(weight exp(score)) over the rows at risk, but for ties.

        Tied rows leave one after another (Efron 1977). Were they all to stay at risk,
        times in whole years would make survival look better than it is.
        """
        ratios, d = np.exp(_below_zero(scores)), self.n_events
        totals = self._at_risk(ratios)
        with_later = self._at_risk(ratios * self.event)
        leaving = -np.diff(with_later, append=0, axis=-1)
        shares = (leaving / totals).clip(_FEW_LEAVERS, 1)
        # The mean over j < d of 1 / (1 - share j / d)
        factors = (digamma(d / shares + 1) - digamma(d / shares - d + 1)) / shares
        return factors / totals

    def kaplan_meier(self) -> FloatArray:
        """Return the curve of the probability of no event."""
        hazards = self.n_events / self._at_risk(np.ones(len(self.event)))
        return np.append([1.0], np.cumprod((1 - hazards).clip(0)))

    def _at_risk(self, values: FloatArray) -> FloatArray:
        """Return their weighted sum over the rows at risk, by event time."""
        ordered = (values * self.weights).take(self.latest_first, axis=-1)
        return np.cumsum(ordered, axis=-1).take(self._last_at_risk, axis=-1)


def _below_zero(scores: FloatArray) -> FloatArray:
    return np.maximum(scores - scores.max(axis=-1, keepdims=True), -_WIDEST_RANGE)


def _curve(increments: FloatArray) -> FloatArray:
    sums = np.zeros((*increments.shape[:-1], increments.shape[-1] + 1))
    np.cumsum(increments, axis=-1, out=sums[..., 1:])
    return sums
