"""Pre-validation: held-out scores from the inner splits, and a final fit."""

from dataclasses import replace

import numpy as np

from .._base import Training
from .._rows import Rows, Split, split_rows
from .._tasks import Progress, run_tasks
from .._typing import FloatArray, IntArray
from ._base_learners import BaseLearners
from ._winsorizing import WinsorizingLimits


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
    tasks = list(zip([(np.arange(len(rows.y)), None), *splits], seeds, strict=True))
    progress.expect(len(tasks))
    problem, results = (
        (replace(rows, X=rows.by_row, given=None, whole=None), learners),
        [],
    )
    for result in run_tasks(_run, problem, tasks, n_jobs=n_jobs):
        results.append(result)
        progress.advance(1)
    return results[0], np.concatenate(results[1:], axis=2)


def _run(
    problem: tuple[Rows, BaseLearners],
    task: tuple[tuple[IntArray, IntArray | None], int],
) -> BaseLearners | FloatArray:
    """Return the final fit, or a split's scores by model, output and row."""
    (rows, learners), ((kept, test), seed) = problem, task
    if test is None:
        learners = learners.fit(Training(rows, seed, True, len(rows.y)))
        if rows.uncentred is not None:  # Rows of an unknown cohort are not centred.
            return learners._replace(limits=WinsorizingLimits.of(rows.uncentred.X))
        return learners
    train, X_test = split_rows(rows, (kept, test))
    n_models = sum(member.kind.n_models for member in learners.members)
    scores = np.zeros((n_models, rows.outcome.n_outputs, len(test)))
    # A class that the training rows lack scores 0.
    outputs, outcome = train.outcome.learnable()
    if len(outputs):
        training = Training(replace(train, outcome=outcome), seed, False, len(rows.y))
        learners = learners.fit(training)
        assert learners.limits is not None
        X_test, _ = learners.limits.clip(X_test)
        # The split's own null scores: holding out a class makes it rarer in training.
        null = outcome.null_scores()
        scores[:, outputs] = learners.scores(X_test, type(outcome), null)
    return scores
