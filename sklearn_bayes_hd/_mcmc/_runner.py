"""Running chains, with progress and resuming."""

import time
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._tasks import Progress, raise_if_stopped, report_progress, run_tasks
from .._typing import FloatArray
from ._chain import ChainOpener, SavedChain, Schedule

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


def _first_step(checkpoint: Checkpoint, schedule: Schedule) -> int:
    traces = checkpoint.traces
    return 0 if traces is None else schedule.n_warmup + len(traces)


def _run_chain(
    run: tuple[ChainOpener, Schedule], checkpoint: Checkpoint
) -> tuple[Checkpoint, bool]:
    """Finish one chain, in blocks short enough for progress and interrupts.

    Also tell whether it could report its progress.
    """
    open_chain, schedule = run
    bit_generator = _generator_at(checkpoint.generator_state)
    chain = open_chain(schedule, bit_generator, checkpoint.saved)
    traces = [] if checkpoint.traces is None else [checkpoint.traces]
    start, block, has_reported = _first_step(checkpoint, schedule), 1, True
    while start < schedule.n_steps:
        raise_if_stopped()
        stop = min(start + block, schedule.n_steps)
        began = time.perf_counter()
        rows = chain.advance(start, stop)
        seconds = max(time.perf_counter() - began, 1e-6)
        traces.append(rows[max(schedule.n_warmup - start, 0) :])
        has_reported = report_progress(stop - start)
        # Grow slowly: early steps can be far cheaper than later ones.
        block = max(1, min(2 * block, int(block * _BLOCK_SECONDS / seconds)))
        start = stop
    saved = SavedChain(*chain.save())
    finished = Checkpoint(_state_of(bit_generator), saved, np.concatenate(traces))
    return finished, has_reported


def run_one_chain(
    open_chain: ChainOpener,
    schedule: Schedule,
    seed: int,
    n_draws_after: Callable[[FloatArray], int],
) -> SavedChain:
    """Run a new chain inside a task, with no assessment and no progress of its own.

    It then goes on to as many draws as its first traces call for.
    """
    run = partial(run_chains, open_chain, n_jobs=1, progress=Progress())
    (chain,) = run(schedule, new_checkpoints(np.random.default_rng(seed), 1))
    assert chain.traces is not None
    if (n_draws := n_draws_after(chain.traces)) > schedule.n_draws:
        (chain,) = run(schedule._replace(n_draws=n_draws), [chain])
    assert chain.saved is not None
    return chain.saved


def run_chains(
    open_chain: ChainOpener,
    schedule: Schedule,
    checkpoints: list[Checkpoint],
    *,
    n_jobs: int | None,
    progress: Progress,
) -> list[Checkpoint]:
    """Run each chain to the end of the schedule, as one joblib task.

    Chains in other processes move the progress bar only when they finish.
    """
    n_steps = schedule.n_steps - _first_step(checkpoints[0], schedule)
    progress.expect(n_steps * len(checkpoints))
    finished, run = [], (open_chain, schedule)
    for checkpoint, has_reported in run_tasks(
        _run_chain, run, checkpoints, n_jobs=n_jobs, report=progress.advance
    ):
        finished.append(checkpoint)
        if not has_reported:
            progress.advance(n_steps)
    return finished
