"""The figure of a validation: discrimination, calibration, use, and cohorts."""

from typing import TYPE_CHECKING, Any, Self

import numpy as np

from ._common import BLUE, COLOURS, GREY, RED, new_figure, open_frame
from ._names import SHORT, shortened

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from ..validation import Report

_WIDTH, _HEIGHT = 4.8, 4.0
_MODELS: list[Any] = [
    {"color": BLUE, "label": "Model"},
    {"color": RED, "label": "Rival"},
]
_THIRDS = [("Low risk", BLUE), ("Middle", COLOURS[2]), ("High risk", RED)]
_AS_TEXT: dict[str, Any] = {"parse_math": False, "usetex": False}


class ValidationDisplay:
    """The ROC, calibration and decision curves of a report, and its cohorts.

    Survival has the first three at the last of the report's `times`, and the observed
    risks of three equal groups. Make one with :meth:`from_report`.

    Parameters
    ----------
    curves : dict
        The result of the report's ``curves()``.
    table : dict of ndarray
        Its table.
    by_cohort : dict of ndarray, default=None
        Its table by cohort. The forest plot is of the first metric.

    Attributes
    ----------
    panels : dict
        The height in inches of each panel that applies: "incidence", "roc",
        "calibration", "decision" and "cohorts".
    axes_ : dict of matplotlib Axes
        The axes of each panel that was drawn.
    figure_ : matplotlib Figure
        The figure that holds them.

    Examples
    --------
    >>> from sklearn.linear_model import LogisticRegression
    >>> from sklearn_bayes_hd.datasets import make_sparse_logistic
    >>> from sklearn_bayes_hd.plotting import ValidationDisplay
    >>> from sklearn_bayes_hd.validation import cross_evaluate
    >>> X, y = make_sparse_logistic(100, 10, random_state=0)
    >>> report = cross_evaluate(LogisticRegression(), X, y, random_state=0)
    >>> list(ValidationDisplay.from_report(report).axes_)
    ['roc', 'calibration', 'decision']
    """

    def __init__(
        self,
        curves: dict[str, Any],
        table: dict[str, Any],
        by_cohort: dict[str, Any] | None = None,
    ) -> None:
        self.curves = curves
        self.table = table
        self.by_cohort = by_cohort
        self.panels = dict.fromkeys(curves, _HEIGHT)
        if by_cohort is not None:
            n_cohorts = len(by_cohort["cohort"]) / len(table["metric"])
            self.panels["cohorts"] = max(_HEIGHT, 1 + 0.18 * n_cohorts)

    @classmethod
    def from_report(
        cls, report: "Report", *, panels: list[str] | None = None, ax: Any = None
    ) -> Self:
        """Draw a report.

        Parameters
        ----------
        report : Report
            From :func:`~sklearn_bayes_hd.validation.evaluate` or
            :func:`~sklearn_bayes_hd.validation.cross_evaluate`.
        panels : list of str, default=None
            The names of the panels to draw. None is all that apply.
        ax : matplotlib Axes or array-like of them, default=None
            Where to draw each panel. None makes a new figure.

        Returns
        -------
        display : ValidationDisplay
            The values and the axes.
        """
        return cls(report.curves(), report.table, report.by_cohort).plot(ax, panels)

    def plot(self, ax: Any = None, panels: list[str] | None = None) -> Self:
        """Draw the panels.

        Parameters
        ----------
        ax : matplotlib Axes or array-like of them, default=None
            Where to draw each panel. None makes a new figure.
        panels : list of str, default=None
            The names of the panels to draw. None is all that apply.

        Returns
        -------
        display : ValidationDisplay
            This display.
        """
        names = list(self.panels if panels is None else panels)
        if not names or not {*names} <= {*self.panels}:
            raise ValueError(
                f"This report has the panels {[*self.panels]}; got {panels!r}."
            )
        axes = self._new_axes(names) if ax is None else np.ravel(ax)
        if len(axes) < len(names):
            raise ValueError(f"ax must hold axes for each of {names}; got {len(axes)}.")
        self.axes_ = dict(zip(names, axes, strict=False))
        for name, own in self.axes_.items():
            if name == "cohorts":
                _draw_forest(own, self.table, self.by_cohort)
            else:
                _DRAWERS[name](own, self.curves[name])
                own.legend(frameon=False, fontsize="small")
            open_frame(own)
        self.figure_ = axes[0].figure
        return self

    def _new_axes(self, names: list[str]) -> list["Axes"]:
        n_columns = 2 if len(names) == 4 else min(len(names), 3)
        heights = [
            max(self.panels[name] for name in names[start : start + n_columns])
            for start in range(0, len(names), n_columns)
        ]
        figure = new_figure(self, _WIDTH * n_columns, sum(heights))
        grid = figure.add_gridspec(len(heights), n_columns, height_ratios=heights)
        return [figure.add_subplot(grid[k]) for k in range(len(names))]


