"""A panel, for any outcome."""

from abc import abstractmethod
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.utils import Tags, get_tags
from sklearn.utils.validation import check_is_fitted

from ..._base import BaseModel, check_stored_floats, check_stored_indices
from ..._input import (
    as_generator,
    check_int,
    check_seed,
    chosen_columns,
    column_labels,
)
from ..._numerics import single_threaded_blas
from ..._rows import Rows, filled, has_nan
from ..._typing import BoolArray, FloatArray, IntArray, Matrix, Seed
from ._full_model import FullModel, seeded_clone
from ._invented import InventedRows
from ._projection import prevalidate, project


class PanelModel(BaseModel):
    """A subclass names its `_outcome`, and has `always_include` and these two."""

    n_features: int
    random_state: Seed

    @abstractmethod
    def _full_estimator(self) -> Any:
        """Return the model to imitate."""

    def _ask(self, model: Any, X: Matrix) -> FloatArray:
        """Return a fitted model's expected targets, by output and row."""
        return np.asarray(model.predict(X), dtype=np.float64)[None]

    def __sklearn_tags__(self) -> Tags:
        tags, inner = super().__sklearn_tags__(), get_tags(self._full_estimator())
        tags.input_tags.sparse = inner.input_tags.sparse
        tags.input_tags.allow_nan = inner.input_tags.allow_nan
        tags.input_tags.positive_only = inner.input_tags.positive_only
        return tags

    def _check_params(self) -> None:
        check_int(self.n_features, "n_features", low=1)
        check_seed(self.random_state)

    def _takes_nan(self) -> bool:
        # A pipeline's tags do not tell that it imputes, so in `fit` it decides itself.
        return super()._takes_nan() or getattr(self, "_had_nan_", True)

    def _fit(self, rows: Rows) -> None:
        self._imitate(rows, rows.y)

    def _imitate(self, rows: Rows, y: NDArray[Any]) -> FullModel:
        """Fit the full model to `y`, and the formula to that model."""
        is_forced = chosen_columns(self, "always_include")
        rng = as_generator(self.random_state)
        seed = int(rng.integers(2**32))
        if isinstance(self.random_state, Integral):
            seed = int(self.random_state) % 2**32
        X, outcome, scaling = rows.by_row, rows.outcome, rows.standardization
        full = FullModel(seeded_clone(self._full_estimator(), seed), rows, y, self._ask)
        seen, held_out = full.held_out_means(rng)
        with single_threaded_blas():
            invented = InventedRows(X, scaling.means, scaling.sds, rng)
            size, n_forced = int(self.n_features), int(is_forced.sum())
            formula = project(full.means, outcome, invented, scaling, is_forced, size)
            if len(seen):
                Z = scaling.apply(X[:, formula.columns][seen], formula.columns)
                formula = prevalidate(formula, outcome, Z, held_out, n_forced)

        self.estimator_ = full.fitted
        order = np.argsort(formula.columns)
        self._columns_ = formula.columns[order]
        self._means_ = scaling.means[self._columns_]
        self._weights_ = formula.weights[:, order] / scaling.sds[self._columns_]
        self._intercepts_ = formula.intercepts
        self._had_nan_ = has_nan(X)
        self.path_ = {
            "feature": np.array(column_labels(self), dtype=object)[formula.columns],
            "forced": is_forced[formula.columns],
            "n_features": np.cumsum(~is_forced[formula.columns]),
            "share": formula.shares,
        }
        return full

    def _scores(self, X: Matrix) -> FloatArray:
        """Return the formula's scores of checked rows, by row and output."""
        values = X[:, self._columns_]
        values = values.toarray() if sparse.issparse(values) else values
        values = np.subtract(filled(values, self._means_), self._means_, order="C")
        # Unlike BLAS, this sums each row alike, whatever rows come with it.
        return np.einsum("ij,kj->ik", values, self._weights_) + self._intercepts_

    def _check_stored(self) -> None:
        super()._check_stored()
        check_stored_indices(self._columns_, "the panel", below=self.n_features_in_)
        shape = (len(self._intercepts_), len(self._columns_))
        check_stored_floats(self._weights_, "the panel's weights", shape)
        check_stored_floats(self._means_, "the panel's means", shape[1:])

    def get_support(self, indices: bool = False) -> BoolArray | IntArray:
        """Return the panel's columns, forced ones included.

        Parameters
        ----------
        indices : bool, default=False
            Whether to return indices and not a mask.

        Returns
        -------
        support : ndarray
            A mask of shape (n_columns,), or the indices in rising order.
        """
        check_is_fitted(self)
        if indices:
            return self._columns_.copy()
        return np.isin(np.arange(self.n_features_in_), self._columns_)
