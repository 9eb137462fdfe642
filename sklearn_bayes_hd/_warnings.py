"""Warnings that point at the user's own line."""

import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from types import FrameType

# NumPy's is the frame of `ignore_underflow`, which wraps the public methods.
_INNER_PACKAGES = __name__.partition(".")[0], "numpy"
_is_muted = ContextVar("is_muted", default=False)


@contextmanager
def muted() -> Iterator[None]:
    """Give none of this package's warnings in this thread, of rows that it made."""
    token = _is_muted.set(True)
    try:
        yield
    finally:
        _is_muted.reset(token)


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    """Warn from the caller of the outermost function of this package."""
    if _is_muted.get():
        return
    frame: FrameType | None = sys._getframe()
    depth = stacklevel = 1
    while frame is not None:
        depth += 1
        if frame.f_globals.get("__name__", "").partition(".")[0] in _INNER_PACKAGES:
            stacklevel = depth
        frame = frame.f_back
    warnings.warn(message, category, stacklevel=stacklevel)
