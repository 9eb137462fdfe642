"""What the displays share: the fitted model, its features' names, axes and colours."""

from collections.abc import Iterable, Iterator
from inspect import isabstract
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils.validation import check_is_fitted

from .._input import column_labels
from .._optional import import_optional
from .._wrapped import unwrap

if TYPE_CHECKING:
    from matplotlib.axes import Axes


# From Okabe and Ito's palette, which colour-blind readers can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")
BLUE, RED = COLOURS[:2]
GREY = "#8C8C8C"


def fitted_model(estimator: Any, display: type, *accepted: type) -> Any:
    """Return the model that `display` is to draw, or say why there is none."""
    model, _ = unwrap(estimator)
    check_is_fitted(model)
    if not isinstance(model, accepted):
        names = " or ".join(sorted({*_public_names(accepted)}))
        raise TypeError(
            f"{display.__name__} needs a fitted {names}; got {type(model).__name__}."
        )
    return model


def _public_names(kinds: Iterable[type]) -> Iterator[str]:
    """Yield the names of these classes, or for a base class those of its estimators."""
    for kind in kinds:
        if isabstract(kind):
            yield from _public_names(kind.__subclasses__())
        else:
            yield kind.__name__


def new_axes(display: object, width: float = 6.4, height: float = 4.0) -> "Axes":
    """Return the axes of a new figure, whose size is in inches."""
    pyplot = import_optional(
        "matplotlib.pyplot", extra="plot", needed_by=type(display).__name__
    )
    return pyplot.figure(figsize=(width, height), layout="constrained").add_subplot()


def checked_names(names: ArrayLike | None, n_features: int) -> NDArray[Any]:
    """Return one name for each feature, making up "x0", "x1" and so on for None."""
    if names is None:
        return np.array([f"x{j}" for j in range(n_features)], dtype=object)
    if np.shape(names) != (n_features,):
        raise ValueError(
            f"feature_names must hold {n_features} names, one for each feature; got "
            f"{np.size(names)}."
        )
    return np.array([str(name) for name in np.asarray(names)], dtype=object)


def names_of(estimator: Any, given: ArrayLike | None) -> NDArray[Any]:
    """Return the given names, or those that reach the model through a pipeline."""
    model, earlier_steps = unwrap(estimator)
    if given is None and not hasattr(model, "feature_names_in_"):
        try:
            for step in earlier_steps:
                given = step.get_feature_names_out(given)
        except AttributeError:  # This step cannot name what it makes.
            given = None
    names = column_labels(model) if given is None else given
    return checked_names(names, model.n_features_in_)


def renamed(labels: ArrayLike, estimator: Any, given: ArrayLike | None) -> NDArray[Any]:
    """Return the feature names of a model's table as `names_of` has them."""
    own = column_labels(unwrap(estimator)[0])
    name_of = dict(zip(own, names_of(estimator, given), strict=True))
    return np.array([name_of[label] for label in np.asarray(labels)], dtype=object)


def open_frame(ax: "Axes") -> None:
    """Remove the top and right edges of the axes."""
    ax.spines[["top", "right"]].set_visible(False)


def legend_above(ax: "Axes", handles: list[Any], n_columns: int) -> None:
    """Put a legend where it hides no data. A dollar sign starts no formula in it."""
    legend = ax.legend(
        handles=handles,
        loc="lower left",
        bbox_to_anchor=(0, 1),
        ncols=n_columns,
        frameon=False,
        fontsize="small",
        borderaxespad=0.2,
        handletextpad=0.4,
        columnspacing=1.2,
    )
    for text in legend.get_texts():
        text.set_parse_math(False)
