"""One BLAS thread per task, so that results do not depend on `n_jobs`."""

import os
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache

from threadpoolctl import LibController, ThreadpoolController

_lock = threading.Lock()
_restore_shared = ExitStack()
_users_by_thread: Counter[int] = Counter()


def _forget_other_threads() -> None:
    """Mend a forked child, in which only the forking thread lives on."""
    for thread in set(_users_by_thread) - {threading.get_ident()}:
        del _users_by_thread[thread]
    _lock.release()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_lock.acquire,
        after_in_parent=_lock.release,
        after_in_child=_forget_other_threads,
    )


@cache
def _blas_libraries() -> list[LibController]:
    # Finding the libraries takes milliseconds, more than a prediction.
    return ThreadpoolController().select(user_api="blas").lib_controllers


def _has_a_limit_per_thread(library: LibController) -> bool:
    return library.internal_api == "mkl" or (
        library.internal_api == "openblas" and library.threading_layer == "openmp"
    )


def _set_limit(library: LibController, n_threads: int) -> None:
    # threadpoolctl ignores all threads but the first to limit a shared OpenBLAS, and
    # here the thread that lifts the limit need not be the one that set it.
    release = getattr(library, "clear_controlling_thread", lambda force: None)
    release(force=True)
    library.set_num_threads(n_threads)
    release(force=True)


@contextmanager
def single_threaded_blas() -> Iterator[None]:
    """Limit BLAS to one thread. A process-wide limit is lifted by its last user."""
    thread = threading.get_ident()
    with ExitStack() as restore_own:
        with _lock:
            for library in _blas_libraries():
                if (n_threads := library.num_threads) != 1:
                    is_own = _has_a_limit_per_thread(library)
                    restore = restore_own if is_own else _restore_shared
                    restore.callback(_set_limit, library, n_threads)
                    _set_limit(library, 1)
            _users_by_thread[thread] += 1
        try:
            yield
        finally:
            with _lock:
                _users_by_thread[thread] -= 1
                if _users_by_thread.total() == 0:
                    _users_by_thread.clear()
                    _restore_shared.close()
