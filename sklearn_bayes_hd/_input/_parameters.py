"""Checks of parameters, with errors that name the cause."""

import math
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from .._typing import Seed


def _refusal(name: str, allowed: str, value: object) -> str:
    return f"{name} must be {allowed}; got {value!r}."


def _is_one_of(value: object, options: Collection[str | None]) -> bool:
    return (value is None or isinstance(value, str)) and value in options


def _alternatives(options: Collection[str | None]) -> str:
    return "".join(f" or {option!r}" for option in options)


def check_int(
    value: Any, name: str, *, low: int, also: Collection[str | None] = ()
) -> None:
    """Require an integer of at least `low`, or one of the values in `also`."""
    if _is_one_of(value, also):
        return
    message = _refusal(name, f"an integer >= {low}{_alternatives(also)}", value)
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise TypeError(message)
    if int(value) < low:
        raise ValueError(message)


def check_real(
    value: Any,
    name: str,
    *,
    low: float = -math.inf,
    high: float = math.inf,
    closed: str = "neither",
    also: Collection[str | None] = (),
) -> None:
    """Require a number in an interval, or one of the values in `also`.

    `closed` is "left", "right", "both" or "neither". NaN is in no interval.
    """
    if _is_one_of(value, also):
        return
    left, right = closed in ("left", "both"), closed in ("right", "both")
    interval = f"{'[' if left else '('}{low:g}, {high:g}{']' if right else ')'}"
    message = _refusal(name, f"a number in {interval}{_alternatives(also)}", value)
    if isinstance(value, bool) or not isinstance(value, Real):
        raise TypeError(message)
    number = float(value)
    at_closed_end = (left and number == low) or (right and number == high)
    if not (low < number < high or at_closed_end):
        raise ValueError(message)


def check_option(value: Any, name: str, options: Collection[str | None]) -> None:
    """Require one of `options`."""
    if not _is_one_of(value, options):
        allowed = "one of " + ", ".join(map(repr, options))
        raise ValueError(_refusal(name, allowed, value))


def check_bool(value: Any, name: str) -> None:
    """Require True or False."""
    if not isinstance(value, bool | np.bool_):
        raise TypeError(_refusal(name, "True or False", value))


def check_n_jobs(value: Any) -> None:
    """Require what joblib takes for a number of workers."""
    message = _refusal("n_jobs", "None or a non-zero integer", value)
    if isinstance(value, bool) or not isinstance(value, Integral | None):
        raise TypeError(message)
    if value == 0:
        raise ValueError(message)


def check_level(level: float) -> tuple[float, float]:
    """Return the two quantiles that bound a central interval of mass `level`."""
    check_real(level, "level", low=0, high=1)
    return (1 - level) / 2, (1 + level) / 2


def check_seed(random_state: Any) -> None:
    """Require something that `as_generator` accepts."""
    if isinstance(random_state, np.random.RandomState | np.random.Generator):
        return
    try:
        check_int(random_state, "random_state", low=0, also=(None,))
    except (TypeError, ValueError) as error:
        allowed = "an integer >= 0, a RandomState, a Generator or None"
        raise type(error)(_refusal("random_state", allowed, random_state)) from None


def check_run_parameters(estimator: Any) -> None:
    """Check `random_state`, `verbose` and `n_jobs`, which say how a fit is run."""
    check_seed(estimator.random_state)
    if not isinstance(estimator.verbose, bool):
        check_int(estimator.verbose, "verbose", low=0)
    check_n_jobs(estimator.n_jobs)


def as_generator(random_state: Seed) -> np.random.Generator:
    """Return a generator; None draws on numpy's global state, as in scikit-learn."""
    check_seed(random_state)
    if random_state is None or isinstance(random_state, np.random.RandomState):
        legacy = check_random_state(random_state)
        return np.random.default_rng(legacy.randint(2**32, size=4, dtype=np.uint32))
    return np.random.default_rng(random_state)