def _label(ax: "Axes", title: str, x: str, y: str = "") -> None:
    ax.set_title(title, loc="left", **_AS_TEXT)
    ax.set_xlabel(x, **_AS_TEXT)
    ax.set_ylabel(y, **_AS_TEXT)


def _draw_roc(ax: "Axes", curves: list[Any]) -> None:
    ax.plot([0, 1], [0, 1], ":", color=GREY, label="Chance")
    for points, style in zip(curves, _MODELS, strict=False):
        ax.plot(*points, **style)
    _label(ax, "Discrimination", "1 \N{MINUS SIGN} specificity", "Sensitivity")


def _draw_calibration(ax: "Axes", curve: dict[str, Any]) -> None:
    x, smooth, lower, upper = curve["smooth"]
    if len(curve["rows"]) == 2:
        ax.plot(*curve["rows"], ".", color=GREY, ms=3, alpha=0.5, rasterized=True)
        ends = [x[0], x[-1]]
    else:
        ends = [0, min(1.05 * max(x[-1], smooth.max()), 1)]
        counts, edges = np.histogram(curve["rows"][0], 40, (0, ends[1]))
        heights = 0.12 * ends[1] * counts / counts.max()
        ax.stairs(heights, edges, fill=True, color=GREY, alpha=0.4, label="Rows")
        ax.set(xlim=ends, ylim=ends)
    ax.plot(ends, ends, ":", color=GREY, label="Ideal")
    ax.plot(x, smooth, marker="" if np.ptp(x) else "o", **_MODELS[0])
    ax.fill_between(x, lower, upper, color=BLUE, alpha=0.2, lw=0, label="Limits")
    (subject,) = shortened([curve["of"]], 36)
    _label(ax, "Calibration", f"Predicted {subject}", "Observed")


def _draw_decision(ax: "Axes", curve: dict[str, Any]) -> None:
    cuts = curve["thresholds"]
    most = np.max([curve["all"], *curve["models"]]).clip(0.01)
    ax.plot(cuts, curve["all"], "--", color=GREY, label="Treat all")
    ax.plot(cuts, 0 * cuts, ":", color=GREY, label="Treat none")
    for benefit, style in zip(curve["models"], _MODELS, strict=False):
        ax.plot(cuts, benefit, **style)
    ax.set(xlim=(0, cuts[-1]), ylim=(-0.15 * most, 1.1 * most))
    (subject,) = shortened([curve["of"]], 36)
    _label(ax, "Clinical use", f"Threshold for the {subject}", "Net benefit")


def _draw_incidence(ax: "Axes", thirds: dict[int, Any]) -> None:
    for k, (time, share) in thirds.items():
        name, colour = _THIRDS[k]
        ax.step([0, *time], [0, *share], where="post", color=colour, label=name)
    _label(ax, "Thirds of the predicted risk", "Time", "Observed share with the event")


def _draw_forest(ax: "Axes", table: dict[str, Any], by_cohort: Any) -> None:
    metric = table["metric"][0]
    is_shown = by_cohort["metric"] == metric
    value, lower, upper = (
        np.append(by_cohort[key][is_shown], table[key][0])
        for key in ("value", "lower", "upper")
    )
    rows = np.arange(len(value))
    ax.axvline(value[-1], linestyle=":", color=GREY)
    ax.hlines(rows, lower, upper, colors=[BLUE] * rows[-1] + ["black"])
    ax.plot(value[:-1], rows[:-1], "s", color=BLUE, ms=5)
    ax.plot(value[-1], rows[-1], "D", color="black")
    names = shortened(by_cohort["cohort"][is_shown], SHORT)
    ax.set_yticks(rows, [*names, "Mean"], **_AS_TEXT)
    ax.set_ylim(len(rows) - 0.5, -0.5)
    _label(ax, "By cohort", metric[0].upper() + metric[1:])


_DRAWERS: dict[str, Any] = {
    "incidence": _draw_incidence,
    "roc": _draw_roc,
    "calibration": _draw_calibration,
    "decision": _draw_decision,
}
