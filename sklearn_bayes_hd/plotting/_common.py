"""What the displays share: finding the fitted model, and making axes."""

from typing import TYPE_CHECKING, Any

from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from .._optional import import_optional

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def unwrap(estimator: Any) -> tuple[Any, list[Any]]:
    """Return the model inside searches and pipelines, and the steps before it."""
    if hasattr(estimator, "best_estimator_"):
        return unwrap(estimator.best_estimator_)
    if not isinstance(estimator, Pipeline):
        return estimator, []
    model, inner_steps = unwrap(estimator[-1])
    steps = [step for _, step in estimator.steps[:-1]]
    return model, [s for s in steps if s not in (None, "passthrough")] + inner_steps


def fitted_model(estimator: Any, display: type, *accepted: type) -> Any:
    """Return the model that `display` is to draw, or say why there is none."""
    model, _ = unwrap(estimator)
    check_is_fitted(model)
    if not isinstance(model, accepted):
        names = " or ".join(kind.__name__ for kind in accepted)
        raise TypeError(
            f"{display.__name__} needs a fitted {names}; got {type(model).__name__}."
        )
    return model


def new_axes(display: object, width: float = 6.4, height: float = 4.0) -> "Axes":
    """Return the axes of a new figure, whose size is in inches."""
    pyplot = import_optional(
        "matplotlib.pyplot", extra="plot", needed_by=type(display).__name__
    )
    return pyplot.figure(figsize=(width, height), layout="constrained").add_subplot()
