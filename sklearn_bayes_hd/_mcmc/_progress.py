"""The progress bar of `verbose=1`."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from .._optional import import_optional


class Progress:
    """Counts steps, from any thread. Without a bar it shows nothing."""

    def __init__(self, bar: Any = None, title: str = "") -> None:
        self._bar, self._n_expected = bar, 0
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


@contextmanager
def progress_bar(title: str | None) -> Iterator[Progress]:
    """Show a bar while the block runs. No title, no bar."""
    if title is None:
        yield Progress()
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
        yield Progress(bar, title)
        bar.refresh()  # In a notebook, rich would leave the bar short of its end.
