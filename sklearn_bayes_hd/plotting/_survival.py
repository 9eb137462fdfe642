"""Predicted survival curves, beside what happened or within their limits."""

from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_consistent_length

from .._base import BaseSurvival, BayesianSurvival
from .._input import check_int, read_survival
from .._outcomes import RiskSets
from .._typing import Matrix
from .._wrapped import transformed, unwrap
from ._common import (
    BLUE,
    COLOURS,
    GREY,
    RED,
    fitted_model,
    legend_above,
    new_axes,
    open_frame,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_TIMES = 200
_NAMES = {
    1: ["All"],
    2: ["Low risk", "High risk"],
    3: ["Low risk", "Middle", "High risk"],
}


class SurvivalDisplay:
    """Predicted curves of risk groups beside the observed ones, or of one patient.

    Where a group's two curves agree, the predictions are calibrated. Use rows that the
    model was not fitted to. Make one with :meth:`from_estimator`.

    Parameters
    ----------
    times : ndarray of shape (n_times,)
        Rising times.
    predicted : ndarray of shape (n_curves, n_times)
        Each curve's probabilities of no event.
    observed : list of tuple, default=None
        For each curve, the times and the events of its rows.
    limits : ndarray of shape (n_times, 2), default=None
        The limits of a single curve.
    level : float, default=0.9
        The posterior probability between them.

    Attributes
    ----------
    lines_ : list of matplotlib Line2D
        The predicted curves, from the lowest risk.
    observed_lines_ : list of matplotlib Line2D
        The Kaplan-Meier curves, if there are any.
    ax_ : matplotlib Axes
        The axes that hold them.
    figure_ : matplotlib Figure
        The figure that holds the axes.

    Examples
    --------
    >>> from sklearn_bayes_hd import VotingGibbsSurvival
    >>> from sklearn_bayes_hd.datasets import make_sparse_survival
    >>> from sklearn_bayes_hd.plotting import SurvivalDisplay
    >>> X, y = make_sparse_survival(200, 20, random_state=0)
    >>> model = VotingGibbsSurvival(random_state=0).fit(X[:100], y[:100])
    >>> len(SurvivalDisplay.from_estimator(model, X[100:], y[100:]).lines_)
    3
    """

    def __init__(
        self,
        times: Any,
        predicted: Any,
        *,
        observed: list[tuple[Any, Any]] | None = None,
        limits: Any = None,
        level: float = 0.9,
    ) -> None:
        self.times = times
        self.predicted = predicted
        self.observed = observed
        self.limits = limits
        self.level = level

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        X: Matrix,
        y: ArrayLike | None = None,
        *,
        n_groups: int = 3,
        level: float = 0.9,
        ax: "Axes | None" = None,
        **kwargs: Any,
    ) -> Self:
        """Draw risk groups of the rows of X or, without y, the curve of its one row.

        Parameters
        ----------
        estimator : estimator
            A fitted survival model, or a pipeline or search that ends in one.
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            New rows.
        y : array-like of shape (n_samples, 2), or structured array, default=None
            Their events and times.
        n_groups : int, default=3
            The number of equal groups, up to six. Rows of equal risk stay together.
        level : float, default=0.9
            Posterior probability within one patient's band.
        ax : matplotlib Axes, default=None
            Where to draw. None makes a new figure.
        **kwargs : dict
            Properties of the predicted curves, such as ``linewidth``.

        Returns
        -------
        display : SurvivalDisplay
            The values and the artists.
        """
        model = fitted_model(estimator, cls, BaseSurvival)
        check_int(n_groups, "n_groups", low=1)
        if n_groups > len(COLOURS):
            raise ValueError(
                f"n_groups must be at most {len(COLOURS)}; got {n_groups}."
            )
        X, known = transformed(unwrap(estimator)[1], X), model.unique_times_
        picks = np.linspace(0, len(known) - 1, _MOST_TIMES).astype(np.intp)
        times = np.unique(np.append([0], known[picks]))
        survival = model.predict_survival(X, times)
        if y is None:
            if len(survival) != 1:
                raise ValueError(
                    f"Without y, X must be one patient's row; got {len(survival)} rows."
                )
            has_limits = isinstance(model, BayesianSurvival)
            limits = model.predict_interval(X, times, level)[0] if has_limits else None
            return cls(times, survival, limits=limits, level=level).plot(ax, **kwargs)
        (time, event), risks = read_survival(y), model.predict(X)
        check_consistent_length(risks, time)
        cuts = np.quantile(risks, np.arange(1, n_groups) / n_groups)
        group = np.searchsorted(cuts, risks)
        masks = [group == number for number in np.unique(group)]
        predicted = np.array([survival[mask].mean(axis=0) for mask in masks])
        observed = [(time[mask], event[mask]) for mask in masks]
        return cls(times, predicted, observed=observed).plot(ax, **kwargs)

    def plot(self, ax: "Axes | None" = None, **kwargs: Any) -> Self:
        """Draw the curves, and under the axes each group's numbers at risk.

        Parameters
        ----------
        ax : matplotlib Axes, default=None
            Where to draw. None makes a new figure.
        **kwargs : dict
            Properties of the predicted curves, such as ``linewidth``.

        Returns
        -------
        display : SurvivalDisplay
            This display.
        """
        observed, n_curves = self.observed or [], len(self.predicted)
        if ax is None:
            ax = new_axes(self, height=4 + 0.2 * len(observed))
        colours = [BLUE, *COLOURS[2:n_curves], RED][:n_curves]
        self.lines_, self.observed_lines_ = [], []
        for curve, colour in zip(self.predicted, colours, strict=True):
            (line,) = ax.step(self.times, curve, where="post", color=colour)
            line.set(**{"linestyle": "--" if observed else "-"} | kwargs)
            self.lines_.append(line)
        for (time, event), colour in zip(observed, colours, strict=False):
            self.observed_lines_.append(_draw_kaplan_meier(ax, time, event, colour))
        ax.set(xlim=(0, self.times[-1] or 1), ylim=(0, 1.02))
        ax.set(xlabel="Time", ylabel="Probability of no event")
        open_frame(ax)
        if observed:
            styles = {"Observed (Kaplan-Meier)": "-", "Predicted": "--"}
            keys = [
                ax.plot([], s, color=GREY, label=name)[0] for name, s in styles.items()
            ]
            legend_above(ax, keys, 2)
            _print_numbers_at_risk(ax, [time for time, _ in observed], colours)
        elif self.limits is not None:
            label = f"{100 * self.level:g}% limits"
            band = ax.fill_between(
                self.times,
                self.limits[:, 0],
                self.limits[:, 1],
                step="post",
                color=BLUE,
                alpha=0.2,
                lw=0,
                label=label,
            )
            self.lines_[0].set_label("Predicted")
            legend_above(ax, [self.lines_[0], band], 2)
        self.ax_, self.figure_ = ax, ax.figure
        return self


