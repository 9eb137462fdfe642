"""Warnings that the chains disagree. Those of a finding come when it is read."""

from collections.abc import Callable, Iterable, Mapping
from inspect import currentframe
from traceback import walk_stack
from typing import Any

from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted

from .._warnings import warn

# Short chains pass the customary 1.01 by chance alone, so the warning is set higher.
R_HAT_WARNING = 1.1
# These read every attribute, for dir(), a notebook's summary and completion.
_LISTING_FUNCTIONS = ("__dir__", "getmembers", "attr_matches")


def _warn(message: str) -> None:
    callers = {frame.f_code.co_name for frame, _ in walk_stack(currentframe())}
    if callers.isdisjoint(_LISTING_FUNCTIONS):
        warn(message, ConvergenceWarning)


def warn_if_unsettled(model: Any, name: str) -> None:
    """Warn if the Monte Carlo error of this name in `diagnostics_` is too large."""
    summary = model.diagnostics_.get("chains")  # A format 1 fit has none.
    if summary and (error := summary["errors"][name]) > summary["limits"][name]:
        _warn(
            f"The chains disagree on the {name.replace('_', ' ')} (Monte Carlo error "
            f"{error:.2g}, limit {summary['limits'][name]:.2g}), so another "
            "random_state would give other answers. Raise n_warmup, and raise n_draws "
            f"from {model.n_draws_}."
        )


def warn_if_unmixed(diagnostics: Iterable[Mapping[str, Any]], subject: str) -> None:
    """Warn before reporting `subject`, if the traces behind it have not mixed."""
    r_hat = max((entry["r_hat"] for entry in diagnostics), default=1.0)
    if r_hat > R_HAT_WARNING:
        _warn(
            f"The chains disagree on {subject}: R-hat is {r_hat:#.3g}, above "
            f"{R_HAT_WARNING}. To rely on this result, raise n_warmup and n_draws."
        )


def checked_on_reading(check: Callable[[Any], None]) -> Any:
    """Turn a method into a fitted attribute of its name, which calls it when read."""
    name = check.__name__

    def read(model: Any) -> Any:
        check_is_fitted(model)
        check(model)
        return vars(model)[name]

    def write(model: Any, value: Any) -> None:
        vars(model)[name] = value

    return property(read, write, doc=check.__doc__)
