"""How strong the interactions of each order are."""

from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike

from .._input import check_level
from .._mcmc import traces_of
from ..interactions import CompressedInteractionLogistic
from ._common import fitted_model, new_axes

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(eq=False, repr=False)
class InteractionScalesDisplay:
    """The posterior scale of each order's coefficients, beside its prior median.

    An order whose interval lies above its prior median matters more than was expected,
    and one below it less. The intercept's scale is fixed and left out. Make one with
    :meth:`from_estimator`.

    Parameters
    ----------
    scales : array-like of shape (order,)
        The posterior medians, from order 1.
    limits : array-like of shape (order, 2)
        Their lower and upper credible limits.
    prior_scales : array-like of shape (order,)
        The prior medians.
    level : float, default=0.9
        Posterior probability between the limits, for the legend.

    Attributes
    ----------
    errorbar_ : matplotlib ErrorbarContainer
        The posterior medians and intervals.
    prior_line_ : matplotlib Line2D
        The prior medians.
    ax_ : matplotlib Axes
        The axes that hold them.
    figure_ : matplotlib Figure
        The figure that holds the axes.

    Examples
    --------
    >>> from sklearn_bayes_hd import CompressedInteractionLogistic
    >>> from sklearn_bayes_hd.datasets import make_interactions
    >>> from sklearn_bayes_hd.plotting import InteractionScalesDisplay
    >>> X, y = make_interactions(100, 3, random_state=0)
    >>> model = CompressedInteractionLogistic(n_chains=1, random_state=0).fit(X, y)
    >>> InteractionScalesDisplay.from_estimator(model).limits.shape
    (2, 2)
    """

    scales: ArrayLike
    _: KW_ONLY
    limits: ArrayLike
    prior_scales: ArrayLike
    level: float = 0.9

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        *,
        level: float = 0.9,
        ax: "Axes | None" = None,
        **kwargs: Any,
    ) -> Self:
        """Draw the scales of a fitted estimator.

        If its chains disagree on them, there is a ``ConvergenceWarning``.

        Parameters
        ----------
        estimator : estimator
            A fitted :class:`~sklearn_bayes_hd.CompressedInteractionLogistic`, or a
            pipeline or search that ends in one.
        level : float, default=0.9
            Posterior probability within each interval.
        ax : matplotlib Axes, default=None
            Where to draw. None makes a new figure.
        **kwargs : dict
            Passed to matplotlib's ``errorbar``.

        Returns
        -------
        display : InteractionScalesDisplay
            The values and the artists.
        """
        model = fitted_model(estimator, cls, CompressedInteractionLogistic)
        scales = model.scales_
        orders = range(1, len(scales))
        if not orders:
            raise ValueError("A model with order=0 has no scales to draw.")
        traces = [traces_of(model)[f"log_scale_{order}"] for order in orders]
        return cls(
            scales[1:],
            limits=np.exp(np.quantile(traces, check_level(level), axis=(1, 2))).T,
            prior_scales=model.prior_scales_[1:],
            level=level,
        ).plot(ax, **kwargs)

    def plot(self, ax: "Axes | None" = None, **kwargs: Any) -> Self:
        """Draw the medians and intervals.

        Parameters
        ----------
        ax : matplotlib Axes, default=None
            Where to draw. None makes a new figure.
        **kwargs : dict
            Passed to matplotlib's ``errorbar``.

        Returns
        -------
        display : InteractionScalesDisplay
            This display.
        """
        if ax is None:
            ax = new_axes(self)
        scales = np.asarray(self.scales)
        orders = np.arange(1, len(scales) + 1)
        style: dict[str, Any] = {
            "fmt": "o",
            "capsize": 3,
            "label": f"Posterior median and {100 * self.level:g}% interval",
        }
        distances = np.abs(np.transpose(self.limits) - scales)
        self.errorbar_ = ax.errorbar(orders, scales, distances, **style | kwargs)
        (self.prior_line_,) = ax.plot(
            orders, self.prior_scales, "x:", color="gray", label="Prior median"
        )
        ax.set(xlim=(0.5, len(orders) + 0.5), yscale="log")
        ax.locator_params(axis="x", integer=True, min_n_ticks=1)
        ax.set(xlabel="Order (columns in a pattern)", ylabel="Scale of a coefficient")
        ax.legend(handles=[self.errorbar_, self.prior_line_])
        self.ax_, self.figure_ = ax, ax.figure
        return self
