"""Fitting the members in each inner split, and once more to all rows."""

import math
import time
from dataclasses import dataclass
from typing import Any

import numpy as np
from joblib import effective_n_jobs

from .._mcmc import Forecast, Progress, run_tasks
from .._typing import FloatArray, IntArray, Matrix
from ._folds import Split
from ._members import MEMBERS, Training, member_scores
from ._ridges import can_decompose

_SPEED_ADVICE = 'To shorten it, raise n_jobs or set members="fast".'


@dataclass(frozen=True)
class _Problem:
    X: Matrix
    y: IntArray
    names: list[str]
    forecast: Forecast


def prevalidate(
    X: Matrix,
    y: IntArray,
    names: list[str],
    splits: list[Split],
    rng: np.random.Generator,
    *,
    n_jobs: int | None,
    progress: Progress,
) -> tuple[dict[str, Any], FloatArray]:
    """Return the members' final states, and all splits' held-out scores."""
    seeds = rng.integers(2**32, size=1 + len(splits)).tolist()
    n_waves = math.ceil(len(seeds) / effective_n_jobs(n_jobs))
    # The final fit's chain gives a forecast early. A fold takes about half as long.
    forecast = Forecast("Fitting AutoBayesClassifier", _SPEED_ADVICE, (n_waves + 1) / 2)
    # The final fit is the longest, so it starts first.
    tasks = list(zip([None, *splits], seeds, strict=True))
    progress.expect(len(tasks))
    results: list[Any] = []
    began = time.perf_counter()
    for result in run_tasks(
        _run, _Problem(X, y, names, forecast), tasks, n_jobs=n_jobs
    ):
        if not results:
            result, forecast = result
            forecast.announce(
                forecast.chains_per_worker * (time.perf_counter() - began)
            )
        results.append(result)
        progress.advance(1)
    return results[0], np.concatenate(results[1:], axis=2)


def _run(problem: _Problem, task: tuple[Split | None, int]) -> Any:
    split, seed = task
    if split is None:
        with problem.forecast.timing_inner_chains():
            states = _fit_members(problem, problem.X, problem.y, seed, is_final=True)
        return states, problem.forecast
    return _held_out_scores(problem, split, seed)


def _fit_members(
    problem: _Problem, X: Matrix, y: IntArray, seed: int, *, is_final: bool
) -> dict[str, Any]:
    # All splits solve the ridges alike, so that a weight means the same in each.
    training = Training(X, y, seed, is_final, can_decompose(problem.X.shape))
    return {name: MEMBERS[name].fit(training) for name in problem.names}


def _held_out_scores(problem: _Problem, split: Split, seed: int) -> FloatArray:
    """Return scores by model, class and row. A class that training lacks scores 0."""
    X, y, (train, test) = problem.X, problem.y, split
    n_models = sum(MEMBERS[name].n_models for name in problem.names)
    scores = np.zeros((n_models, y.max() + 1, len(test)))
    seen, y_train, counts = np.unique(y[train], return_inverse=True, return_counts=True)
    if len(seen) > 1:
        states = _fit_members(problem, X[train], y_train, seed, is_final=False)
        # Against the split's own shares, which fall for a class that is held out.
        scores[:, seen] = member_scores(states, X[test], counts / len(train))
    return scores
