"""Saying early that a fit will be long."""

import logging
import math
from dataclasses import dataclass

logger = logging.getLogger("sklearn_bayes_hd")

_TIMED_SECONDS = 2.0
_LONG_SECONDS = 120.0


@dataclass
class Forecast:
    """Logs, once, how long a fit will take if that is minutes. It changes no result.

    One chain times its steps, in whichever process it runs. `steps_left` and
    `most_steps_left` count a chain's steps: the planned ones, and the budget's.
    """

    subject: str
    advice: str
    chains_per_worker: int
    steps_left: int = 0
    most_steps_left: int = 0
    is_logged: bool = False
    _steps: int = 0
    _seconds: float = 0.0

    def observe(self, n_steps: int, seconds: float) -> None:
        """Take in the time of the latest steps."""
        self._steps += n_steps
        self._seconds += seconds
        if self.is_logged or self._seconds < _TIMED_SECONDS:
            return
        per_step = self.chains_per_worker * self._seconds / self._steps
        planned, most = per_step * self.steps_left, per_step * self.most_steps_left
        if planned < _LONG_SECONDS:
            return
        self.is_logged = True
        estimate = f"about {math.ceil(planned / 60)} minutes"
        if most > 1.5 * planned:
            estimate += f", and up to {math.ceil(most / 60)} if it is slow to settle"
        logger.warning("%s will take %s. %s", self.subject, estimate, self.advice)
