"""The part of the estimator that reads columns of levels."""

import textwrap
from abc import abstractmethod
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import Tags

from .._base import BaseClassifier
from .._input import (
    check_column_count,
    check_column_names,
    chosen_columns,
    column_labels,
)
from .._typing import Matrix
from .._warnings import warn
from ._encoding import (
    UNSEEN,
    as_table,
    encode_levels,
    learn_levels,
    read_column,
)

_MOST_DOUBTS = 5
# A new level in a row or two is ordinary.
_FEWEST_UNSEEN = 3


class CategoricalClassifier(BaseClassifier):
    """A classifier whose `_fit` and `_log_proba` receive each entry's level code."""

    categorical_features: ArrayLike | None
    n_bins: int

    categories_: list[NDArray[Any]]
    bin_edges_: list[NDArray[Any] | None]

    @abstractmethod
    def _bins_numbers(self) -> bool:
        """Tell whether numeric columns with many values are cut into bins."""

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.categorical = True
        return tags

    def _check_features(self, X: Matrix, *, reset: bool) -> NDArray[np.int32]:
        """Return each entry's position in `categories_`, which `reset` learns."""
        table = as_table(X, self)
        check_column_names(self, X, reset=reset)
        check_column_count(self, table.shape[1], reset=reset)
        if reset:
            self.categories_, self.bin_edges_ = [], []
            binnable = self._binnable_columns()
        codes = np.empty(table.shape, dtype=np.int32)
        doubts = []
        for j in range(self.n_features_in_):
            column = read_column(table, j)
            if reset:
                learned = learn_levels(
                    column, int(self.n_bins) if binnable[j] else None
                )
                self.categories_.append(learned.categories)
                self.bin_edges_.append(learned.edges)
                doubts += [(j, learned.doubt)] if learned.doubt else []
            found = encode_levels(
                column.levels, self.categories_[j], self.bin_edges_[j]
            )
            codes[:, j] = found.codes[column.positions]
            if doubt := _doubt(codes[:, j], found.strays):
                doubts.append((j, doubt))
        self._warn_of(doubts)
        return codes

    def _encode(self, column: int, levels: NDArray[Any]) -> NDArray[np.intp]:
        categories, edges = self.categories_[column], self.bin_edges_[column]
        return encode_levels(levels, categories, edges).codes

    def _binnable_columns(self) -> NDArray[np.bool_]:
        return ~chosen_columns(self, "categorical_features") & self._bins_numbers()

    def _warn_of(self, doubts: list[tuple[int, str]]) -> None:
        if not doubts:
            return
        labels = column_labels(self)
        lines = [f"Column {labels[j]!r} {doubt}" for j, doubt in doubts[:_MOST_DOUBTS]]
        if others := [labels[j] for j, _ in doubts[_MOST_DOUBTS:]]:
            lines.append(
                f"Check these columns too: {textwrap.shorten(str(others), 300)}"
            )
        warn("\n".join(lines))


def _doubt(codes: NDArray[np.int32], strays: list[Any]) -> str | None:
    """Say what was lost in reading a column, if anything."""
    if strays:
        return (
            f"holds {', '.join(map(repr, strays[:3]))} among its numbers or dates, "
            "which counts as missing. If it is a level of its own, list the column in "
            "categorical_features."
        )
    n_unseen = int(np.sum(codes == UNSEEN))
    if n_unseen >= _FEWEST_UNSEEN and 2 * n_unseen > len(codes):
        return (
            f"holds values unseen in training in {n_unseen} of {len(codes)} rows, "
            "where it tells the model nothing. Is it coded as it was in training?"
        )
    return None
