"""The part of the estimator that reads columns of levels."""

from abc import abstractmethod
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import Tags
from sklearn.utils.validation import validate_data

from .._base import BaseClassifier
from .._input import chosen_columns
from .._typing import FloatArray, Matrix
from ._encoding import (
    as_table,
    encode_levels,
    learn_levels,
    read_column,
)


class CategoricalClassifier(BaseClassifier):
    """A classifier whose `_fit` and `_log_proba` receive each entry's level code."""

    categorical_features: ArrayLike | None
    n_bins: int

    categories_: list[NDArray[Any]]
    bin_edges_: list[FloatArray | None]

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
        validate_data(self, table, reset=reset, skip_check_array=True)
        if reset:
            self.categories_, self.bin_edges_ = [], []
            binnable = self._binnable_columns()
        codes = np.empty(table.shape, dtype=np.int32)
        for j in range(self.n_features_in_):
            column = read_column(table, j)
            if reset:
                categories, edges = learn_levels(
                    column, self.n_bins if binnable[j] else None
                )
                self.categories_.append(categories)
                self.bin_edges_.append(edges)
            codes[:, j] = self._encode(j, column.levels)[column.positions]
        return codes

    def _encode(self, column: int, levels: NDArray[Any]) -> NDArray[np.intp]:
        return encode_levels(levels, self.categories_[column], self.bin_edges_[column])

    def _binnable_columns(self) -> NDArray[np.bool_]:
        return ~chosen_columns(self, "categorical_features") & self._bins_numbers()
