"""How much of the full model a panel keeps, by its size."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike

from ..ensemble import PanelModel
from ._common import BLUE, fitted_model, new_axes, open_frame, width_for
from ._names import renamed, shortened

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_NAMES = 30


class PanelDisplay:
    """The share of the full model that a panel keeps, as each feature enters.

    Where the curve flattens, more features add little. The share compares the panel
    with the full model, and is no estimate of accuracy. Make one with
    :meth:`from_estimator`. Read more in the :ref:`manual <panel>`.

    Parameters
    ----------
    path : dict of array-like, or DataFrame
        The ``path_`` of a panel.

    Attributes
    ----------
    line_ : matplotlib Line2D
        The share at each size, from the forced columns alone.
    ax_ : matplotlib Axes
        The axes that hold it.
    figure_ : matplotlib Figure
        The figure that holds the axes.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn_bayes_hd import PanelClassifier
    >>> from sklearn_bayes_hd.plotting import PanelDisplay
    >>> X = np.random.default_rng(0).normal(size=(60, 30))
    >>> model = PanelClassifier(n_features=3, random_state=0).fit(X, X[:, 7] > 0)
    >>> PanelDisplay.from_estimator(model).line_.get_xdata()
    array([0, 1, 2, 3])
    """

    def __init__(self, path: Mapping[str, Any]) -> None:
        self.path = path

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        *,
        feature_names: ArrayLike | None = None,
        ax: "Axes | None" = None,
        **kwargs: Any,
    ) -> Self:
        """Draw the path of a fitted panel.

        Parameters
        ----------
        estimator : estimator
            A fitted panel, or a pipeline or search that ends in one.
        feature_names : array-like of shape (n_features,), default=None
            None takes the names seen in ``fit``, as a pipeline's steps pass them on.
        ax : matplotlib Axes, default=None
            Where to draw. None makes a new figure.
        **kwargs : dict
            Properties of the line, such as ``color``.

        Returns
        -------
        display : PanelDisplay
            The values and the artists.
        """
        path = fitted_model(estimator, cls, PanelModel).path_
        names = renamed(path["feature"], estimator, feature_names)
        return cls(path | {"feature": names}).plot(ax, **kwargs)

    def plot(self, ax: "Axes | None" = None, **kwargs: Any) -> Self:
        """Draw the curve, and name the features above it.

        Parameters
        ----------
        ax : matplotlib Axes, default=None
            Where to draw. None makes a new figure.
        **kwargs : dict
            Properties of the line, such as ``color``.

        Returns
        -------
        display : PanelDisplay
            This display.
        """
        is_forced = np.asarray(self.path["forced"])
        shares = np.append([0], self.path["share"])[is_forced.sum() :]
        sizes = np.arange(len(shares))
        names = shortened(np.asarray(self.path["feature"])[~is_forced])
        names = names if len(names) <= _MOST_NAMES else []
        if ax is None:
            slant = 0.7 * width_for(names, 0)
            ax = new_axes(self, width=6 + slant, height=3.2 + slant)

        (self.line_,) = ax.plot(sizes, shares, "o-", color=BLUE, clip_on=False)
        self.line_.set(**kwargs)
        if names:
            ax.set_xticks(sizes)
            top = ax.secondary_xaxis("top")
            top.set_xticks(sizes[1:], names, parse_math=False, fontsize="small")
            top.spines["top"].set_visible(False)
            top.tick_params(length=0)
            for label in top.get_xticklabels():
                label.set(rotation=45, ha="left", rotation_mode="anchor")
        besides = ", besides the forced ones" * bool(is_forced.any())
        ax.set(ylim=(0, 1), xlabel=f"Features in the panel{besides}")
        ax.set_ylabel("Share of the full model kept")
        ax.grid(color="0.92")
        ax.set_axisbelow(True)
        open_frame(ax)
        self.ax_, self.figure_ = ax, ax.figure
        return self
