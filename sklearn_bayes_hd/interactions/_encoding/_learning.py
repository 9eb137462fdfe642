"""The levels of a training column."""

from collections import Counter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..._input import SPLIT_ADVICE, look_like_sequences
from ._bins import EDGE_DTYPES, as_quantities, bin_names, count_distinct, learn_edges
from ._table import Column
from ._values import (
    Level,
    Meaning,
    as_level,
    is_null_word,
    is_padded_code,
    kind_of,
    marks_a_gap,
    meaning,
    trimmed,
)

MAX_UNBINNED_NUMBERS = 10
# So few dates are batches, and so few whole numbers written as text are codes.
MAX_CODES = 30
_KIND_ORDER = ("number", "date", "duration", "text", "missing")


class Levels(NamedTuple):
    """A column's categories, its inner bin edges if it is cut, and what looks wrong."""

    categories: NDArray[Any]
    edges: NDArray[Any] | None = None
    doubt: str | None = None


def learn_levels(column: Column, n_bins: int | None) -> Levels:
    """Return a training column's levels. No `n_bins` means that each value is a level.

    Categories are sorted: numbers, dates, durations, text, and None for missing values.
    """
    if column.is_declared_categorical:
        n_bins = None
    if column.levels.dtype != object:
        return _levels_of_quantities(column, "number", n_bins, MAX_UNBINNED_NUMBERS)

    levels = column.levels.tolist()
    n_rows_of: Counter[Meaning] = Counter()
    for level, count in zip(levels, column.counts.tolist(), strict=True):
        n_rows_of[meaning(level)] += count
    kind = None if n_bins is None else _kind_of_quantity(levels, n_rows_of)
    if kind is None:
        categories = _categories(levels)
        is_free = n_bins is not None
        return Levels(categories, None, _doubt(categories, column, is_free))

    is_stray = [kind_of(meaning(level)) not in (kind, "missing") for level in levels]
    most_unbinned = MAX_UNBINNED_NUMBERS if kind == "number" else MAX_CODES
    if kind == "number" and any(is_stray):
        # The stray text is why a CSV reader left the numbers as text.
        levels = [_as_number(level) for level in levels]
    elif kind == "number" and _are_whole_numbers_as_text(levels):
        most_unbinned = MAX_CODES
    cleaned = np.array(levels, dtype=object)
    cleaned[is_stray] = None
    return _levels_of_quantities(
        column._replace(levels=cleaned), kind, n_bins, most_unbinned
    )


def _kind_of_quantity(levels: list[Level], n_rows_of: Counter[Meaning]) -> str | None:
    """Return the kind of quantity that a column holds, or None if it holds names."""
    kinds = Counter(map(kind_of, n_rows_of))
    kind = max(EDGE_DTYPES, key=kinds.__getitem__)
    words = [
        value
        for value in n_rows_of
        if kind_of(value) not in (kind, "missing") and not marks_a_gap(str(value))
    ]
    if kinds[kind] <= len(words) or any(map(is_padded_code, levels)):
        return None
    if kinds[kind] <= MAX_CODES and words:
        # A word that is about as common as the numbers is a level, as in 2, 4, "more".
        usual = np.median([n for v, n in n_rows_of.items() if kind_of(v) == kind])
        if max(n_rows_of[word] for word in words) >= max(usual / 8, 3):
            return None
    return kind


def _as_number(level: Level) -> Level:
    value = meaning(level)
    return value if isinstance(value, int | float) else None


def _are_whole_numbers_as_text(levels: list[Level]) -> bool:
    present = [level for level in levels if trimmed(level) is not None]
    return all(isinstance(v, str) and isinstance(meaning(v), int) for v in present)


def _levels_of_quantities(
    column: Column, kind: str, n_bins: int | None, most_unbinned: int
) -> Levels:
    quantities = as_quantities(column.levels, kind)
    if n_bins is None or count_distinct(quantities) <= most_unbinned:
        return Levels(_categories(list(map(as_level, column.levels.tolist()))))
    edges = learn_edges(quantities[column.positions], n_bins, kind)
    names = bin_names(edges) + [None] * bool(np.isnan(quantities).any())
    return Levels(np.array(names, dtype=object), edges)


def _categories(levels: list[Level]) -> NDArray[Any]:
    """Return one spelling of each meaning: a number, or else the shortest text."""
    spellings: dict[tuple[float, Any, str], Level] = {}
    for level in sorted(map(trimmed, levels), key=_plainness):
        value = meaning(level)
        # Codes such as "01" and "001" may differ, though their numbers do not.
        code = str(level) if is_padded_code(level) else ""
        # "NA" stands last, where it would if a CSV reader had made it missing.
        rank = _KIND_ORDER.index(kind_of(value)) + is_null_word(value) / 2
        spellings.setdefault((rank, value, code), level)
    return np.array([spellings[key] for key in sorted(spellings)], dtype=object)


def _plainness(level: Level) -> tuple[bool, int, str]:
    return isinstance(level, str), len(str(level)), str(level)


def _doubt(categories: NDArray[Any], column: Column, is_free: bool) -> str | None:
    """Say what is probably unintended in a column of names, if anything."""
    words = [level for level in categories.tolist() if isinstance(level, str)]
    is_sparse = len(words) > max(MAX_UNBINNED_NUMBERS, len(column.positions) / 2)
    if (is_sparse or len(words) > 64) and look_like_sequences(words):
        return f"holds sequences, and each whole one is a level. {SPLIT_ADVICE}"
    if not is_free:
        return None
    if is_sparse:
        return (
            f"holds {len(words)} different texts, such as {words[0]!r}, in "
            f"{len(column.positions)} rows, so little can be learned of each. Convert "
            "numbers and dates, and drop identifiers."
        )
    seen: dict[str, str] = {}
    for word in words:
        if (other := seen.setdefault(word.casefold(), word)) != word:
            return (
                f"holds both {other!r} and {word!r}, which count as two levels. If "
                "that is meant, list the column in categorical_features."
            )
    return None
