"""Reading times to an event, as people code them."""

import re
from datetime import date, timedelta
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._typing import BoolArray, FloatArray
from ._frames import as_frame, column_values
from ._values import refuse_missing, unmasked

_DAY = np.timedelta64(1, "D")
_N_SHOWN = 5
_NO_EVENT = re.compile(
    r"(?<!not )(\bcensor|\bcens\b|cnsr|alive|\bliving|\bsurviv(ed|ing|or)|free$|^no )"
)


def read_survival(y: Any) -> tuple[FloatArray, BoolArray]:
    """Return each row's time, and whether it ended in the event."""
    named = _two_columns(y)
    for name, values in named:
        refuse_missing(values, "y", f", in {name}")
    could_be = [_is_indicator(values) for _, values in named]
    if all(could_be):
        could_be = [isinstance(values[0], bool | np.bool_) for _, values in named]
        if sum(could_be) != 1:
            raise ValueError(
                f"Either column of y could be the event: {_described(named)}. Give the "
                "events as booleans, as by event == 1, and the times as numbers."
            )
    if not any(could_be):
        raise ValueError(
            f"One column of y must be the event, as booleans or 0 and 1, but "
            f"{_described(named)}. Convert it, as by status == 2 or status == 'dead'. "
            "If it tells several causes apart, use CompetingRisks: censoring the other "
            "causes would overstate the risk."
        )
    (name, events), (_, times) = named if could_be[0] else named[::-1]
    _refuse_the_opposite(
        name, is_record=isinstance(y, np.ndarray) and events.dtype == bool
    )
    return _without_rounding_error(
        read_times(times, "The times in y"), times.dtype
    ), events.astype(bool)


def _refuse_the_opposite(name: str, *, is_record: bool) -> None:
    """Raise if the events' column is named for having none."""
    words = " ".join(re.findall("[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)[1:]).lower()
    # Some of scikit-survival's arrays have their events under these two names.
    if _NO_EVENT.search(words) and not (is_record and words in ("cens", "censor")):
        raise ValueError(
            f"The events would be read from {name} of y, but that name says that 1 or "
            'True is no event. Pass pd.DataFrame({"event": status == 0, "time": time}),'
            " where status is that column. If 1 is the event, rename it."
        )


def _without_rounding_error(times: FloatArray, dtype: np.dtype) -> FloatArray:
    """Tie the times that differ only by rounding, as differences of two ages do."""
    n_digits = 5 if dtype == np.float32 else 10
    distinct, places = np.unique(times, return_inverse=True)
    is_first = np.diff(distinct, prepend=-np.inf) > distinct * 10.0 ** (1 - n_digits)
    ties, runs = distinct[is_first], np.cumsum(is_first) - 1
    for run in np.unique(runs[~is_first]):
        ties[run] = float(f"{ties[run]:.{n_digits}g}")
    return ties[runs[places]]


def read_times(times: Any, what: str = "times") -> FloatArray:
    """Return a vector of times. Time deltas become days."""
    values = np.atleast_1d(unmasked(times))
    if values.ndim != 1 or len(values) == 0:
        raise ValueError(
            f"{what} must be a number or a list; got shape {values.shape}."
        )
    if values.dtype == object and isinstance(values[0], timedelta | np.timedelta64):
        values = np.array([np.timedelta64(value, "us") for value in values])
    if values.dtype.kind == "M" or isinstance(values[0], date | np.datetime64):
        raise ValueError(f"{what} are dates. Subtract each patient's date of entry.")
    try:
        numbers = (
            values / _DAY if values.dtype.kind == "m" else values.astype(np.float64)
        )
    except (TypeError, ValueError) as error:
        raise ValueError(f"{what} must be numbers or time deltas: {error}.") from None
    is_valid = np.isfinite(numbers) & (numbers >= 0)
    if not is_valid.all():
        raise ValueError(
            f"{what} must be finite and not negative; got {numbers[~is_valid][0]}."
        )
    return np.abs(numbers)  # Without the sign of -0.0


def _two_columns(y: Any) -> list[tuple[str, NDArray[Any]]]:
    if y is None:
        raise ValueError("Survival requires y to be passed, but the target y is None.")
    if (frame := as_frame(y)) is not None:
        named = [
            (name, column_values(frame, j)) for j, name in enumerate(frame.columns)
        ]
    elif isinstance(y, np.ndarray) and y.dtype.names and y.ndim == 1:
        named = [(name, unmasked(y[name])) for name in y.dtype.names]
    else:
        y = unmasked(y)
        table = np.asarray(y, dtype=object if isinstance(y, list | tuple) else None)
        named = list(enumerate(table.T if table.ndim == 2 else [table]))
    if len(named) != 2:
        raise ValueError(
            f"y must have two columns, the event and the time; got {len(named)}. Pass "
            "np.column_stack([event, time]), where event is 0 for a censored row and 1 "
            "for any other."
        )
    if len(named[0][1]) == 0:
        raise ValueError("Input y has no rows.")
    return [(f"column {name!r}", values) for name, values in named]


def _is_indicator(values: NDArray[Any]) -> bool:
    if values.dtype != object:
        return values.dtype.kind in "biuf" and bool(
            np.all((values == 0) | (values == 1))
        )
    return all(
        isinstance(value, Real | np.bool_)
        and not isinstance(value, np.timedelta64)
        and value in (0, 1)
        for value in values
    )


def _described(named: list[tuple[str, NDArray[Any]]]) -> str:
    parts = []
    for name, values in named:
        distinct = list(dict.fromkeys(values.tolist()))
        shown = ", ".join(map(repr, distinct[:_N_SHOWN]))
        parts.append(f"{name} holds {shown}{', ...' * (len(distinct) > _N_SHOWN)}")
    return " and ".join(parts)
