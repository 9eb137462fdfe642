"""The progress bar of `verbose=1`."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from .._optional import import_optional


@contextmanager
def progress_bar(title: str | None, n_steps: int) -> Iterator[Callable[[int], None]]:
    """Yield a thread-safe function that adds finished steps. No title, no bar."""
    if title is None:
        yield lambda _: None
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
        # Chains in other processes report only when they end, maybe hours apart.
        speed_estimate_period=math.inf,
        redirect_stdout=False,
        redirect_stderr=False,
    ) as bar:
        task = bar.add_task(title, total=n_steps)
        bar.advance(task, 0)  # The speed is measured from the first report.
        yield lambda steps: bar.advance(task, steps)
        bar.refresh()  # In a notebook, rich would leave the bar short of its end.
