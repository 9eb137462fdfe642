"""Fitting and questioning the model, of any kind, that a panel imitates."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator
from sklearn.utils.validation import has_fit_parameter

from ..._base import BaseModel, as_teacher
from ..._input import like_frame
from ..._rows import Rows
from ..._typing import FloatArray, IntArray, Matrix
from ..._warnings import muted
from ..._wrapped import transformed, unwrap
from .._folds import inner_splits, relatives_of

_N_FOLDS = 5


def seeded_clone(estimator: Any, seed: int) -> Any:
    """Return a clone in which every `random_state` of None is `seed`."""
    if isinstance(estimator, FrozenEstimator):
        return estimator
    unseeded = [
        name
        for name, value in estimator.get_params().items()
        if name.rpartition("__")[2] == "random_state" and value is None
    ]
    return clone(estimator).set_params(**dict.fromkeys(unseeded, seed))


class FullModel:
    """A fit of `estimator`, which answers for the population of its training rows.

    A `FrozenEstimator` is not fitted again. `y` is as the user gave it, and `ask` gets
    a model's means for some rows. `shift` is what the estimator's `class_prior` adds.
    """

    def __init__(
        self,
        estimator: Any,
        rows: Rows,
        y: NDArray[Any],
        ask: Callable[[Any, Matrix], FloatArray],
        *,
        is_refit: bool = False,
    ) -> None:
        self._rows, self._y, self._ask = rows, y, ask
        if isinstance(estimator, FrozenEstimator):
            self.fitted = estimator.estimator
        else:
            # Only this package's models read the user's container as the panel does.
            is_whole = isinstance(estimator, BaseModel) and not is_refit
            groups = {"groups": rows.groups}
            if rows.groups is None or not has_fit_parameter(estimator, "groups"):
                groups = {}
            self.fitted = clone(estimator)
            self.fitted.fit(
                rows.given if is_whole else self._framed(rows.X), y, **groups
            )
        model, self._steps = unwrap(self.fitted)
        self._takes_arrays = model is self.fitted and isinstance(model, BaseModel)
        if isinstance(model, BaseModel):
            teacher = as_teacher(model, takes_arrays=self._takes_arrays)
            self._model, self.shift, held_out = teacher
            self._held_out = held_out if self._takes_arrays else None
        else:
            self._model, self._steps = self.fitted, []
            self.shift, self._held_out = 0.0, None

    def _framed(self, X: Matrix) -> Matrix:
        return X if sparse.issparse(X) else like_frame(X, self._rows.given)

    def means(self, X: Matrix) -> FloatArray:
        """Return the expected targets of checked rows, by output and row."""
        X = X if self._takes_arrays else transformed(self._steps, self._framed(X))
        with muted():
            means = self._ask(self._model, X)
        if not np.isfinite(means).all():
            raise ValueError(
                f"{type(self.fitted).__name__} gave predictions that are not finite, "
                "so no panel can imitate it."
            )
        return means

    def held_out_means(self, rng: np.random.Generator) -> tuple[IntArray, FloatArray]:
        """Return training rows, and their means from fits that lacked them."""
        means = self._cross_validate(rng) if self._held_out is None else self._held_out
        known = np.flatnonzero(~np.isnan(means).any(axis=0))
        return known, means[:, known]

    def _cross_validate(self, rng: np.random.Generator) -> FloatArray:
        """Return held-out means, or NaN where a fold takes a whole class."""
        rows = self._rows
        means = np.full(rows.outcome.targets.shape, np.nan)
        for train, test in inner_splits(_N_FOLDS, rows, relatives_of(rows), rng):
            part = rows.take(train)
            if len(part.outcome.learnable()[0]) == len(means):
                with muted():
                    refit = FullModel(
                        self.fitted, part, self._y[train], self._ask, is_refit=True
                    )
                means[:, test] = refit.means(rows.by_row[test])
        return means
