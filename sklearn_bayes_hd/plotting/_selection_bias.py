"""What the correction for screening does to a hyperparameter's posterior."""

from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike

from .._typing import FloatArray
from ..bias_correction import (
    BiasCorrectedGaussianNB,
    BiasCorrectedMixture,
    BiasCorrectedNaiveBayes,
)
from ._common import fitted_model, new_axes

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# With no signal, the prior's tail runs on for many decades at a height no eye can see.
_VISIBLE_SHARE_OF_PEAK = 0.005
_HINTS = {"alpha": " (larger: weaker features)", "g": " (larger: stronger features)"}


@dataclass(eq=False, repr=False)
class SelectionBiasDisplay:
    """The posterior of alpha or g, with and without the correction for screening.

    The gap between the curves is how much screening flatters the kept features. Make
    one with :meth:`from_estimator`.

    Parameters
    ----------
    grid : array-like of shape (n_nodes,)
        Increasing, positive values of the parameter.
    posterior : array-like of shape (n_nodes,)
        Their posterior masses.
    grid_uncorrected : array-like of shape (n_uncorrected_nodes,), default=None
        The grid without the correction. None draws a single curve.
    posterior_uncorrected : array-like of shape (n_uncorrected_nodes,), default=None
        The masses without the correction.
    parameter : str, default="alpha"
        The parameter's name.

    Attributes
    ----------
    lines_ : list of matplotlib Line2D
        The model's curve, then the uncorrected one if it differs.
    ax_ : matplotlib Axes
        The axes that hold them.
    figure_ : matplotlib Figure
        The figure that holds the axes.

    Examples
    --------
    >>> from sklearn_bayes_hd import BiasCorrectedNaiveBayes
    >>> from sklearn_bayes_hd.datasets import make_naive_bayes
    >>> from sklearn_bayes_hd.plotting import SelectionBiasDisplay
    >>> X, y = make_naive_bayes(100, 2000, random_state=0)
    >>> model = BiasCorrectedNaiveBayes(k=20).fit(X, y)
    >>> display = SelectionBiasDisplay.from_estimator(model)
    >>> [line.get_label() for line in display.lines_]
    ['Corrected', 'Uncorrected']
    """

    grid: ArrayLike
    posterior: ArrayLike
    _: KW_ONLY
    grid_uncorrected: ArrayLike | None = None
    posterior_uncorrected: ArrayLike | None = None
    parameter: str = "alpha"

    @classmethod
    def from_estimator(
        cls, estimator: Any, *, ax: "Axes | None" = None, **kwargs: Any
    ) -> Self:
        """Draw the two posteriors of a fitted estimator.

        Parameters
        ----------
        estimator : estimator
            One of the three bias-corrected classifiers, fitted, or a pipeline or search
            that ends in one. If it corrected nothing, there is a single curve.
        ax : matplotlib Axes, default=None
            Where to draw. None makes a new figure.
        **kwargs : dict
            Passed to matplotlib's ``plot``, for each curve.

        Returns
        -------
        display : SelectionBiasDisplay
            The values and the artists.
        """
        model = fitted_model(
            estimator,
            cls,
            BiasCorrectedNaiveBayes,
            BiasCorrectedGaussianNB,
            BiasCorrectedMixture,
        )
        name = "g" if isinstance(model, BiasCorrectedGaussianNB) else "alpha"
        grid = getattr(model, f"{name}_grid_")
        masses = getattr(model, f"{name}_posterior_")
        plain_grid = getattr(model, f"{name}_grid_uncorrected_")
        plain_masses = getattr(model, f"{name}_posterior_uncorrected_")
        if np.array_equal(grid, plain_grid) and np.array_equal(masses, plain_masses):
            plain_grid = plain_masses = None
        return cls(
            grid,
            masses,
            grid_uncorrected=plain_grid,
            posterior_uncorrected=plain_masses,
            parameter=name,
        ).plot(ax, **kwargs)

    def plot(self, ax: "Axes | None" = None, **kwargs: Any) -> Self:
        """Draw the curves.

        Parameters
        ----------
        ax : matplotlib Axes, default=None
            Where to draw. None makes a new figure.
        **kwargs : dict
            Passed to matplotlib's ``plot``, for each curve.

        Returns
        -------
        display : SelectionBiasDisplay
            This display.
        """
        own = _density(self.grid, self.posterior)
        if self.grid_uncorrected is None:
            curves = {"Uncorrected": own}
        else:
            plain = _density(self.grid_uncorrected, self.posterior_uncorrected)
            curves = {"Corrected": own, "Uncorrected": plain}
        if ax is None:
            ax = new_axes(self)

        self.lines_ = []
        for label, (grid, density) in curves.items():
            style: dict[str, Any] = {"label": label}
            (line,) = ax.plot(grid, density, **style | kwargs)
            ax.fill_between(grid, density, color=line.get_color(), alpha=0.2, lw=0)
            self.lines_.append(line)
        ax.set_xscale("log")
        ax.set_ylim(bottom=0)
        ax.set_xlabel(self.parameter + _HINTS.get(self.parameter, ""))
        ax.set_ylabel(f"Posterior density of log {self.parameter}")
        ax.legend()
        self.ax_, self.figure_ = ax, ax.figure
        return self


def _density(grid: Any, masses: Any) -> tuple[FloatArray, FloatArray]:
    """Return the part of the grid that can be seen, and the density of the log."""
    grid = np.asarray(grid)
    if len(grid) < 2:
        raise ValueError(
            "A density needs a grid of at least two points. For a mixture, raise "
            "n_draws."
        )
    density = masses / np.gradient(np.log(grid))
    visible = np.flatnonzero(density >= _VISIBLE_SHARE_OF_PEAK * density.max())
    part = slice(max(visible[0] - 1, 0), visible[-1] + 2)
    return grid[part], density[part]
