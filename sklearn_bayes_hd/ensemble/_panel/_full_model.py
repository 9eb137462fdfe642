"""Fitting and questioning the model, of any kind, that a panel imitates."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator

from ..._base import BaseModel, CohortModel, as_teacher
from ..._input import (
    Coding,
    check_column_names,
    coding_of,
    covariate_mask,
    like_frame,
)
from ..._rows import Rows, Split, inner_splits, relatives_of, split_rows
from ..._tasks import run_tasks
from ..._typing import BoolArray, FloatArray, IntArray, Matrix
from ..._warnings import muted
from ..._wrapped import fit_with_groups, transformed, unwrap

_N_FOLDS = 5


class FitSettings(NamedTuple):
    """What a full model is fitted to, and how it is run.

    `ask` gets a fitted model's expected targets for some rows, by output and row.
    `names` are those of the design's columns, if any are dummies.
    """

    rows: Rows
    ask: Callable[[Any, Matrix], FloatArray]
    seed: int
    n_jobs: int | None
    coding: Coding
    names: list[str]


class FullModel:
    """A fit of `estimator`, which answers for the population of its training rows.

    A `FrozenEstimator` is not fitted again. `shift` is what the estimator's
    `class_prior` adds. `is_ours` tells a model of this package with no wrapper.
    """

    def __init__(
        self, estimator: Any, settings: FitSettings, *, is_refit: bool = False
    ):
        self._settings, rows = settings, settings.rows
        if isinstance(estimator, FrozenEstimator):
            inner, steps = unwrap(estimator)
            is_bare = isinstance(inner, BaseModel) and not steps
            self.fitted = (
                inner if is_bare and settings.coding.positions else estimator.estimator
            )
        else:
            # Only this package's models read the user's container as the panel does.
            is_whole = isinstance(estimator, BaseModel) and not is_refit
            is_plain = rows.centring is None and not settings.coding.positions
            is_whole &= is_plain or isinstance(estimator, CohortModel)
            # Any other model gets rows that are coded and centred already.
            own = (rows.whole or rows.uncentred or rows) if is_whole else rows
            cohorts = own.cohorts if is_whole else None
            X = rows.given if is_whole else self._framed(rows.X)
            self.fitted = _completed(estimator, settings)
            fit_with_groups(self.fitted, X, own.outcome.as_given, own.groups, cohorts)
        model, self._steps = unwrap(self.fitted)
        self.is_ours = model is self.fitted and isinstance(model, BaseModel)
        if self.is_ours and isinstance(estimator, FrozenEstimator):
            check_column_names(model, rows.given, reset=False)
        if (
            isinstance(model, CohortModel)
            and self.is_ours
            and not is_refit
            and coding_of(model) != settings.coding
        ):
            raise ValueError(
                f"{type(model).__name__} reads other columns or levels than the panel "
                "does. Fit both to one table, with the same always_include."
            )
        if isinstance(model, BaseModel):
            teacher = as_teacher(model, rows if self.is_ours else None)
            self._model, self.shift, self._held_out = teacher
        else:
            self._model, self._steps = self.fitted, []
            self.shift, self._held_out = 0.0, None

    def forces(self, columns: BoolArray) -> bool:
        """Tell whether the model is known to have these columns as covariates."""
        if self.is_ours:
            columns = columns & ~covariate_mask(self.fitted)
        return not columns.any()

    def _framed(self, X: Matrix) -> Matrix:
        given, names = self._settings.rows.given, self._settings.names
        return X if sparse.issparse(X) else like_frame(X, given, names)

    def means(self, X: Matrix) -> FloatArray:
        """Return the expected targets of checked rows, by output and row."""
        X = X if self.is_ours else transformed(self._steps, self._framed(X))
        with muted():
            means = self._settings.ask(self._model, X)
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
        rows, n_jobs = self._settings.rows, self._settings.n_jobs
        means = np.full(rows.outcome.targets.shape, np.nan)
        splits = [
            (train, test)
            for train, test in inner_splits(_N_FOLDS, rows, relatives_of(rows), rng)
            if len(train) and len(rows.outcome.take(train).learnable()[0]) == len(means)
        ]
        estimator = clone(self.fitted)
        if self.is_ours and self._settings.coding.positions:  # Refits see the dummies.
            estimator.set_params(always_include=covariate_mask(self.fitted))
        shared = estimator, self._settings._replace(n_jobs=None)
        parts = list(run_tasks(_held_out, shared, splits, n_jobs=n_jobs))
        for (_, test), part in zip(splits, parts, strict=True):
            means[:, test] = part
        return means


def _held_out(shared: tuple[Any, FitSettings], split: Split) -> FloatArray:
    estimator, settings = shared
    training, X_test = split_rows(settings.rows, split)
    with muted():
        model = FullModel(estimator, settings._replace(rows=training), is_refit=True)
        return model.means(X_test)


def _completed(estimator: Any, settings: FitSettings) -> Any:
    """Return a clone whose unset seeds and `n_jobs` are taken from `settings`.

    Nested estimators are included. `n_jobs` is set only on this package's models.
    """
    estimator = clone(estimator)
    parameters = estimator.get_params()
    for path, value in parameters.items():
        owner, _, name = path.rpartition("__")
        is_ours = isinstance(parameters.get(owner, estimator), BaseModel)
        if value is None and name == "random_state":
            estimator.set_params(**{path: settings.seed})
        elif value is None and name == "n_jobs" and is_ours:
            estimator.set_params(**{path: settings.n_jobs})
        elif name == "always_include" and owner and is_ours and np.ndim(value) == 1:
            # A wrapped model sees a text covariate as its dummies.
            dummies = [
                [n for n in settings.names if n.startswith(f"{c} = ")] or [c]
                for c in value
            ]
            estimator.set_params(**{path: [n for own in dummies for n in own]})
    return estimator
