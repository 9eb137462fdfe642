"""Reaching the model inside a pipeline, a search or another wrapper."""

from typing import Any

from sklearn import config_context
from sklearn.base import BaseEstimator
from sklearn.exceptions import UnsetMetadataPassedError
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils import _safe_indexing, indexable
from sklearn.utils.metadata_routing import (
    MetadataRouter,
    MethodMapping,
    get_routing_for_object,
)
from sklearn.utils.validation import has_fit_parameter

from ._input import as_frame


def fit_with_groups(
    estimator: Any, X: Any, y: Any, groups: Any, cohorts: Any = None
) -> None:
    """Fit in place. Each model and splitter inside gets whichever of both it takes."""
    named = {"groups": groups, "cohorts": cohorts}
    given = {name: values for name, values in named.items() if values is not None}
    if own := {n: v for n, v in given.items() if has_fit_parameter(estimator, n)}:
        estimator.fit(X, y, **own)
    elif routed := {n: v for n, v in given.items() if _asks_for(estimator, n)}:
        with config_context(enable_metadata_routing=True):
            estimator.fit(X, y, **routed)
    else:
        estimator.fit(X, y)


def _asks_for(estimator: Any, name: str) -> bool:
    """Make the inner models ask, unless the user has said; tell if anything does."""
    parts = list(estimator.get_params().values())
    takers = [
        part
        for part in parts
        if isinstance(part, BaseEstimator) and has_fit_parameter(part, name)
    ]
    if takers and any(hasattr(part, "fit_resample") for part in parts):
        raise ValueError(
            f"{name} cannot follow the rows through a step that resamples them. Drop "
            "that step. To balance the classes, set class_prior."
        )
    with config_context(enable_metadata_routing=True):
        for part in takers:
            if _is_undecided(part, name):
                part.set_fit_request(**{name: True})
        try:
            return bool(get_routing_for_object(estimator).consumes("fit", [name]))
        except NotImplementedError:  # As AdaBoost says, which routes nothing.
            return False


def _is_undecided(estimator: Any, name: str) -> bool:
    mapping = MethodMapping().add(caller="fit", callee="fit")
    router = MetadataRouter("fit").add(estimator=estimator, method_mapping=mapping)
    try:
        router.route_params(caller="fit", params={name: True})
    except UnsetMetadataPassedError:
        return True
    return False


def take_rows(X: Any, rows: Any) -> Any:
    """Return some rows in the user's own container, which a wrapped model may need."""
    if (frame := as_frame(X)) is not None and not hasattr(X, "iloc"):
        return frame[rows.tolist()].to_native()  # scikit-learn 1.6 knows no pyarrow.
    return _safe_indexing(indexable(X)[0], rows)


def transformed(steps: list[Any], X: Any) -> Any:
    """Pass new rows through a pipeline's steps."""
    for step in steps:
        X = step.transform(X)
    return X


def unwrap(estimator: Any) -> tuple[Any, list[Any]]:
    """Return the model inside wrappers and pipelines, and the steps before it."""
    if isinstance(estimator, FrozenEstimator):
        return unwrap(estimator.estimator)
    if hasattr(estimator, "best_estimator_"):
        return unwrap(estimator.best_estimator_)
    # scikit-survival's scorers are wrappers that replace only `score`.
    if type(estimator).__module__ == "sksurv.metrics":
        return unwrap(getattr(estimator, "estimator_", estimator.estimator))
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
