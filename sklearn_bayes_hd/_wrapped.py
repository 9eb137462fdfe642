"""Reaching the model inside a pipeline or a search."""

from typing import Any

from sklearn import config_context
from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils.metadata_routing import get_routing_for_object
from sklearn.utils.validation import has_fit_parameter


def fit_with_groups(estimator: Any, X: Any, y: Any, groups: Any) -> None:
    """Fit in place. Any groups go to each model and splitter inside that takes them."""
    if groups is not None and has_fit_parameter(estimator, "groups"):
        estimator.fit(X, y, groups=groups)
    elif groups is not None and _asks_for_groups(estimator):
        with config_context(enable_metadata_routing=True):
            estimator.fit(X, y, groups=groups)
    else:
        estimator.fit(X, y)


def _asks_for_groups(estimator: Any) -> bool:
    """Make the inner models ask, unless the user has said; tell if anything does."""
    parts = list(estimator.get_params().values())
    takers = [
        part
        for part in parts
        if isinstance(part, BaseEstimator) and has_fit_parameter(part, "groups")
    ]
    if takers and any(hasattr(part, "fit_resample") for part in parts):
        raise ValueError(
            "groups cannot follow the rows through a step that resamples them. Drop "
            "that step. To balance the classes, set class_prior."
        )
    with config_context(enable_metadata_routing=True):
        for part in takers:
            if part.get_metadata_routing().fit.requests["groups"] is None:
                part.set_fit_request(groups=True)
        try:
            return bool(get_routing_for_object(estimator).consumes("fit", ["groups"]))
        except NotImplementedError:  # As AdaBoost says, which routes nothing.
            return False


def transformed(steps: list[Any], X: Any) -> Any:
    """Pass new rows through a pipeline's steps."""
    for step in steps:
        X = step.transform(X)
    return X


def unwrap(estimator: Any) -> tuple[Any, list[Any]]:
    """Return the model inside searches and pipelines, and the steps before it."""
    if hasattr(estimator, "best_estimator_"):
        return unwrap(estimator.best_estimator_)
    if not isinstance(estimator, Pipeline):
        return estimator, []
    model, inner_steps = unwrap(estimator[-1])
    # A step that resamples acts only in fit.
    steps = [
        step
        for _, step in estimator.steps[:-1]
        if step not in (None, "passthrough") and not hasattr(step, "fit_resample")
    ]
    return model, steps + inner_steps
