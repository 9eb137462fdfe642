"""A time on each row, which ended in an event or was censored."""

from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator

from .._input import read_survival
from .._memory import batches
from .._typing import BoolArray, FloatArray, IntArray
from ._cox import Cox
from ._links import IdentityLink
from ._outcome import Outcome
from ._risk_sets import RiskSets

# With fewer events, a baseline hazard of its own would waste a cohort's evidence.
# Such cohorts share one, and each has an intercept. Many baselines would be slow.
_LEAST_EVENTS, _MOST_BASELINES = 40, 20


class Survival(IdentityLink, Outcome):
    """`y` holds records of "event" and "time", as scikit-survival's does.

    Scores are log hazard ratios. Their likelihood is Cox's, which ties the rows
    together, and is blind to a constant.
    """

    @staticmethod
    def read(y: Any, estimator: BaseEstimator) -> NDArray[Any]:
        time, event = read_survival(y)
        records = np.empty(len(time), dtype=[("event", bool), ("time", float)])
        records["event"], records["time"] = event, time
        return records

    @property
    def time(self) -> FloatArray:
        return self.y["time"]

    @property
    def event(self) -> BoolArray:
        return self.y["event"]

    @property
    def as_numbers(self) -> FloatArray:
        return np.where(self.event, self.time, -self.time)

    @cached_property
    def _baselines(self) -> IntArray:
        """Each row's baseline hazard. Small cohorts share number 0."""
        if self.cohorts is None:
            return np.zeros(len(self.y), dtype=np.intp)
        n_events = np.bincount(self.cohorts, self.event)
        largest = np.argsort(-n_events, kind="stable")[:_MOST_BASELINES]
        has_own = (n_events[self.cohorts] >= _LEAST_EVENTS) & np.isin(
            self.cohorts, largest
        )
        return np.where(has_own, 1 + self.cohorts, 0)

    @property
    def intercept_cohorts(self) -> IntArray:
        cohorts, shares = np.full(len(self.y), -1), self._baselines == 0
        if self.cohorts is not None:
            cohorts[shares] = np.unique(self.cohorts[shares], return_inverse=True)[1]
        return cohorts

    def risk_sets(self, weights: FloatArray | None = None) -> RiskSets:
        """Return the risk sets of all rows together, not stratified by cohort."""
        return RiskSets(self.time, self.event, weights)

    def _stratified(self, weights: FloatArray | None = None) -> RiskSets:
        return RiskSets(self.time, self.event, weights, self._baselines)

    @cached_property
    def _unweighted(self) -> RiskSets:
        return self._stratified()

    def likelihood(self, weights: FloatArray | None) -> Cox:
        return Cox(self._stratified(weights))

    @cached_property
    def targets(self) -> FloatArray:
        """The martingale residuals: the likelihood's slopes where all scores are 0."""
        return (self.event - self._unweighted.expected_events(0 * self.time))[None]

    @property
    def strata(self) -> IntArray:
        return self.event.astype(np.intp)

    def learnable(self) -> tuple[IntArray, Self]:
        return np.arange(int(self.event.any())), self

    def null_scores(self) -> FloatArray:
        return np.zeros(1)

    def loss(self, scores: FloatArray) -> tuple[float, FloatArray]:
        loss = -float(self._unweighted.log_likelihood(scores[0]))
        return loss, self.curvatures(scores) - self.event

    def curvatures(self, scores: FloatArray) -> FloatArray:
        return self._unweighted.expected_events(scores[0])[None]

    def total_log_likelihood(
        self, scores: FloatArray, mix: FloatArray, counts: FloatArray
    ) -> FloatArray:
        risk_sets = self._stratified(counts)
        draws = batches(mix.shape[1], len(counts), is_cached=True)
        parts = [risk_sets.log_likelihood(mix.T[some] @ scores[0].T) for some in draws]
        return np.concatenate(parts)
