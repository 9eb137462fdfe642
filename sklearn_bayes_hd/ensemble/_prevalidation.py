"""Fitting the members in each inner split, and once more to all rows."""

from dataclasses import replace

import numpy as np

from .._base import Training
from .._rows import Rows
from .._tasks import Progress, run_tasks
from .._typing import FloatArray
from ._folds import Split
from ._members import Member, member_scores


def prevalidate(
    rows: Rows,
    members: list[Member],
    splits: list[Split],
    rng: np.random.Generator,
    *,
    n_jobs: int | None,
    progress: Progress,
) -> tuple[list[Member], FloatArray]:
    """Return the members fitted to all rows, and all splits' held-out scores."""
    seeds = rng.integers(2**32, size=1 + len(splits)).tolist()
    # The final fit is the longest, so it starts first.
    tasks = list(zip([None, *splits], seeds, strict=True))
    progress.expect(len(tasks))
    problem, results = (replace(rows, X=rows.by_row, given=None), members), []
    for result in run_tasks(_run, problem, tasks, n_jobs=n_jobs):
        results.append(result)
        progress.advance(1)
    return results[0], np.concatenate(results[1:], axis=2)


def _run(
    problem: tuple[Rows, list[Member]], task: tuple[Split | None, int]
) -> list[Member] | FloatArray:
    """Return the final members, or a split's scores by model, output and row."""
    (rows, members), (split, seed) = problem, task
    if split is None:
        return [m.fit(Training(rows, seed, True, len(rows.y))) for m in members]
    train, X_test = rows.take(split[0]), rows.X[split[1]]
    n_models = sum(member.kind.n_models for member in members)
    scores = np.zeros((n_models, rows.outcome.n_outputs, X_test.shape[0]))
    # A class that the training rows lack scores 0.
    outputs, outcome = train.outcome.learnable()
    if len(outputs):
        training = Training(replace(train, outcome=outcome), seed, False, len(rows.y))
        fitted = [member.fit(training) for member in members]
        # Against the split's own null, which moves away from what is held out.
        null_scores = outcome.null_scores()
        scores[:, outputs] = member_scores(fitted, X_test, type(outcome), null_scores)
    return scores
