"""How far a fit is: the bar of `verbose=1`, and the notice that it will be long."""

import logging
import math
from collections.abc import Iterator
from contextlib import contextmanager
from time import perf_counter
from typing import Any

from .._optional import import_optional
from ._run import is_inside_a_task

logger = logging.getLogger("sklearn_bayes_hd")

# The first steps say little about the later ones.
_TIMED_SECONDS, _LONG_SECONDS = 15, 120


class Progress:
    """Counts steps, from any thread. With `advice`, it logs once if they are slow."""

    def __init__(self, title: str = "", advice: str = "", bar: Any = None) -> None:
        self._title, self._advice, self._bar = title, advice, bar
        self._began, self._n_expected, self._n_done = perf_counter(), 0, 0
        if bar is not None:
            self._task = bar.add_task(title, total=None)

    def expect(self, n_steps: int) -> None:
        """Add steps to the total."""
        self._n_expected += n_steps
        if self._bar is not None:
            self._bar.update(self._task, total=self._n_expected)
            self.advance(0)  # The speed is measured from the first report.

    def advance(self, n_steps: int) -> None:
        """Add finished steps."""
        if self._bar is not None:
            self._bar.advance(self._task, n_steps)
        self._n_done += n_steps
        elapsed = perf_counter() - self._began
        total = elapsed * self._n_expected / max(self._n_done, 1)
        if self._advice and elapsed >= _TIMED_SECONDS and total >= _LONG_SECONDS:
            advice, self._advice = self._advice, ""
            message = "Fitting %s will take about %.0f minutes or more. %s"
            logger.warning(message, self._title, total / 60, advice)


@contextmanager
def progress_of(estimator: Any, advice: str) -> Iterator[Progress]:
    """Follow a fit while the block runs. An ensemble speaks for its members."""
    title, advice = type(estimator).__name__, "" if is_inside_a_task() else advice
    if not estimator.verbose:
        yield Progress(title, advice)
        return
    rich = import_optional("rich.progress", extra="progress", needed_by="verbose=1")
    with rich.Progress(
        rich.TextColumn("{task.description}"),
        rich.BarColumn(),
        rich.TaskProgressColumn(),
        rich.TimeElapsedColumn(),
        rich.TextColumn("elapsed,"),
        rich.TimeRemainingColumn(),
        rich.TextColumn("left"),
        # Tasks in other processes report only when they end, maybe hours apart.
        speed_estimate_period=math.inf,
        redirect_stdout=False,
        redirect_stderr=False,
    ) as bar:
        yield Progress(title, advice, bar)
        bar.refresh()  # In a notebook, rich would leave the bar short of its end.


def check_size(count: int, what: str, *, slow: int, most: int, advice: str) -> None:
    """Refuse more than `most` of something, and give notice of more than `slow`."""
    if count > most:
        raise ValueError(f"A fit takes at most {most} {what}; got {count}. {advice}")
    if count > slow and not is_inside_a_task():
        logger.warning("A fit with %d %s can take minutes. %s", count, what, advice)
