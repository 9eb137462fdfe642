"""One BLAS thread per chain, so that results do not depend on `n_jobs`."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController

_lock = threading.Lock()
_restore = ExitStack()
_n_users = 0


@cache
def _blas_libraries() -> ThreadpoolController:
    # Finding the libraries takes milliseconds, more than a prediction.
    return ThreadpoolController().select(user_api="blas")


@contextmanager
def single_threaded_blas() -> Iterator[None]:
    """Limit BLAS to one thread. The limit is process-wide: its last user lifts it."""
    global _n_users
    with _lock:
        if _n_users == 0:
            _restore.enter_context(_blas_libraries().limit(limits=1))
        _n_users += 1
    try:
        yield
    finally:
        with _lock:
            _n_users -= 1
            if _n_users == 0:
                _restore.close()
