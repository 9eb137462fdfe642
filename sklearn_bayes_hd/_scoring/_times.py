"""The metrics of predictions for censored times, perhaps with competing causes."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from .._outcomes import count_pairs
from .._typing import BoolArray, FloatArray, IntArray
from ._classes import auc_scorer
from ._limits import Metrics, Prior

_MOST_STEPS, _LAST_STEP = 50, 0.02


@dataclass(frozen=True)
class ObservedTimes:
    """A row `has_ended` by any cause, and has the `event` if by the cause of interest.

    Predictions hold the log hazard ratio, and then the event's risk by each horizon.
    """

    time: FloatArray
    event: BoolArray
    has_ended: BoolArray
    horizons: tuple[float, ...] = ()

    @property
    def target(self) -> FloatArray:
        return np.column_stack([self.event, self.time > np.median(self.time)]) * 1.0

    def take(self, rows: IntArray) -> Self:
        time, event, has_ended = self.time[rows], self.event[rows], self.has_ended[rows]
        return replace(self, time=time, event=event, has_ended=has_ended)

    @property
    def end(self) -> float:
        """Return the last time, or infinity if all who were left by then had ended."""
        last = self.time.max()
        return np.inf if self.has_ended[self.time == last].all() else float(last)

    def check_horizons(self) -> None:
        if max(self.horizons, default=0) > self.end:
            raise ValueError(
                f"times holds {max(self.horizons):g}, but follow-up ends at "
                f"{self.end:g}, and nothing is known of the rows that were still free "
                "of the event."
            )

    @cached_property
    def _order(self) -> IntArray:
        """An event comes just before a censoring at its time."""
        return np.lexsort((~self.event, ~self.has_ended, self.time))

    @cached_property
    def _sorted(self) -> Self:
        return self.take(self._order)

    def uncensored(self, weights: FloatArray) -> FloatArray:
        """Return the weights of sorted rows, over their chance to be still followed."""
        # Kaplan-Meier's curve of the censoring, one row at a time
        kept = 1 - weights * ~self.has_ended / _from_here_on(weights)
        adjusted = weights.copy()
        adjusted[:, 1:] /= np.cumprod(kept[:, :-1], axis=1)
        return adjusted

    def by_horizon(self, weights: FloatArray) -> list[FloatArray]:
        """Return for each horizon the weights of sorted rows as controls and as cases.

        Rows whose fate is known by then also stand for those that were censored.
        """
        adjusted, result = self.uncensored(weights), []
        for horizon in self.horizons:
            # A row that is censored at the horizon itself is free of the event.
            is_past = np.where(
                self.has_ended, self.time <= horizon, self.time < horizon
            )
            n_past = is_past.sum()
            known = adjusted * (is_past & self.has_ended)
            if n_past < len(is_past):
                factor = adjusted[:, [n_past]] / weights[:, [n_past]]
                known[:, n_past:] = factor * weights[:, n_past:]
            elif not self.has_ended[-1]:  # Follow-up ends too soon.
                known[:] = np.nan
            is_case = is_past & self.event
            result.append(np.array([known * ~is_case, known * is_case]))
        return result

    def as_classes(self) -> list[FloatArray]:
        """Return `by_horizon` for the rows as they are, by class and row."""
        weights = self._sorted.by_horizon(np.ones((1, len(self.time))))
        return [by_class[:, 0, np.argsort(self._order)] for by_class in weights]

    def weigh(self, weights: FloatArray, prior: Prior) -> list[FloatArray]:
        """Return the weights that `scorer` needs, as a list.

        First come those of the sorted rows, then those of the prior's concordant and
        discordant pairs, and then those of controls and cases at each horizon.
        """
        weights = weights.take(self._order, 1)
        # One more patient, whose pairs are right or wrong by chance
        pairs = self._n_pairs.mean() * np.array([prior.weights(0.5) for _ in range(2)])
        by_horizon = self._sorted.by_horizon(weights) if self.horizons else []
        return [weights, pairs, *map(prior.add_patient, by_horizon)]

    def scorer(
        self, predictions: FloatArray
    ) -> Callable[[list[FloatArray], Prior], Metrics]:
        scores, *risks = predictions[self._order].T
        time, event = self._sorted.time, self._sorted.event
        lead = self._sorted._pairs(scores) - self._sorted._pairs(-scores)
        concordance = _concordance_scorer(self._n_pairs, lead)
        slope, aucs = _slope_scorer(time, event, scores), [*map(auc_scorer, risks)]

        def score(weights: list[FloatArray], prior: Prior) -> Metrics:
            metrics = {
                "concordance": concordance(*weights[:2]),
                "calibration slope": slope(weights[0]),
            }
            for horizon, (controls, cases), risk, auc in zip(
                self.horizons, weights[2:], risks, aucs, strict=True
            ):
                n_cases, n_controls = cases.sum(axis=1), controls.sum(axis=1)
                error = cases @ (1 - risk) ** 2 + controls @ risk**2
                # The error of predicting the observed risk for every row
                null_error = n_cases * n_controls / (n_cases + n_controls)
                null_error[null_error == 0] = np.nan
                expected = weights[0] @ risk / weights[0].sum(axis=1)
                observed = n_cases / (n_cases + n_controls)
                metrics[f"AUC at {horizon:g}"] = auc(cases, controls)
                metrics[f"Brier skill at {horizon:g}"] = 1 - error / null_error
                metrics[f"observed / expected at {horizon:g}"] = observed / expected
            return metrics

        return score

    def _pairs(self, risks: FloatArray | None) -> FloatArray:
        return count_pairs(self.time, self.event, risks, np.ones(len(self.time)))

    @cached_property
    def _n_pairs(self) -> FloatArray:
        return self._sorted._pairs(None)


def aalen_johansen(observed: ObservedTimes) -> tuple[FloatArray, FloatArray]:
    """Return the rows' times in order, and the share with the event by each.

    Without competing causes, that is 1 less Kaplan-Meier's curve.
    """
    rows = observed._sorted
    weights = rows.uncensored(np.ones((1, len(rows.time))))[0]
    return rows.time, np.cumsum(weights * rows.event) / len(weights)


def cox_slope(time: FloatArray, event: BoolArray, x: FloatArray) -> tuple[float, float]:
    """Return the coefficient of Cox's regression on x, and its standard error."""
    order = np.lexsort((~event, time))
    fit = _CoxFit(time[order], event[order], x[order])
    with np.errstate(all="ignore"):
        weights = np.ones((1, len(x)))
        slope = fit.slopes(weights, 0.0, 1e-7)
        if not np.isfinite(slope[0]):
            return slope[0], np.nan
        return slope[0], fit.derivatives(weights, slope)[1][0] ** -0.5


