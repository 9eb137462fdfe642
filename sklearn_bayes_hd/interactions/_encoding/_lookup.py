"""Finding entries among a column's levels."""

from collections import Counter
from collections.abc import Hashable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._bins import EDGE_DTYPES, as_quantities, find_bins, kind_of_edges
from ._values import Level, as_level, is_null_word, kind_of, meaning, trimmed

UNSEEN = -1


class Codes(NamedTuple):
    """Each level's position among the categories, and the text taken as missing."""

    codes: NDArray[np.intp]
    strays: list[Level]


def encode_levels(
    levels: NDArray[Any], categories: NDArray[Any], edges: NDArray[Any] | None
) -> Codes:
    """Find each level among the categories. One that is not there gets `UNSEEN`."""
    codes = np.empty(len(levels), dtype=np.intp)
    by_name = np.arange(len(levels))
    if edges is not None:
        quantities = as_quantities(levels, kind_of_edges(edges))
        codes[:] = find_bins(quantities, edges, were_float32=levels.dtype == np.float32)
        by_name = np.flatnonzero(np.isnan(quantities))
    exact = {category: code for code, category in enumerate(categories.tolist())}
    named = [as_level(level) for level in levels[by_name].tolist()]
    if all(level in exact for level in named):
        codes[by_name] = [exact[level] for level in named]
        return Codes(codes, [])

    aliases, kind = _aliases(exact), _kind_of_column(categories, edges)
    strays = []
    for position, level in zip(by_name, named, strict=True):
        found = (aliases[key] for key in _keys(level) if key in aliases)
        codes[position] = exact[level] if level in exact else next(found, UNSEEN)
        is_exact = trimmed(level) in exact
        if kind and not is_exact and kind_of(meaning(level)) not in (kind, "missing"):
            codes[position] = exact.get(None, UNSEEN)
            strays.append(level)
    return Codes(codes, strays)


def _keys(level: Level) -> Iterator[tuple[str, Hashable]]:
    """Yield what a level may be matched by, from the strictest to the loosest."""
    yield "spelling", trimmed(level)
    yield "meaning", (value := meaning(level))
    if value is None or is_null_word(value):
        yield "null", None
    if isinstance(value, str):
        yield "letters", " ".join(value.casefold().split())
    elif isinstance(value, float) and not value.is_integer():
        yield "float32", float(np.float32(value))


def _aliases(code_of: dict[Level, int]) -> dict[tuple[str, Hashable], int]:
    """Return the code of every key that only one category has."""
    pairs = [(key, code) for level, code in code_of.items() for key in _keys(level)]
    n_holders = Counter(key for key, _ in pairs)
    return {key: code for key, code in pairs if n_holders[key] == 1}


def _kind_of_column(categories: NDArray[Any], edges: NDArray[Any] | None) -> str | None:
    """Return the one kind of quantity that a column's levels are, if they are."""
    if edges is not None:
        return kind_of_edges(edges)
    kinds = {kind_of(meaning(level)) for level in categories.tolist()} - {"missing"}
    return kinds.pop() if len(kinds) == 1 and kinds <= {*EDGE_DTYPES} else None
