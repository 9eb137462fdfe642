"""Running tasks through joblib, so that an interrupt or an error stops them all."""

import pickle
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

from sklearn.utils.parallel import Parallel, delayed

from .._numerics import ignore_underflow, single_threaded_blas


class _Stopped(Exception):
    """Ends a task whose result nobody waits for any more."""


class _Supervisor:
    """The link between a caller and its tasks. Sent to another process, it is cut."""

    def __init__(self, report: Callable[[int], None] | None = None) -> None:
        self.report = report
        self.stopped = False
        self._n_running = 0
        self._changed = threading.Condition()

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return type(self), ()

    @contextmanager
    def running(self) -> Iterator[None]:
        with self._changed:
            self._n_running += 1
        outer = _supervisors.set((*_supervisors.get(), self))
        try:
            yield
        finally:
            _supervisors.reset(outer)
            with self._changed:
                self._n_running -= 1
                self._changed.notify_all()

    def stop_and_wait(self) -> None:
        with self._changed:
            self.stopped = True
            self._changed.wait_for(lambda: self._n_running == 0)


# Those of the tasks that this thread is inside, outermost first.
_supervisors: ContextVar[tuple[_Supervisor, ...]] = ContextVar("tasks", default=())


def raise_if_stopped() -> None:
    """End the running task if its caller has given up. Long tasks call this often."""
    if any(supervisor.stopped for supervisor in _supervisors.get()):
        raise _Stopped


def report_progress(n_steps: int) -> bool:
    """Pass a task's steps to its `report`; tell whether that could be reached."""
    report = _supervisors.get()[-1].report
    if report is not None:
        report(n_steps)
    return report is not None


def is_inside_a_task() -> bool:
    return bool(_supervisors.get())


@dataclass(frozen=True)
class _Job:
    """What all tasks have in common, the data included."""

    function: Callable[[Any, Any], Any]
    shared: Any

    def __sizeof__(self) -> int:
        # Dask sends an argument that it knows to be large to the cluster once. Any
        # other goes through the scheduler with each task.
        arrays: list[pickle.PickleBuffer] = []
        rest = pickle.dumps(self, protocol=5, buffer_callback=arrays.append)
        return len(rest) + sum(memoryview(array).nbytes for array in arrays)


@ignore_underflow
def _run_task(job: _Job, item: Any, supervisor: _Supervisor) -> Any:
    with supervisor.running(), single_threaded_blas():
        raise_if_stopped()
        return job.function(job.shared, item)


def _results_in_order(tasks: Iterable[Any], n_jobs: int | None) -> Iterable[Any]:
    # A batch of several tasks would leave other workers idle.
    options = {"n_jobs": n_jobs, "prefer": "threads", "batch_size": 1}
    try:
        parallel = Parallel(**options, return_as="generator")
    except ValueError:  # This backend can only return all results at once.
        parallel = Parallel(**options)
    return parallel(tasks)


def run_tasks(
    function: Callable[[Any, Any], Any],
    shared: Any,
    items: Iterable[Any],
    *,
    n_jobs: int | None,
    report: Callable[[int], None] | None = None,
) -> Iterator[Any]:
    """Yield ``function(shared, item)`` for each item in order, with one BLAS thread.

    Tasks run in threads unless the user has chosen a backend. No thread is left running
    when the iterator ends or is closed.
    """
    job, supervisor = _Job(function, shared), _Supervisor(report)
    tasks = (delayed(_run_task)(job, item, supervisor) for item in items)
    try:
        yield from _results_in_order(tasks, n_jobs)
    finally:
        supervisor.stop_and_wait()
