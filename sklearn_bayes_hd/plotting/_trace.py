"""The paths of the chains."""

import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike

from .._input import check_option
from .._mcmc import SampledModel, diagnose, traces_of
from ._common import fitted_model, new_axes

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MAX_ROWS = 6


class TraceDisplay:
    """Each scalar summary of the chains by draw, with its R-hat and sample size.

    Chains that have converged overlap, and none drifts. Make one with
    :meth:`from_estimator`. Read more in the :ref:`manual <diagnostics>`.

    Parameters
    ----------
    traces : dict of array-like of shape (n_chains, n_draws)
        The summaries, by name.

    Attributes
    ----------
    lines_ : ndarray of matplotlib Line2D of shape (n_traces, n_chains)
        A line for each chain in each panel.
    axes_ : ndarray of matplotlib Axes of shape (n_traces,)
        The panels.
    figure_ : matplotlib Figure
        The figure that holds them.

    Examples
    --------
    >>> from sklearn_bayes_hd import VotingGibbsClassifier
    >>> from sklearn_bayes_hd.datasets import make_sparse_logistic
    >>> from sklearn_bayes_hd.plotting import TraceDisplay
    >>> X, y = make_sparse_logistic(60, 30, random_state=0)
    >>> model = VotingGibbsClassifier(random_state=0).fit(X, y)
    >>> TraceDisplay.from_estimator(model, names="model_size").lines_.shape
    (1, 4)
    """

    def __init__(self, traces: Mapping[str, ArrayLike]) -> None:
        self.traces = traces

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        *,
        names: str | Sequence[str] | None = None,
        ax: "Axes | Sequence[Axes] | None" = None,
        **kwargs: Any,
    ) -> Self:
        """Draw the traces of a fitted estimator.

        Parameters
        ----------
        estimator : estimator
            A fitted estimator that runs chains, or a pipeline or search that ends in
            one.
        names : str or list of str, default=None
            The traces to draw, as ``diagnostics_`` names them. None draws all.
        ax : matplotlib Axes or array-like of Axes, default=None
            One for each trace, or a single one whose space the panels share. None
            makes a new figure.
        **kwargs : dict
            Properties of the lines, such as ``linewidth``.

        Returns
        -------
        display : TraceDisplay
            The values and the artists.
        """
        traces = traces_of(fitted_model(estimator, cls, SampledModel))
        chosen = list(traces) if names is None else np.ravel(names).tolist()
        for name in chosen or [str(names)]:
            check_option(name, "Each of names", traces)
        return cls({name: traces[name] for name in chosen}).plot(ax, **kwargs)

    def plot(self, ax: "Axes | Sequence[Axes] | None" = None, **kwargs: Any) -> Self:
        """Draw a panel for each trace.

        Parameters
        ----------
        ax : matplotlib Axes or array-like of Axes, default=None
            One for each trace, or a single one whose space the panels share. None
            makes a new figure.
        **kwargs : dict
            Properties of the lines, such as ``linewidth``.

        Returns
        -------
        display : TraceDisplay
            This display.
        """
        self.axes_ = np.array(self._panels(ax))
        lines = []
        for panel, (name, trace) in zip(self.axes_, self.traces.items(), strict=True):
            values = np.asarray(trace, dtype=np.float64)
            lines.append(panel.plot(values.T, alpha=0.7, linewidth=0.6))
            for line in lines[-1]:
                line.set(**kwargs)
            summary = "R-hat {r_hat:.3f}, ESS {ess:,.0f}".format(**diagnose(values))
            panel.set_title(name, loc="left", fontsize="medium")
            panel.set_title(summary, loc="right", fontsize="medium")
            panel.margins(x=0)
            place = panel.get_subplotspec()
            if panel is self.axes_[-1] or place is None or place.is_last_row():
                panel.set_xlabel("Draw (one colour for each chain)")
        self.lines_, self.figure_ = np.array(lines), self.axes_[0].figure
        return self

    def _panels(self, ax: Any) -> list["Axes"]:
        n_panels = len(self.traces)
        n_columns = math.ceil(n_panels / _MAX_ROWS)
        n_rows = math.ceil(n_panels / n_columns)
        if ax is None:
            ax = new_axes(self, width=2 + 4.4 * n_columns, height=0.8 + 1.5 * n_rows)
        given = np.ravel(ax).tolist()
        if len(given) == n_panels:
            return given
        if len(given) != 1 or given[0].get_subplotspec() is None:
            raise ValueError(
                f"ax must be a single subplot, or {n_panels} axes, one for each trace; "
                f"got {len(given)}."
            )
        figure, space = given[0].figure, given[0].get_subplotspec()
        given[0].remove()
        cells = space.subgridspec(n_rows, n_columns)
        return [
            figure.add_subplot(cells[i % n_rows, i // n_rows]) for i in range(n_panels)
        ]
