"""The runner, with a chain that only draws random numbers."""

import threading
import time
from functools import partial

import numpy as np
import pytest
from joblib import parallel_config
from numpy.testing import assert_array_equal, assert_equal
from threadpoolctl import threadpool_limits

from sklearn_bayes_hd._mcmc import SavedChain, Schedule, _runner
from sklearn_bayes_hd._tasks import Progress, _run

from ..numerics.test_blas import blas_threads


class CountingChain:
    """Each step gives its own index and a number made from half a random word."""

    def __init__(self, on_advance, schedule, bit_generator, saved):
        self.on_advance = on_advance
        self.rng = np.random.Generator(bit_generator)
        self.n_steps = 0 if saved is None else saved.state["n_steps"]

    def advance(self, start, stop):
        assert start == self.n_steps < stop
        self.on_advance(start, stop)
        self.n_steps = stop
        numbers = self.rng.random(stop - start, dtype=np.float32)
        return np.column_stack([np.arange(start, stop), numbers])

    def save(self):
        return SavedChain({"n_steps": self.n_steps}, {})


def do_nothing(start, stop):
    pass


def run(
    n_draws=20,
    *,
    on_advance=do_nothing,
    after=None,
    n_chains=3,
    n_jobs=None,
    progress=None,
):
    checkpoints = after or _runner.new_checkpoints(np.random.default_rng(0), n_chains)
    return _runner.run_chains(
        partial(CountingChain, on_advance),
        Schedule(n_warmup=5, n_draws=n_draws),
        checkpoints,
        n_jobs=n_jobs,
        progress=progress or Progress(),
    )


def test_traces_hold_every_draw_and_no_warm_up():
    for chain in run():
        assert_array_equal(chain.traces[:, 0], np.arange(5, 25))


def test_chains_have_their_own_streams_whatever_their_number():
    assert len({chain.traces[0, 1] for chain in run()}) == 3
    assert_equal(run(n_chains=5)[:3], run())


@pytest.mark.parametrize("n_earlier", [1, 2, 20])
def test_a_resumed_run_equals_one_run(n_earlier):
    assert_equal(run(after=run(n_earlier)), run())


def test_blocks_grow_while_steps_are_fast_and_shrink_when_slow(monkeypatch):
    now, blocks = 0.0, []

    def spend_time(start, stop):
        nonlocal now
        now += (stop - start) * (0.001 if start < 500 else 0.04)
        blocks.append(stop - start)

    monkeypatch.setattr(_runner.time, "perf_counter", lambda: now)
    run(700, on_advance=spend_time, n_chains=1)
    assert blocks[:4] == [1, 2, 4, 8]
    assert max(blocks) == pytest.approx(100, abs=1)
    assert blocks[-2] == 2


@pytest.mark.parametrize("n_jobs", [None, 1, 2, 3])
def test_as_many_threads_run_as_were_asked_for(n_jobs):
    n_threads, threads = n_jobs or 1, set()
    all_at_once = threading.Barrier(n_threads, timeout=60)

    def meet(start, stop):
        threads.add(threading.get_ident())
        if start == 0:
            all_at_once.wait()

    assert_equal(run(on_advance=meet, n_chains=6, n_jobs=n_jobs), run(n_chains=6))
    assert len(threads) == n_threads


def test_an_error_in_one_chain_stops_the_others():
    first, busy = threading.Lock(), []

    def fail_once(start, stop):
        if start > 0 and first.acquire(blocking=False):
            raise FloatingPointError("from a chain")
        busy.append(start)
        time.sleep(0.05)
        busy.remove(start)

    with pytest.raises(FloatingPointError, match="from a chain"):
        run(10**12, on_advance=fail_once, n_jobs=2)
    assert busy == []


def test_a_backend_that_cannot_stream_results(monkeypatch):
    monkeypatch.setattr(
        "joblib.parallel.ThreadingBackend.supports_return_generator", False
    )
    with parallel_config("threading"):
        in_threads = run(n_jobs=2)
    monkeypatch.undo()
    assert_equal(in_threads, run())


@pytest.mark.parametrize("reaches_the_bar", [True, False])
def test_every_step_is_reported_once(monkeypatch, reaches_the_bar):
    earlier, reports = run(8), []
    progress = Progress()
    progress.advance = reports.append
    if not reaches_the_bar:  # As in another process.
        cut_off = _run._Supervisor()
        monkeypatch.setattr(_run, "_Supervisor", lambda report: cut_off)
    run(20, after=earlier, n_jobs=2, progress=progress)
    assert sum(reports) == 3 * 12
    assert (reports == [12, 12, 12]) is not reaches_the_bar


def test_chains_use_one_blas_thread_and_restore_the_limit():
    with threadpool_limits(2, user_api="blas"):
        before, seen = blas_threads(), set()
        run(1, on_advance=lambda start, stop: seen.update(blas_threads()), n_jobs=2)
        assert seen <= {1}
        assert blas_threads() == before
