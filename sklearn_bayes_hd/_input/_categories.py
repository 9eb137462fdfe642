"""Covariates of text or categories, as dummies: the map from X's columns to a design's.

A design has X's columns in their places, and then the further dummies of any category
with over two levels.
"""

from collections import Counter
from collections.abc import Callable
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from .._typing import BoolArray, FloatArray, IntArray, Matrix
from .._warnings import warn
from ._features import as_number
from ._frames import as_frame, column_values, declared_levels, take_columns
from ._labels import warn_of_spellings
from ._values import is_missing, plain_text, unmasked

GAP = "(missing)"
_MOST_LEVELS = 100
# With more distinct numbers than this, some text among them is a mistake.
_MOST_NUMBERED_LEVELS = 10


class Coding(NamedTuple):
    """The number of X's columns, and the levels of some. The reference comes first."""

    n_inputs: int
    positions: list[int]
    levels: list[list[str]]

    @classmethod
    def learned(cls, table: Any, is_covariate: BoolArray, names: list[str]) -> Self:
        """Find the covariates that are no numbers, in a table from `as_mixed_table`."""
        coding = cls(len(names), [], [])
        for j in np.flatnonzero(is_covariate).tolist():
            declared = (
                None if isinstance(table, np.ndarray) else declared_levels(table, j)
            )
            values = _column(table, j)
            if declared is not None or _is_categorical(values, names[j]):
                coding.positions.append(j)
                coding.levels.append(_levels_of(values, declared or [], names[j]))
        return coding

    @property
    def _further(self) -> IntArray:
        """For each of the further dummies, the column of X that it comes from."""
        n_further = [max(len(levels) - 2, 0) for levels in self.levels]
        return np.repeat(self.positions, n_further).astype(np.intp)

    @property
    def width(self) -> int:
        return self.n_inputs + len(self._further)

    @property
    def inputs(self) -> IntArray:
        """For each of the design's columns, the column of X that it comes from."""
        return np.concatenate([np.arange(self.n_inputs), self._further])

    def dummies(self) -> list[IntArray]:
        """Return each category's columns of the design, in the order of its levels."""
        inputs = self.inputs
        return [np.flatnonzero(inputs == j) for j in self.positions]

    def names(self, of_inputs: list[str]) -> list[str]:
        """Name the design's columns, as in "stage = III"."""
        names = [of_inputs[j] for j in self.inputs]
        for columns, levels in zip(self.dummies(), self.levels, strict=True):
            for j, level in zip(columns, levels[1:], strict=False):
                names[j] += f" = {level}"
        return names

    def references(self) -> NDArray[Any]:
        """Return the level that each design column is set against, or None."""
        references = np.full(self.n_inputs, None)
        references[self.positions] = [levels[0] for levels in self.levels]
        return references[self.inputs]

    def summed(self, values: FloatArray) -> FloatArray:
        """Sum a last axis of the design's columns by the columns of X."""
        own, further = np.split(values, [self.n_inputs], axis=-1)
        np.add.at(own.T, self._further, further.T)
        return own

    def effects(self, values: FloatArray) -> FloatArray:
        """Cut the last axis to X's columns. A column of several dummies gets NaN."""
        own = values[..., : self.n_inputs].copy()
        own[..., self._further] = np.nan
        return own

    def design(
        self, table: Any, names: list[str], read: Callable[[Matrix], Matrix]
    ) -> FloatArray:
        """Return the design. `read` turns the table's other columns into numbers."""
        is_number = ~np.isin(np.arange(self.n_inputs), self.positions)
        design = np.zeros((len(table), self.width))
        if isinstance(table, np.ndarray):
            design[:, : self.n_inputs] = read(np.where(is_number, table, 0))
        elif is_number.any():
            numbers = read(take_columns(table, is_number))
            numbers = numbers.toarray() if sparse.issparse(numbers) else numbers
            design[:, np.flatnonzero(is_number)] = numbers
        for j, levels, columns in zip(
            self.positions, self.levels, self.dummies(), strict=True
        ):
            found = np.array([*map(level_of, _column(table, j))], dtype=object)
            design[:, columns] = found[:, None] == np.array(levels[1:] or [""])
            design[np.ix_(~np.isin(found, levels), columns)] = np.nan
            if unseen := sorted({*found} - {*levels, GAP}):
                warn(
                    f"Column {names[j]!r} holds {unseen[0]!r}, first at position "
                    f"{found.tolist().index(unseen[0])}. Training never saw that "
                    f"level, so it says nothing. The levels are {levels}."
                )
        return design


def as_mixed_table(X: Matrix) -> Any:
    """Return X as a frame or a 2-D array of objects, or None if it cannot hold text."""
    if (frame := as_frame(X)) is not None:
        return frame
    X = unmasked(X)
    if isinstance(X, list | tuple) or (
        isinstance(X, np.ndarray) and X.dtype.kind in "OSUT"
    ):
        table = np.asarray(X, dtype=object)
        return table if table.ndim == 2 else None
    return None


def level_of(value: Any) -> str:
    """Return a level's one spelling, whichever library has read the file."""
    value = value.decode(errors="replace") if isinstance(value, bytes) else value
    text = "" if is_missing(value) else plain_text(str(value).strip())
    return text.capitalize() if text.lower() in ("true", "false") else text or GAP


def _column(table: Any, j: int) -> NDArray[Any]:
    return table[:, j] if isinstance(table, np.ndarray) else column_values(table, j)


def _is_categorical(values: NDArray[Any], name: str) -> bool:
    """Tell text, and booleans with gaps, from numbers."""
    if values.dtype != object:
        return False
    distinct = {level_of(value) for value in values}
    if distinct <= {"True", "False", GAP}:
        is_text = any(isinstance(value, str) and value.strip() for value in values)
        return is_text or (GAP in distinct and len(distinct) > 1)
    words = [v for v in values if isinstance(v, str | bytes) and as_number(v) is None]
    if words and len(distinct - {*map(level_of, words)}) > _MOST_NUMBERED_LEVELS:
        raise ValueError(
            f"Column {name!r} of X holds numbers, but also the text {words[0]!r} at "
            f"position {[*map(level_of, values)].index(level_of(words[0]))}. Correct "
            "that entry, or replace it with NaN if it is missing."
        )
    return bool(words)


def _levels_of(values: NDArray[Any], declared: list[Any], name: str) -> list[str]:
    counts = Counter(map(level_of, values))
    if len(counts) > min(_MOST_LEVELS, max(len(values) // 2, _MOST_NUMBERED_LEVELS)):
        raise ValueError(
            f"Column {name!r} of X has {len(counts)} levels in {len(values)} rows, "
            f"such as {next(iter(counts))!r}. Merge the rare ones, to at most "
            f"{_MOST_LEVELS}. Numbers need a decimal point and no unit, and patients' "
            "names go in groups."
        )
    known = sorted(counts.keys() - {GAP})
    warn_of_spellings(known, f"Column {name!r}", "levels")
    # A category's own order, or else the most frequent level and then the alphabet's
    first = [*map(level_of, declared)] or sorted(known, key=lambda k: -counts[k])[:1]
    return [level for level in dict.fromkeys([*first, *known, GAP]) if level in counts]
