"""Recognising whole sequences, such as DNA, where a column for each symbol is meant."""

from typing import Any

import numpy as np

SPLIT_ADVICE = (
    "For a column of each position in a sequence, use "
    "sklearn_bayes_hd.datasets.split_sequences."
)
_SHORTEST = 4


def look_like_sequences(strings: list[str]) -> bool:
    """Tell whether the strings are of one length, and of letters and gaps alone."""
    lengths = {len(string) for string in strings}
    if len(lengths) != 1 or min(lengths) < _SHORTEST:
        return False
    symbols = set("".join(strings)) - {"-", "*"}
    return symbols <= {"0", "1"} or "".join(symbols).isalpha()


def refuse_bare_strings(X: Any) -> None:
    """Raise if X is a list or a single column of strings, with no second dimension."""
    is_list = isinstance(X, list | tuple)
    if not is_list and len(getattr(X, "shape", (0, 0))) != 1:
        return
    first = next(iter(X if is_list else np.asarray(X)), None)
    if isinstance(first, str | bytes):
        raise ValueError(
            "Expected a 2D table, got a 1D list of strings. Reshape your data to one "
            f"row for each case. {SPLIT_ADVICE}"
        )
