"""Pre-validation: held-out scores from the inner splits, and a final fit.

What sees no y is done once for all folds: ranking, and making each `Table`.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from .._base import Training
from .._numerics import single_threaded_blas
from .._rows import Rows, Split, knots_of, split_rows
from .._tasks import Progress, run_tasks
from .._typing import FloatArray, IntArray, Matrix
from ._base_learners import BaseLearners
from ._table import Table
from ._winsorizing import WinsorizingLimits


class Fold(NamedTuple):
    """With no `train` it takes all rows, and with no `test` it is the final fit."""

    number: int
    seed: int
    train: IntArray | None = None
    test: IntArray | None = None


def fit_in_folds(
    rows: Rows,
    learners: BaseLearners,
    splits: list[Split],
    rng: np.random.Generator,
    *,
    n_jobs: int | None,
    progress: Progress,
) -> tuple[BaseLearners, FloatArray]:
    """Return the final fit to all rows, and all splits' held-out scores."""
    seeds = rng.integers(2**32, size=1 + len(splits)).tolist()
    # The final fit is the longest, so it starts first.
    folds = [Fold(i, seeds[i], *split) for i, split in enumerate([(), *splits])]
    progress.expect(len(folds) * len(learners.by_input()))
    rows = replace(rows, X=rows.by_row, given=None, whole=None)
    if rows.centring is None:
        fits = _fit_together(rows, rows.X, learners, folds, n_jobs)
    else:
        tasks = run_tasks(_fit_apart, (rows, learners), folds, n_jobs=n_jobs)
        fits = chain.from_iterable(tasks)
    results: list[list[Any]] = [[] for _ in folds]
    for number, result in fits:
        results[number].append(result)
        progress.advance(1)
    final, *scores = results
    members = [member for group in final for member in group.members]
    # Rows of an unknown cohort are not centred.
    limits = WinsorizingLimits.of((rows.uncentred or rows).X)
    return BaseLearners(members, final[0].knots, limits), np.dstack(
        [*map(np.vstack, scores)]
    )


def _fit_together(
    rows: Rows, X_new: Matrix, learners: BaseLearners, folds: list[Fold], n_jobs: Any
) -> Iterator[tuple[int, Any]]:
    """Yield the folds' results input by input, so that only one is in memory."""
    if any(member.kind.sees_ranks for member in learners.members):
        learners = learners._replace(knots=knots_of(rows.X))
    for group in learners.by_input():
        own = rows
        if group.members[0].is_linear:
            with single_threaded_blas():
                own = replace(rows, X=Table(group.input(rows.X)))
        yield from run_tasks(_fit, (own, X_new, group), folds, n_jobs=n_jobs)


def _fit_apart(problem: tuple[Rows, BaseLearners], fold: Fold) -> list[tuple[int, Any]]:
    """Cohorts are centred within each fold, which then has nothing to share."""
    (rows, learners), X_test = problem, None
    if fold.train is not None and fold.test is not None:
        rows, X_test = split_rows(rows, (fold.train, fold.test))
        fold = fold._replace(train=None, test=np.arange(len(fold.test)))
    return list(_fit_together(rows, X_test, learners, [fold], 1))


def _fit(problem: tuple[Rows, Matrix, BaseLearners], fold: Fold) -> tuple[int, Any]:
    """Return the final fit, or a split's scores by model, output and row."""
    rows, X_new, group = problem
    train = rows if fold.train is None else rows.take(fold.train)
    if fold.test is None:
        return fold.number, group.fit(Training(train, fold.seed, True, len(rows.y)))
    n_models = sum(member.kind.n_models for member in group.members)
    scores = np.zeros((n_models, rows.outcome.n_outputs, len(fold.test)))
    # A class that the training rows lack scores 0.
    outputs, outcome = train.outcome.learnable()
    if len(outputs):
        train = replace(train, outcome=outcome)
        group = group.fit(Training(train, fold.seed, False, len(rows.y)))
        X_test = X_new[fold.test]
        if not isinstance(train.X, Table):  # Its scales allow for far values already.
            X_test, _ = WinsorizingLimits.of(train.X).clip(X_test)
        # The split's own null scores: holding out a class makes it rarer in training.
        scores[:, outputs] = group.scores(X_test, type(outcome), outcome.null_scores())
    return fold.number, scores
