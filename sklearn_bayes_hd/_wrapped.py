"""Finding the model inside a pipeline or a search."""

from typing import Any

from sklearn.pipeline import Pipeline


def transformed(steps: list[Any], X: Any) -> Any:
    """Pass new rows through a pipeline's steps. One that resamples acts only in fit."""
    for step in steps:
        X = X if hasattr(step, "fit_resample") else step.transform(X)
    return X


def unwrap(estimator: Any) -> tuple[Any, list[Any]]:
    """Return the model inside searches and pipelines, and the steps before it."""
    if hasattr(estimator, "best_estimator_"):
        return unwrap(estimator.best_estimator_)
    if not isinstance(estimator, Pipeline):
        return estimator, []
    model, inner_steps = unwrap(estimator[-1])
    steps = [step for _, step in estimator.steps[:-1]]
    return model, [s for s in steps if s not in (None, "passthrough")] + inner_steps
