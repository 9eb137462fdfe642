"""Running chains through joblib, with progress, interrupts and resuming."""

import pickle
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.parallel import Parallel, delayed

from .._numerics import ignore_underflow, single_threaded_blas
from .._typing import FloatArray
from ._chain import ChainOpener, SavedChain, Schedule
from ._forecast import Forecast
from ._progress import Progress

_BLOCK_SECONDS = 0.1


class Checkpoint(NamedTuple):
    """Where a chain stands. Before its first step it has only a generator state."""

    generator_state: NDArray[np.uint64]
    saved: SavedChain | None = None
    traces: FloatArray | None = None  # a row for each draw


def new_checkpoints(rng: np.random.Generator, n_chains: int) -> list[Checkpoint]:
    """Return independently seeded chains that have not started."""
    seeds = np.random.SeedSequence(rng.integers(2**32, size=4)).spawn(n_chains)
    return [Checkpoint(_state_of(np.random.SFC64(seed))) for seed in seeds]


def _state_of(bit_generator: np.random.SFC64) -> NDArray[np.uint64]:
    state: Any = bit_generator.state
    spare_half = np.array([state["has_uint32"], state["uinteger"]], dtype=np.uint64)
    return np.concatenate([state["state"]["state"], spare_half])


def _generator_at(state: NDArray[np.uint64]) -> np.random.SFC64:
    bit_generator = np.random.SFC64(0)
    bit_generator.state = {
        "bit_generator": "SFC64",
        "state": {"state": state[:4]},
        "has_uint32": int(state[4]),
        "uinteger": int(state[5]),
    }
    return bit_generator


class _Supervisor:
    """The link between `fit` and its chains. Sent to another process, it is cut."""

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
        try:
            yield
        finally:
            with self._changed:
                self._n_running -= 1
                self._changed.notify_all()

    def stop_and_wait(self) -> None:
        with self._changed:
            self.stopped = True
            self._changed.wait_for(lambda: self._n_running == 0)


@dataclass(frozen=True)
class _Job:
    """What all chains have in common, the data included."""

    open_chain: ChainOpener
    schedule: Schedule

    def __sizeof__(self) -> int:
        # Dask sends an argument that it knows to be large to the cluster once. Any
        # other goes through the scheduler with each task.
        arrays: list[pickle.PickleBuffer] = []
        rest = pickle.dumps(self, protocol=5, buffer_callback=arrays.append)
        return len(rest) + sum(memoryview(array).nbytes for array in arrays)


def _first_step(checkpoint: Checkpoint, schedule: Schedule) -> int:
    traces = checkpoint.traces
    return 0 if traces is None else schedule.n_warmup + len(traces)


class _Outcome(NamedTuple):
    checkpoint: Checkpoint
    has_reported: bool = True
    has_forecast: bool = False


@ignore_underflow
def _run_chain(
    job: _Job,
    checkpoint: Checkpoint,
    supervisor: _Supervisor,
    forecast: Forecast | None,
) -> _Outcome:
    """Finish one chain."""
    schedule = job.schedule
    with supervisor.running(), single_threaded_blas():
        if supervisor.stopped:
            return _Outcome(checkpoint)
        bit_generator = _generator_at(checkpoint.generator_state)
        chain = job.open_chain(schedule, bit_generator, checkpoint.saved)
        traces = [] if checkpoint.traces is None else [checkpoint.traces]
        start, block = _first_step(checkpoint, schedule), 1
        while start < schedule.n_steps:
            if supervisor.stopped:
                return _Outcome(checkpoint)
            stop = min(start + block, schedule.n_steps)
            began = time.perf_counter()
            rows = chain.advance(start, stop)
            seconds = max(time.perf_counter() - began, 1e-6)
            traces.append(rows[max(schedule.n_warmup - start, 0) :])
            if supervisor.report is not None:
                supervisor.report(stop - start)
            if forecast is not None:
                forecast.observe(stop - start, seconds)
            # Grow slowly: early steps can be far cheaper than later ones.
            block = max(1, min(2 * block, int(block * _BLOCK_SECONDS / seconds)))
            start = stop
        saved = SavedChain(*chain.save())
    finished = Checkpoint(_state_of(bit_generator), saved, np.concatenate(traces))
    has_forecast = forecast is not None and forecast.is_logged
    return _Outcome(finished, supervisor.report is not None, has_forecast)


def results_in_order(tasks: Iterable[Any], n_jobs: int | None) -> Iterable[Any]:
    """Run joblib tasks, in threads unless the user has chosen a backend."""
    # A batch of several chains would leave other workers idle.
    options = {"n_jobs": n_jobs, "prefer": "threads", "batch_size": 1}
    try:
        parallel = Parallel(**options, return_as="generator")
    except ValueError:  # This backend can only return all results at once.
        parallel = Parallel(**options)
    return parallel(tasks)


def run_chains(
    open_chain: ChainOpener,
    schedule: Schedule,
    checkpoints: list[Checkpoint],
    *,
    n_jobs: int | None,
    progress: Progress,
    forecast: Forecast | None = None,
) -> list[Checkpoint]:
    """Run each chain to the end of the schedule, as one joblib task.

    Chains in other processes move the progress bar only when they finish.
    """
    n_steps = schedule.n_steps - _first_step(checkpoints[0], schedule)
    progress.expect(n_steps * len(checkpoints))
    if forecast is not None:
        forecast.steps_left = n_steps
    job, supervisor = _Job(open_chain, schedule), _Supervisor(progress.advance)
    tasks = (
        delayed(_run_chain)(job, checkpoint, supervisor, None if i else forecast)
        for i, checkpoint in enumerate(checkpoints)
    )
    finished = []
    try:
        for outcome in results_in_order(tasks, n_jobs):
            finished.append(outcome.checkpoint)
            if not outcome.has_reported:
                progress.advance(n_steps)
            if forecast is not None:
                forecast.is_logged |= outcome.has_forecast
    finally:
        supervisor.stop_and_wait()
    return finished
