"""What the displays share: the fitted model, axes and colours."""

from collections.abc import Iterable, Iterator
from inspect import isabstract
from typing import TYPE_CHECKING, Any

from sklearn.utils.validation import check_is_fitted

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


def new_figure(display: object, width: float, height: float) -> Any:
    """Return a new figure, whose size is in inches."""
    pyplot = import_optional(
        "matplotlib.pyplot", extra="plot", needed_by=type(display).__name__
    )
    return pyplot.figure(figsize=(width, height), layout="constrained")


def new_axes(display: object, width: float = 6.4, height: float = 4.0) -> "Axes":
    return new_figure(display, width, height).add_subplot()


def width_for(labels: Iterable[str], others: float) -> float:
    """Return the inches for these labels of rows, and so many for all else."""
    return others + 0.085 * max(map(len, labels), default=0)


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


def print_column(ax: "Axes", offset: float, title: str, cells: list[str]) -> None:
    """Write a column of text, `offset` points to the right of the axes."""
    for row, text in enumerate([title, *cells], -1):
        ax.annotate(
            text.replace("-", "\N{MINUS SIGN}"),
            (1, row),
            xycoords=ax.get_yaxis_transform(),
            xytext=(offset, 0),
            textcoords="offset points",
            va="center",
            fontsize="small",
            fontweight="bold" if row < 0 else "normal",
            annotation_clip=False,
        )
