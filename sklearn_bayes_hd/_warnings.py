"""Warnings that point at the user's own line."""

import sys
import warnings
from types import FrameType

_PACKAGE = __name__.partition(".")[0]


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    """Warn from the caller of the outermost function of this package."""
    frame: FrameType | None = sys._getframe()
    depth = stacklevel = 1
    while frame is not None:
        depth += 1
        if frame.f_globals.get("__name__", "").partition(".")[0] == _PACKAGE:
            stacklevel = depth
        frame = frame.f_back
    warnings.warn(message, category, stacklevel=stacklevel)
