"""What an entry means, whatever type carries it."""

import math
import numbers
import re
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from typing import Any, TypeAlias

import numpy as np

from ..._input import is_missing

# What a fit stores of an entry.
Level: TypeAlias = str | float | None
# What entries are compared by.
Meaning: TypeAlias = str | float | datetime | timedelta | None

INFINITY_ERROR = "Input X contains infinity, which cannot be a level."
# Sums such as 0.1 + 0.2, and pandas' CSV reader, are wrong beyond this many digits.
SIGNIFICANT_DIGITS = 13

_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", re.ASCII)
_PADDED_CODE = re.compile(r"0\d+(\.\d*)?", re.ASCII)
_DATE = re.compile(r"\d{4}([-/])\d\d\1\d\d([T ].*)?")
_DURATION = re.compile(r"(?:(-?\d{1,8}) days?,? \+?)?(\d\d?):(\d\d):(\d\d(?:\.\d+)?)")
_BYTES = re.compile(r"b'(.*)'")
_TRUTH = {"true": True, "false": False}
# Some CSV readers take these for missing values, and others for text.
_NULL_WORDS = {"na", "n/a", "#n/a", "<na>", "nan", "nat", "null", "none"}
_UNKNOWN_WORDS = {"missing", "unknown", "nd", "n.a.", "n.d.", "#value!", "#div/0!"}


def as_level(value: Any) -> Level:
    """Return a value as a plain string or number, or as None if it is missing."""
    if isinstance(value, np.datetime64 | np.timedelta64):
        value = value.astype(f"{value.dtype.kind}8[us]")
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, numbers.Real | Decimal):
        if math.isinf(value):
            raise ValueError(INFINITY_ERROR)
        return None if math.isnan(value) else float(value)
    if isinstance(value, complex):
        raise ValueError("Complex data not supported.")
    # Dates and intervals go by their text.
    return None if is_missing(value) else str(value)


def trimmed(level: Level) -> Level:
    """Drop the spaces around a word. A space alone is a symbol, and no text is none."""
    if not isinstance(level, str):
        return level
    return level.strip() or level or None


def meaning(level: Level) -> Meaning:
    """Return the number, boolean, date or duration that a level spells, or its text."""
    level = trimmed(level)
    if not isinstance(level, str):
        return level if level is None else _rounded(level)
    if _NUMBER.fullmatch(level) and math.isfinite(number := float(level)):
        return int(level) if level.lstrip("+-").isdecimal() else _rounded(number)
    if match := _BYTES.fullmatch(level):
        return meaning(match[1])
    if match := _DURATION.fullmatch(level):
        days, hours, minutes, seconds = (float(part or 0) for part in match.groups())
        return timedelta(days=days, hours=hours, minutes=minutes, seconds=seconds)
    if _DATE.fullmatch(level):
        return _parse_date(level)
    return _TRUTH.get(level.lower(), level)


def _rounded(number: float) -> float:
    # Whole numbers may be identifiers, and stay as they are.
    if isinstance(number, int) or number.is_integer():
        return number
    return float(f"{number:.{SIGNIFICANT_DIGITS}g}")


def _parse_date(text: str) -> datetime | str:
    try:
        moment = datetime.fromisoformat(text.replace("/", "-"))
        return moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment
    except (ValueError, OverflowError):
        return text


def kind_of(value: Meaning) -> str:
    """Return "number", "date", "duration", "text" or "missing"."""
    if isinstance(value, datetime | timedelta):
        return "date" if isinstance(value, datetime) else "duration"
    if value is None:
        return "missing"
    return "text" if isinstance(value, str) else "number"


def is_padded_code(level: Level) -> bool:
    """Tell whether a level is written as "007" is, and so is no mere quantity."""
    return isinstance(level, str) and bool(_PADDED_CODE.fullmatch(level.strip()))


def is_null_word(value: Meaning) -> bool:
    """Tell whether some CSV readers would make a missing value of this text."""
    return isinstance(value, str) and value.lower() in _NULL_WORDS


def marks_a_gap(text: str) -> bool:
    """Tell whether people write this text, as they do "?", for want of a value."""
    is_punctuation = not text.strip(" \t?-._*")
    return is_punctuation or is_null_word(text) or text.lower() in _UNKNOWN_WORDS