def _draw_kaplan_meier(ax: "Axes", time: Any, event: Any, colour: str) -> Any:
    risk_sets = RiskSets(time, event)
    curve = risk_sets.kaplan_meier()
    ax.plot(time[~event], curve[risk_sets.passed[~event]], "|", color=colour, ms=4)
    steps = np.concatenate([[0], risk_sets.times, [time.max()]])
    return ax.step(steps, np.append(curve, curve[-1]), where="post", color=colour)[0]


def _print_numbers_at_risk(ax: "Axes", groups: list[Any], colours: list[str]) -> None:
    ticks = [tick for tick in ax.get_xticks() if 0 <= tick <= ax.get_xlim()[1]]
    ax.set_xticks(ticks)
    names = _NAMES.get(len(groups), [f"Risk {k + 1}" for k in range(len(groups))])

    def write(text: str, x: float, line: int, ha: str = "center", **style: Any) -> None:
        ax.annotate(
            text,
            (x, 0),
            xycoords=ax.get_xaxis_transform(),
            xytext=(-20 * (ha == "right"), -44 - 13 * line),
            textcoords="offset points",
            ha=ha,
            fontsize="small",
            annotation_clip=False,
            **style,
        )

    write("At risk", 0, 0, ha="right", fontweight="bold")
    for line, (name, time, colour) in enumerate(
        zip(names, groups, colours, strict=True), 1
    ):
        write(name, 0, line, ha="right", color=colour)
        for tick in ticks:
            write(str(np.sum(time >= tick)), tick, line, color=colour)
