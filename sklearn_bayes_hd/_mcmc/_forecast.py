"""Saying early that a fit will be long."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

logger = logging.getLogger("sklearn_bayes_hd")

# The first steps are far from the posterior, and say little about the later ones.
_UNTIMED_SECONDS, _TIMED_SECONDS = 1.0, 1.5
_LONG_SECONDS = 120.0
# Chains commonly run on to this many times their first round.
_LIKELY_GROWTH = 2


@dataclass
class Forecast:
    """Logs, once, how long a fit will take if that is minutes. It changes no result.

    One chain times its steps, in whichever process it runs. `spare_steps` counts those
    that the budget allows beyond the rounds that are planned.
    """

    subject: str
    advice: str
    chains_per_worker: float
    spare_steps: int = 0
    is_logged: bool = False
    _planned_steps: int = 0
    _growth: int = 1
    _steps: int = 0
    _seconds: float = 0.0
    _elapsed: float = 0.0

    def plan(self, n_steps: int) -> None:
        """Add a round. Only of the first is it a guess that others will follow."""
        self._growth = 1 if self._planned_steps else _LIKELY_GROWTH
        self._planned_steps += n_steps

    def observe(self, n_steps: int, seconds: float) -> None:
        """Take in the time of the latest steps."""
        self._elapsed += seconds
        if self._elapsed < _UNTIMED_SECONDS:
            return
        self._steps += n_steps
        self._seconds += seconds
        if self._seconds < _TIMED_SECONDS:
            return
        per_step = self.chains_per_worker * self._seconds / self._steps
        self.announce(per_step * self._planned_steps, per_step * self.spare_steps)

    def announce(self, planned: float, spare: float = 0.0) -> None:
        """Log the seconds that the fit will take and may add, if they are many."""
        most = planned + spare
        if self.is_logged or min(self._growth * planned, most) < _LONG_SECONDS:
            return
        self.is_logged = True
        estimate = f"about {_minutes(planned)}"
        if most > 1.5 * planned:
            estimate += f", and up to {_minutes(most)} if it is slow to settle"
        logger.warning("%s will take %s. %s", self.subject, estimate, self.advice)

    @contextmanager
    def timing_inner_chains(self) -> Iterator[None]:
        """Let the chains that an ensemble's task runs feed this forecast."""
        outer = inner_forecast.set(self)
        try:
            yield
        finally:
            inner_forecast.reset(outer)


inner_forecast: ContextVar[Forecast | None] = ContextVar("forecast", default=None)


def _minutes(seconds: float) -> str:
    minutes = round(seconds / 60)
    return f"{minutes} minute{'s' * (minutes > 1)}"
