"""Fitting and questioning the model, of any kind, that a panel imitates."""

from copy import copy
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator

from ..._base import BaseModel, CohortModel, as_teacher
from ..._input import (
    check_column_names,
    coding_of,
    covariate_mask,
    design_names,
    like_frame,
)
from ..._rows import Rows, Split, inner_splits, relatives_of, split_rows
from ..._tasks import run_tasks
from ..._typing import BoolArray, FloatArray, IntArray, Matrix
from ..._warnings import muted
from ..._wrapped import fit_with_groups, transformed, unwrap

_N_FOLDS = 5


class FullModel:
    """A fit of the estimator, which answers for the population of the panel's rows.

    A `FrozenEstimator` is not fitted again. `shift` is what the estimator's
    `class_prior` adds. `is_ours` tells a model of this package with no wrapper.
    """

    def __init__(self, panel: Any, rows: Rows, seed: int) -> None:
        self._rows, self._seed = rows, seed
        self._ask = partial(panel._means_from, rows.outcome)
        self._coding, self._n_jobs = coding_of(panel), panel.n_jobs
        self._names = design_names(panel) if self._coding.positions else []
        estimator, has_text = panel._full_estimator(), bool(self._names)
        if isinstance(estimator, FrozenEstimator):
            inner, steps = unwrap(estimator)
            is_bare = isinstance(inner, BaseModel) and not steps
            fitted = inner if is_bare and has_text else estimator.estimator
            if isinstance(fitted, BaseModel):
                check_column_names(fitted, rows.given, reset=False)
        else:
            fitted = self._completed(estimator, self._n_jobs)
            is_ours = isinstance(fitted, BaseModel)
            if is_ours and vars(fitted).get("always_include", ()) is None:
                fitted.set_params(always_include=panel.always_include)
            # Only this package's models read the user's table as the panel does.
            is_plain = rows.centring is None and not has_text
            if is_ours and (is_plain or isinstance(fitted, CohortModel)):
                own = rows.whole or rows.uncentred or rows
                y = own.outcome.as_given
                fit_with_groups(fitted, rows.given, y, own.groups, own.cohorts)
            else:
                self._fit_to_design(fitted, rows)
        if isinstance(fitted, CohortModel) and coding_of(fitted) != self._coding:
            raise ValueError(
                f"{type(fitted).__name__} reads other columns or levels than the panel "
                "does. Fit both to one table, with the same always_include."
            )
        self._adopt(fitted, rows)

    def _fit_to_design(self, estimator: Any, rows: Rows) -> None:
        """Give it rows that are coded and centred already."""
        X = self._framed(rows.X)
        fit_with_groups(estimator, X, rows.outcome.as_given, rows.groups)

    def _adopt(self, fitted: Any, rows: Rows) -> None:
        self.fitted, self.is_ours = fitted, isinstance(fitted, BaseModel)
        model, self._steps = unwrap(fitted)
        if isinstance(model, BaseModel):
            teacher = as_teacher(model, rows if self.is_ours else None)
            self._model, self.shift, self._held_out = teacher
        else:
            self._model, self._steps, self.shift, self._held_out = fitted, [], 0.0, None

    def forces(self, columns: BoolArray) -> bool:
        """Tell whether the model is known to have these columns as covariates."""
        if self.is_ours:
            columns = columns & ~covariate_mask(self.fitted)
        return not columns.any()

    def _framed(self, X: Matrix) -> Matrix:
        return X if sparse.issparse(X) else like_frame(X, self._rows.given, self._names)

    def means(self, X: Matrix) -> FloatArray:
        """Return the expected targets of checked rows, by output and row."""
        X = X if self.is_ours else transformed(self._steps, self._framed(X))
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
        splits = [
            (train, test)
            for train, test in inner_splits(_N_FOLDS, rows, relatives_of(rows), rng)
            if len(train) and len(rows.outcome.take(train).learnable()[0]) == len(means)
        ]
        parts = list(run_tasks(FullModel._refit, self, splits, n_jobs=self._n_jobs))
        for (_, test), part in zip(splits, parts, strict=True):
            means[:, test] = part
        return means

    def _refit(self, split: Split) -> FloatArray:
        training, X_test = split_rows(self._rows, split)
        estimator, other = self._completed(self.fitted, None), copy(self)
        if self.is_ours and self._names:  # It now sees the dummies.
            estimator.set_params(always_include=covariate_mask(self.fitted))
        with muted():
            self._fit_to_design(estimator, training)
            other._adopt(estimator, training)
            return other.means(X_test)

    def _completed(self, estimator: Any, n_jobs: int | None) -> Any:
        """Return a clone with the panel's seed and `n_jobs`, where it has none.

        Nested estimators are included. `n_jobs` is set only on this package's models.
        """
        estimator = clone(estimator)
        parameters = estimator.get_params()
        for path, value in parameters.items():
            owner, _, name = path.rpartition("__")
            is_ours = isinstance(parameters.get(owner, estimator), BaseModel)
            if value is None and name == "random_state":
                estimator.set_params(**{path: self._seed})
            elif value is None and name == "n_jobs" and is_ours:
                estimator.set_params(**{path: n_jobs})
            elif name == "always_include" and owner and is_ours and np.ndim(value) == 1:
                # A wrapped model sees a text covariate as its dummies.
                dummies = [
                    [n for n in self._names if n.startswith(f"{c} = ")] or [c]
                    for c in value
                ]
                estimator.set_params(**{path: [n for own in dummies for n in own]})
        return estimator