def _from_here_on(values: FloatArray) -> FloatArray:
    return np.cumsum(values[..., ::-1], axis=-1)[..., ::-1]


def _concordance_scorer(
    n_pairs: FloatArray, lead: FloatArray
) -> Callable[[FloatArray, FloatArray], FloatArray]:
    """`lead` is each row's number of concordant pairs, less its discordant ones."""
    # Equal scores count as half right.
    counts = np.array([n_pairs + lead, n_pairs - lead]) / 2
    totals = counts.sum(axis=1, keepdims=True)

    def concordance(weights: FloatArray, prior_pairs: FloatArray) -> FloatArray:
        # To first order, the pairs weigh the square of their rows' mean weight.
        right, wrong = (counts @ weights.T) ** 2 / (2 * totals.clip(1)) + prior_pairs
        return right / (right + wrong)

    return concordance


def _slope_scorer(
    time: FloatArray, event: BoolArray, x: FloatArray
) -> Callable[[FloatArray], FloatArray]:
    order = np.lexsort((~event, time))
    fit = _CoxFit(time[order], event[order], x[order])
    start = fit.slopes(np.ones((1, len(x))), 0.0, 1e-7)[0]
    if not np.isfinite(start):
        return lambda weights: np.full(len(weights), start)
    return lambda weights: fit.slopes(weights.take(order, 1), start, _LAST_STEP)


class _CoxFit:
    """Cox's regression on x, for rows in order of time, with Efron's ties."""

    def __init__(self, time: FloatArray, event: BoolArray, x: FloatArray) -> None:
        self.x, self.events = x - x.mean(), np.flatnonzero(event)
        ends = time[self.events]
        self.first = np.searchsorted(time, ends)
        n_tied = np.searchsorted(ends, ends, "right") - np.searchsorted(ends, ends)
        self.past = self.first + n_tied
        self.gone = (self.events - self.first) / n_tied

    def derivatives(
        self, weights: FloatArray, slopes: FloatArray
    ) -> tuple[FloatArray, FloatArray]:
        """Return each draw's score and information."""
        linear = slopes[:, None] * self.x
        terms = weights * np.exp(linear - linear.max(axis=1, keepdims=True))
        sums, moments = np.zeros((len(weights), len(self.x) + 1)), []
        for _ in range(3):
            sums[:, :-1] = _from_here_on(terms)
            at_risk = sums.take(self.first, 1)
            moments.append(at_risk + self.gone * (sums.take(self.past, 1) - at_risk))
            terms *= self.x
        means, own = moments[1] / moments[0], weights.take(self.events, 1)
        variances = moments[2] / moments[0] - means**2
        return np.vecdot(own, self.x[self.events] - means), np.vecdot(own, variances)

    def slopes(self, weights: FloatArray, start: float, last_step: float) -> FloatArray:
        """Return each draw's coefficient, by Newton's method. It may be infinite."""
        own = self.x[self.events]
        is_top, is_bottom = (
            np.all(own == extreme.accumulate(self.x[::-1])[::-1][self.first])
            for extreme in (np.maximum, np.minimum)
        )
        if is_top or is_bottom:
            end = np.nan if is_top and is_bottom else np.inf if is_top else -np.inf
            return np.full(len(weights), end)
        slopes, active = np.full(len(weights), start), np.arange(len(weights))
        unit, current = 1 / self.x.std(), np.array([start])
        for _ in range(_MOST_STEPS):
            steps = np.divide(*self.derivatives(weights, current))
            # Far from the optimum, a whole step overshoots it.
            most = unit + np.abs(current) / 2
            slopes[active] += steps.clip(-most, most)
            goes_on = np.abs(steps) > last_step * unit
            if not goes_on.any():
                break
            active, weights = active[goes_on], weights[goes_on]
            current = slopes[active]
        return slopes
