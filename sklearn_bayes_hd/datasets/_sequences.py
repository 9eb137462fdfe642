"""Tables from sequences, such as DNA or text."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike, NDArray

from .._input import check_int

_CODON, _LONGER_THAN_WORDS = 3, 10


def split_sequences(strings: Iterable[str]) -> NDArray[np.str_]:
    """Turn strings of one length into a table with a column for each position.

    Parameters
    ----------
    strings : list, array, series or one-column frame of str
        One sequence for each case.

    Returns
    -------
    X : ndarray of shape (n_strings, length)
        The characters.

    Examples
    --------
    >>> from sklearn_bayes_hd.datasets import split_sequences
    >>> split_sequences(["GATT", "ACAT"]).tolist()
    [['G', 'A', 'T', 'T'], ['A', 'C', 'A', 'T']]
    """
    is_sized = hasattr(strings, "__len__")
    listed = np.asarray(strings if is_sized else list(strings), dtype=object)
    if listed.ndim == 2 and listed.shape[1] == 1:
        listed = listed[:, 0]
    if listed.ndim != 1 or not listed.size:
        raise ValueError(
            f"strings must be a list or a single column; got shape {listed.shape}."
        )
    texts = [s.decode() if isinstance(s, bytes) else s for s in listed]
    for row, text in enumerate(texts):
        if not isinstance(text, str) or not text:
            raise ValueError(f"Row {row} of strings holds {text!r}, not a sequence.")
        if len(text) != len(texts[0]):
            raise ValueError(
                f"strings must all have one length, but row 0 has {len(texts[0])} "
                f"characters and row {row} has {len(text)}."
            )
    return np.array(texts).view("U1").reshape(len(texts), -1)


def make_windows(
    sequence: str | bytes | ArrayLike, length: int
) -> tuple[NDArray[Any], NDArray[Any]]:
    """Turn sequences into rows from which to predict each next symbol.

    Parameters
    ----------
    sequence : str, bytes, array-like of shape (n_symbols,), or a list of these
        The symbols in order. Those of a string are its characters. No window spans two
        sequences, and one that is too short for a window gives none.

        A list of strings is read as several sequences if they are DNA or RNA, long and
        mostly distinct, or too few for a window. Otherwise it is one sequence of
        words. To leave no doubt, nest it:
        ``[words]``, or ``[list(s) for s in strings]``.
    length : int
        The number of symbols in a window.

    Returns
    -------
    X : ndarray of shape (n_windows, length)
        Every window that a symbol follows, with the latest symbol in the last column.
    y : ndarray of shape (n_windows,)
        The symbol after each window.

    Examples
    --------
    >>> from sklearn_bayes_hd.datasets import make_windows
    >>> X, y = make_windows("bayes", 3)
    >>> X.tolist(), y.tolist()
    ([['b', 'a', 'y'], ['a', 'y', 'e']], ['e', 's'])
    >>> make_windows(["GATTA", "CCGT"], 3)[1].tolist()
    ['T', 'A', 'T']
    """
    check_int(length, "length", low=1)
    length = int(length)
    sequences = [_symbols(one) for one in _as_several(sequence, length)]
    if not (usable := [symbols for symbols in sequences if len(symbols) > length]):
        raise ValueError(
            f"sequence must have more than length={length} symbols; got "
            f"{max(map(len, sequences))}."
        )
    windows = [sliding_window_view(symbols[:-1], length) for symbols in usable]
    return np.concatenate(windows), np.concatenate([s[length:] for s in usable])


def _as_several(sequence: Any, length: int) -> list[Any]:
    if isinstance(sequence, str | bytes) or not np.iterable(sequence):
        return [sequence]
    items = list(
        sequence if isinstance(sequence, list | tuple) else np.asarray(sequence)
    )
    if not items or not all(map(np.iterable, items)):
        return [sequence]
    if all(isinstance(item, str | bytes) for item in items):
        return items if _are_sequences(items, length) else [sequence]
    return items


def _are_sequences(strings: list[Any], length: int) -> bool:
    """Tell a list of sequences from one sequence of words or of named states."""
    if len(strings) <= length:
        return max(map(len, strings)) > 1  # As words they would give no window.
    n_characters = sum(map(len, strings))
    if n_characters <= max(length, _CODON) * len(strings):
        return False
    is_dna = set("".join(map(str, strings)).upper()) <= set("ACGTUN-")
    # Words are short, and they recur.
    is_long = n_characters >= _LONGER_THAN_WORDS * len(strings)
    return is_dna or (is_long and 2 * len(set(strings)) > len(strings))


def _symbols(sequence: Any) -> NDArray[Any]:
    if isinstance(sequence, str | bytes):
        return np.array(list(sequence))
    symbols = np.asarray(sequence)
    if symbols.ndim != 1:
        raise ValueError(
            f"A sequence must be a string or have one dimension; got {symbols.ndim}."
        )
    return symbols
