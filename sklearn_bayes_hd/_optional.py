"""Optional dependencies, imported when first used."""

from importlib import import_module
from types import ModuleType


def import_optional(module: str, *, extra: str, needed_by: str) -> ModuleType:
    """Import `module`, or say which extra provides it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise ImportError(
            f"{needed_by} needs {module.partition('.')[0]}, which comes with the "
            f"'{extra}' extra: sklearn-bayes-hd[{extra}]."
        ) from error
