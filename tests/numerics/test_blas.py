"""The limit on BLAS threads, shared by threads and inherited by forks."""

import multiprocessing
import os
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from sklearn_bayes_hd._numerics import _blas, single_threaded_blas


def blas_threads():
    return {i["num_threads"] for i in threadpool_info() if i["user_api"] == "blas"}


def test_the_blas_limit_lasts_until_its_last_user_leaves():
    with threadpool_limits(2, user_api="blas"), ThreadPoolExecutor(1) as other_thread:
        before, later_user = blas_threads(), single_threaded_blas()
        with single_threaded_blas():
            other_thread.submit(later_user.__enter__).result()
        assert other_thread.submit(blas_threads).result() <= {1}
        other_thread.submit(later_user.__exit__, None, None, None).result()
        assert blas_threads() == before


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_fork_while_another_thread_sets_the_limit():
    is_held, has_forked = threading.Event(), threading.Event()

    def hold():
        with single_threaded_blas():
            with _blas._lock:
                is_held.set()
                has_forked.wait(0.2)
            has_forked.wait(60)

    def in_child():
        with single_threaded_blas():
            pass
        assert blas_threads() == before

    with threadpool_limits(2, user_api="blas"), ThreadPoolExecutor(1) as other_thread:
        before = blas_threads()
        other_thread.submit(hold)
        is_held.wait()
        child = multiprocessing.get_context("fork").Process(target=in_child)
        child.start()
        has_forked.set()
        child.join(30)
        child.kill()
    assert child.exitcode == 0
