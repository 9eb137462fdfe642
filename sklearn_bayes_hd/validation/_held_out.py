"""Each row's predictions from fits that lacked it."""

from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.model_selection import (
    GroupKFold,
    KFold,
    LeaveOneGroupOut,
    StratifiedGroupKFold,
    StratifiedKFold,
    check_cv,
)

from .._competing_risks import CompetingRisks
from .._input import check_int
from .._rows import Split
from .._scoring import INFLATION, ObservedClasses, ObservedTimes, predicted_risks
from .._tasks import progress_of, run_tasks
from .._typing import FloatArray, Matrix
from .._warnings import muted
from .._wrapped import fit_with_groups, take_rows
from ..ensemble import AutoBayesSurvival
from ._covariates import covariate_columns, covariate_model
from ._question import Question

_LEAST_ROWS = 8
_ADVICE = "Set n_jobs, or lower n_repeats. verbose=1 shows the progress."


def outer_splits(
    question: Question, cv: Any, n_repeats: int, rng: np.random.Generator
) -> list[Split]:
    """Return splits that hold out each row equally often, and divide no patient."""
    check_int(n_repeats, "n_repeats", low=1)
    patients, strata = question.patients, question.strata()
    rows = np.arange(len(patients))
    if isinstance(cv, Integral) and question.cohorts is not None:
        cohorts = np.unique(question.cohorts, return_inverse=True)[1]
        if not cohorts.any():
            raise ValueError("cohorts must hold at least two, to leave each out.")
        return [
            (train[~np.isin(patients[train], patients[test])], test)
            for train, test in LeaveOneGroupOut().split(rows, groups=cohorts)
        ]
    if isinstance(cv, Integral):
        groups = patients if patients.max() < rows.max() else None
        kinds = [[StratifiedGroupKFold, StratifiedKFold], [GroupKFold, KFold]]
        Splitter = kinds[strata is None][groups is None]
        splitters = [
            Splitter(cv, shuffle=True, random_state=seed)
            for seed in rng.integers(2**31, size=n_repeats).tolist()
        ]
        return [pair for each in splitters for pair in each.split(rows, strata, groups)]
    groups = patients if question.cohorts is None else question.cohorts
    splitter = check_cv(cv, strata, classifier=strata is not None)
    takes_groups = splitter.get_metadata_routing().consumes("split", ["groups"])
    pairs = splitter.split(rows, strata, groups if takes_groups else None)
    splits = [(rows[train], rows[test]) for train, test in pairs]
    if any(np.isin(patients[test], patients[train]).any() for train, test in splits):
        raise ValueError("cv puts a patient on both sides of a split. Use GroupKFold.")
    counts = sum(np.bincount(test, minlength=len(rows)) for _, test in splits)
    if not splits or np.ptp(counts):
        raise ValueError("cv must hold out every row equally often, as KFold does.")
    return splits


@dataclass(frozen=True)
class CrossValidation:
    """The fits to make. `by_row` holds X, y, groups and cohorts, as they were given."""

    estimator: Any
    against: Any
    question: Question
    by_row: tuple[Any, ...]
    verbose: int

    def runs(
        self, splits: list[Split], rng: np.random.Generator, n_jobs: int | None
    ) -> list[list[FloatArray]]:
        """Return each model's predictions, for each time that all rows are held out."""
        tasks = zip(splits, rng.integers(2**31, size=len(splits)).tolist(), strict=True)
        parts = []
        with progress_of(self, _ADVICE) as progress:
            progress.expect(len(splits))
            for part in run_tasks(CrossValidation.predict, self, tasks, n_jobs=n_jobs):
                parts.append(part)
                progress.advance(1)
        order = np.argsort(np.concatenate([test for _, test in splits]), kind="stable")
        table = np.concatenate(parts, axis=1)
        return [
            list(table[:, run])
            for run in order.reshape(len(self.question.patients), -1).T
        ]

    def predict(self, task: tuple[Split, int]) -> FloatArray:
        """Return one split's predictions, by model, test row and column."""
        (train, test), seed = task
        X, *others = (
            None if given is None else take_rows(given, train) for given in self.by_row
        )
        X_test = take_rows(self.by_row[0], test)

        def fitted(estimator: Any, X: Matrix) -> Any:
            model = _seeded(estimator, seed)
            fit_with_groups(model, X, *others)
            return model

        fits = [(fitted(self.estimator, X), X, X_test)]
        if isinstance(self.against, str):
            own = fits[0][0]
            columns, new = (covariate_columns(own, each) for each in (X, X_test))
            alone = covariate_model(own, self.question, np.shape(columns)[1], seed)
            with muted():  # The whole model has warned of these columns.
                fits.append((fitted(alone, columns), columns, new))
        elif self.against is not None:
            fits.append((fitted(self.against, X), X, X_test))
        return np.array([self._predictions(*fit) for fit in fits])

    def _predictions(self, model: Any, X_train: Matrix, X_test: Matrix) -> FloatArray:
        table = self.question.predictions(model, X_test)
        if isinstance(self.question.observed, ObservedTimes):
            # A risk score has no fixed zero, and those of all folds will be compared.
            with muted():
                own = predicted_risks(model, X_train, (), self.question.pos_label)
            table[:, 0] -= own.mean()
        return table


def slope_factors(
    question: Question, runs: list[list[FloatArray]], splits: list[Split]
) -> FloatArray:
    """Return how much steeper each fit's calibration is than all's, by model and fit.

    A fit that tuning has shrunk to half the spread has twice the slope, and the fit to
    all rows may be like any of them. With cohorts, their spread shows this already.
    """
    is_classes = isinstance(question.observed, ObservedClasses)
    scores = np.log(np.clip(runs, 1e-15, 1)) if is_classes else np.array(runs)[..., :1]
    times_held_out, variances, sizes = np.zeros(scores.shape[2], np.intp), [], []
    for _, test in splits:
        own = scores[times_held_out[test], :, test]
        times_held_out[test] += 1
        if len(test) >= _LEAST_ROWS and question.cohorts is None:
            own = own - is_classes * own.mean(axis=2, keepdims=True)
            variances.append(own.var(axis=0, ddof=1).sum(axis=1))
            sizes.append(len(test))
    if not sizes:
        return np.ones((scores.shape[1], 1))
    with np.errstate(all="ignore"):
        logs = np.log(np.mean(variances, axis=0) / variances) / 2
        logs[~(np.abs(logs) < 20)] = 0  # A constant has no slope.
        # Less the part of their variance that is due to the few rows of a fold
        share = 1 - 1 / (2 * np.mean(sizes) - 2) / logs.var(axis=0)
    # The limits will inflate all variance, and this part needs none.
    return np.exp(logs * np.sqrt(share.clip(0) / INFLATION)).T


def _seeded(estimator: Any, seed: int) -> Any:
    """Return a clone with no part left to the global generator, which threads share."""
    model = clone(estimator)
    for part in [model, *model.get_params().values()]:
        if isinstance(part, CompetingRisks) and part.estimator is None:
            part.set_params(estimator=AutoBayesSurvival())
    unseeded = [
        name
        for name, value in model.get_params().items()
        if name.split("__")[-1] == "random_state" and value is None
    ]
    return model.set_params(**dict.fromkeys(unseeded, seed)) if unseeded else model
