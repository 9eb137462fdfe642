"""What every model of times to an event has: risks, curves and their limits."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import Tags, check_consistent_length

from .._input import (
    check_bool,
    check_level,
    read_times,
    read_weights,
    warn_if_misaligned,
)
from .._numerics import ignore_underflow
from .._outcomes import Survival, concordance
from .._rows import Rows
from .._typing import FloatArray, IntArray, Matrix
from .._warnings import warn
from ._adaptation import Adaptation
from ._cohorts import CohortModel

_MOST_LOG_HAZARD = 50.0
# A cohort's baseline hazard is shrunk towards the shared one, which has the weight of
# this many patients at risk.
_PRIOR_PATIENTS = 50


class FollowUp(NamedTuple):
    """The training rows' distinct event times, last time, and Kaplan-Meier curve.

    A curve has an entry for each number of event times that have passed, from 0.
    """

    times: FloatArray
    last_time: float
    kaplan_meier: FloatArray
    horizons: FloatArray

    def passed(self, times: FloatArray) -> IntArray:
        return np.searchsorted(self.times, times, side="right")


@dataclass(frozen=True, eq=False)
class SurvivalCurve:
    """A step function, which is ``y[k]`` from the time ``x[k]`` on, and 1 before."""

    x: FloatArray
    y: FloatArray

    @property
    def domain(self) -> tuple[float, float]:
        return 0.0, float(self.x[-1])

    def __call__(self, times: ArrayLike) -> Any:
        values = read_times(times)
        _warn_if_late(values, self.x[-1])
        steps = np.append([1.0], self.y)[np.searchsorted(self.x, values, side="right")]
        return steps if np.ndim(times) else steps[0]


class BaseSurvival(CohortModel):
    """A proportional hazards model, defined by `_fit` and two methods of new rows."""

    _outcome = Survival

    @abstractmethod
    def _risks(self, X: Matrix) -> FloatArray:
        """Return the log hazard ratios of checked rows."""

    @abstractmethod
    def _survival(self, X: Matrix, passed: IntArray) -> FloatArray:
        """Return the probabilities of no event, by row and entry of `passed`.

        Each entry is a count of distinct training event times that have gone by.
        """

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags

    def _remember(self, rows: Rows) -> None:
        super()._remember(rows)
        outcome = rows.outcome
        assert isinstance(outcome, Survival)
        if not outcome.event.any():
            raise ValueError(
                f"y holds no event: all {len(rows.y)} times are censored. An event is "
                "1 or True."
            )
        risk_sets = outcome.risk_sets(rows.weights)
        self.unique_times_ = np.unique(outcome.time)
        horizons = np.quantile(outcome.time[outcome.event], np.linspace(0.2, 0.8, 7))
        last_time = float(self.unique_times_[-1])
        follow_up = FollowUp(
            risk_sets.times, last_time, risk_sets.kaplan_meier(), horizons
        )
        self._follow_up_ = follow_up._asdict()

    def _adapted_risks(self, X: Matrix) -> FloatArray:
        risks, adaptation = self._risks(X), self._adaptation
        return adaptation.scores(X, risks[None])[0] if adaptation else risks

    def _adapted_survival(self, X: Matrix, passed: IntArray) -> FloatArray:
        if not (adaptation := self._adaptation):
            return self._survival(X, passed)
        return survival_at(
            self._adapted_risks(X)[:, None] + adaptation.log_hazards[passed]
        )

    def _link_scores(self, X: Matrix) -> FloatArray:
        return self._risks(X)[None]

    def _baseline(
        self, outcome: Survival, scores: FloatArray, prior: Any = None
    ) -> FloatArray:
        """Return these rows' log cumulative hazard, by `passed` training event times.

        Where few rows are at risk, its increments are shrunk towards those of `prior`,
        another log cumulative hazard.
        """
        times, risk_sets = self._follow_up_["times"], outcome.risk_sets()
        passed = np.searchsorted(risk_sets.times, times, side="right")
        own = risk_sets.log_hazards(scores[0])[np.append([0], passed)]
        if prior is None:
            return own
        n_at_risk = len(outcome.y) - np.searchsorted(np.sort(outcome.time), times)
        trust = n_at_risk / (n_at_risk + _PRIOR_PATIENTS)
        own, prior = np.diff(np.exp(np.minimum([own, prior], _MOST_LOG_HAZARD)))
        with np.errstate(divide="ignore"):
            return np.log(np.append([0.0], np.cumsum(prior + trust * (own - prior))))

    def _calibrated(
        self, own: Adaptation, outcome: Survival, scores: FloatArray, variance: float
    ) -> tuple[Adaptation, float]:
        follow_up, scores = FollowUp(**self._follow_up_), scores + own.shift[:, None]
        if (prior := self._cohort_table_.get("shared_baseline")) is None:
            average = np.full((1, self._width), np.nan)
            curve = self._survival(average, np.arange(len(follow_up.times) + 1))[0]
            prior = _log_hazards_of(curve) - self._risks(average)
        log_expected = scores[0] + prior[follow_up.passed(outcome.time)]
        # The cohort's hazard ratio has a gamma prior, and its events are Poisson.
        shape = 1 / variance + np.sum(
            outcome.event & (outcome.time <= follow_up.last_time)
        )
        rate = 1 / variance + np.exp(log_expected.clip(max=_MOST_LOG_HAZARD)).sum()
        change = np.log(shape / rate)
        baseline = self._baseline(outcome, scores + change, prior)
        return own._replace(shift=own.shift + change, log_hazards=baseline), 1 / shape

    def _passed(self, times: ArrayLike) -> IntArray:
        follow_up, values = FollowUp(**self._follow_up_), read_times(times)
        _warn_if_late(values, follow_up.last_time)
        return follow_up.passed(values)

    def _migrate(self, version: int) -> None:
        super()._migrate(version)
        if version < 4:
            self._follow_up_ = self.__dict__.pop("_cohort_")

    @ignore_underflow
    def predict(self, X: Matrix) -> FloatArray:
        """Return the log hazard ratio to an average training row. Higher means sooner.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            Rows to predict.

        Returns
        -------
        risk : ndarray of shape (n_samples,)
            Each row's risk score.
        """
        return self._adapted_risks(self._check_new_rows(X))

    @ignore_underflow
    def predict_survival(self, X: Matrix, times: ArrayLike) -> FloatArray:
        """Return the probability of no event by each time.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            Rows to predict.
        times : float or array-like of shape (n_times,)
            In the units of the training times, or in days if those were time deltas.
            A time past the last follow-up gets the last value, with a warning.

        Returns
        -------
        survival : ndarray of shape (n_samples, n_times)
            The probabilities.
        """
        return self._adapted_survival(self._check_new_rows(X), self._passed(times))

    @ignore_underflow
    def predict_survival_function(
        self, X: Matrix, return_array: bool = False
    ) -> NDArray[Any]:
        """Return each row's whole survival curve, as scikit-survival's models do.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            Rows to predict.
        return_array : bool, default=False
            Whether to return the probabilities at ``unique_times_``.

        Returns
        -------
        curves : ndarray of shape (n_samples,) or (n_samples, n_unique_times)
            For each row a step function, which can be called with times and has the
            attributes ``x`` and ``y``. With `return_array`, the values of ``y``.
        """
        X = self._check_new_rows(X)
        check_bool(return_array, "return_array")
        passed, places = np.unique(
            self._passed(self.unique_times_), return_inverse=True
        )
        table = self._adapted_survival(X, passed)[:, places]
        if return_array:
            return table
        return np.array([SurvivalCurve(self.unique_times_, row) for row in table])

    def score(
        self, X: Matrix, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> float:
        """Return Harrell's concordance: see :func:`~metrics.concordance_index`.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            Test rows.
        y : array-like of shape (n_samples, 2), or structured array
            Their events and times.
        sample_weight : array-like of shape (n_samples,), default=None
            How many times each row counts.

        Returns
        -------
        score : float
            1 if higher risks always have their events first, and 0.5 by chance.
        """
        risks, outcome = self.predict(X), Survival(Survival.read(y, self))
        check_consistent_length(risks, outcome.y)
        warn_if_misaligned(X, y)
        weights = (
            None if sample_weight is None else read_weights(sample_weight, len(risks))
        )
        return concordance(outcome.time, outcome.event, risks, weights)


class BayesianSurvival(BaseSurvival):
    """A model that also knows how sure it is of a curve."""

    @abstractmethod
    def _survival_limits(
        self, X: Matrix, passed: IntArray, levels: tuple[float, float]
    ) -> FloatArray:
        """Return posterior quantiles of the `_survival` values, along a last axis."""

    @ignore_underflow
    def predict_interval(
        self, X: Matrix, times: ArrayLike, level: float = 0.9
    ) -> FloatArray:
        """Return credible limits of each row's true probability of no event.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            Rows to predict.
        times : float or array-like of shape (n_times,)
            As for :meth:`predict_survival`.
        level : float, default=0.9
            Posterior probability between the limits.

        Returns
        -------
        limits : ndarray of shape (n_samples, n_times, 2)
            Lower and upper limits.
        """
        X = self._check_new_rows(X)
        passed, levels = self._passed(times), check_level(level)
        limits = self._survival_limits(X, passed, levels)
        if not (adaptation := self._adaptation):
            return limits
        before = _log_hazards_of(self._survival(X, passed))
        after = _log_hazards_of(self._adapted_survival(X, passed))
        moved = adaptation.limits(
            _log_hazards_of(limits[..., ::-1]), before, after, levels[0]
        )
        return survival_at(moved[..., ::-1])


def follow_up_of(model: BaseSurvival) -> FollowUp:
    """Return what a fitted model knows of its training times."""
    return FollowUp(**model._follow_up_)


def survival_at(log_hazards: FloatArray) -> FloatArray:
    """Return exp(-H), for the logs of cumulative hazards H."""
    return np.exp(-np.exp(np.minimum(log_hazards, _MOST_LOG_HAZARD)))


@np.errstate(divide="ignore")
def _log_hazards_of(survival: FloatArray) -> FloatArray:
    return np.minimum(np.log(-np.log(survival)), _MOST_LOG_HAZARD)


def _warn_if_late(times: FloatArray, last_time: float) -> None:
    if times.max() > last_time:
        warn(
            f"The time {times.max():g} is past the last follow-up in training, at "
            f"{last_time:g}. Nothing is known of it, and it gets that time's value."
        )
