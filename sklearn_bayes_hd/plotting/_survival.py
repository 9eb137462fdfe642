"""Predicted survival curves, beside what happened or within their limits."""

from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri
from sklearn.utils import check_array, check_consistent_length

from .._base import BaseSurvival, BayesianSurvival
from .._competing_risks import CompetingRisks
from .._input import check_int, check_level, warn_if_misaligned
from .._scoring import (
    ObservedTimes,
    aalen_johansen,
    cox_slope,
    observed_times,
    predicted_risks,
)
from .._typing import FloatArray, Matrix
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
# In points: a line of the numbers at risk, and the room for their labels
_LINE, _LABELS = 11, 24
_NAMES = {
    1: ["All"],
    2: ["Low risk", "High risk"],
    3: ["Low risk", "Middle", "High risk"],
}


@dataclass(eq=False, repr=False)
class SurvivalDisplay:
    """Predicted curves of risk groups beside the observed ones, or of one patient.

    Where a group's two curves agree, the predictions are calibrated. Use rows that the
    model was not fitted to. Make one with :meth:`from_estimator`.

    Parameters
    ----------
    times : ndarray of shape (n_times,)
        Rising times.
    predicted : ndarray of shape (n_curves, n_times)
        Each curve's probabilities of no event, or with a `cause` of that cause.
    observed : list of tuple, default=None
        For each curve, the times and the events of its rows. With a `cause`, a third
        array tells which rows ended by any cause.
    limits : ndarray of shape (n_times, 2), default=None
        The limits of a single curve.
    level : float, default=0.9
        The probability between them, and between those of a hazard ratio.
    names : list of str, default=None
        The groups' names. None names them by their order.
    cause : int, default=None
        The cause whose incidence is drawn, if several compete.

    Attributes
    ----------
    hazard_ratios_ : ndarray of shape (n_curves - 1, 3)
        Each other group's hazard ratio to the lowest, and its limits. Axes
        that are high enough also print them.
    lines_ : list of matplotlib Line2D
        The predicted curves, from the lowest risk.
    observed_lines_ : list of matplotlib Line2D
        The Kaplan-Meier or Aalen-Johansen curves, if there are any.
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

    times: Any
    predicted: Any
    _: KW_ONLY
    observed: list[tuple[Any, ...]] | None = None
    limits: Any = None
    level: float = 0.9
    names: list[str] | None = None
    cause: int | None = None

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        X: Matrix,
        y: ArrayLike | None = None,
        *,
        n_groups: int = 3,
        cutoffs: ArrayLike | None = None,
        pos_label: int | None = None,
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
        cutoffs : float or array-like, default=None
            Values of ``predict`` that divide the groups, in place of `n_groups`. For a
            validation, fix them in training, as by ``np.median(model.predict(X))``.
        pos_label : int, default=None
            For :class:`~sklearn_bayes_hd.CompetingRisks`, the cause to draw.
        level : float, default=0.9
            The probability within one patient's band, or a hazard ratio's limits.
        ax : matplotlib Axes, default=None
            Where to draw. None makes a new figure.
        **kwargs : dict
            Properties of the predicted curves, such as ``linewidth``.

        Returns
        -------
        display : SurvivalDisplay
            The values and the artists.
        """
        model = fitted_model(estimator, cls, BaseSurvival, CompetingRisks)
        check_int(n_groups, "n_groups", low=1)
        check_level(level)
        warn_if_misaligned(X, y)
        X = transformed(unwrap(estimator)[1], X)
        is_competing = isinstance(model, CompetingRisks)
        known = unwrap(model.estimators_[0] if is_competing else model)[0].unique_times_
        picks = np.linspace(0, len(known) - 1, _MOST_TIMES).astype(np.intp)
        times = np.unique(np.append([0], known[picks]))
        scores, risks = np.split(predicted_risks(model, X, times, pos_label), [1], 1)
        curves = risks if is_competing else 1 - risks
        shared: dict[str, Any] = {
            "level": level,
            "cause": pos_label if is_competing else None,
        }
        if y is None:
            if len(curves) != 1:
                raise ValueError(
                    f"Without y, X must be one patient's row; got {len(curves)} rows."
                )
            has_limits = isinstance(model, BayesianSurvival)
            limits = model.predict_interval(X, times, level)[0] if has_limits else None
            return cls(times, curves, limits=limits, **shared).plot(ax, **kwargs)
        rows = observed_times(y, is_competing, pos_label)
        check_consistent_length(scores, rows.time)
        cuts = _cuts(scores, n_groups, cutoffs)
        group = np.searchsorted(cuts, scores[:, 0])
        masks = [group == number for number in np.unique(group)]
        if cutoffs is not None:  # An empty group must not rename the others.
            shared["names"] = [_names(len(cuts) + 1)[k] for k in np.unique(group)]
        predicted = np.array([curves[mask].mean(axis=0) for mask in masks])
        columns = [rows.time, rows.event, rows.has_ended][: 2 + is_competing]
        observed = [tuple(column[mask] for column in columns) for mask in masks]
        return cls(times, predicted, observed=observed, **shared).plot(ax, **kwargs)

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
        observed = [ObservedTimes(g[0], g[1], g[-1]) for g in self.observed or []]
        n_curves, is_incidence = len(self.predicted), self.cause is not None
        ratios = [_hazard_ratio(each, observed[0], self.level) for each in observed[1:]]
        self.hazard_ratios_ = np.reshape(ratios, (-1, 3))
        if ax is None:
            ax = new_axes(self, height=4 + 0.2 * len(observed))
        colours = [BLUE, *COLOURS[2:n_curves], RED][:n_curves]
        self.lines_, self.observed_lines_ = [], []
        for curve, colour in zip(self.predicted, colours, strict=True):
            (line,) = ax.step(self.times, curve, where="post", color=colour)
            line.set(**{"linestyle": "--" if observed else "-"} | kwargs)
            self.lines_.append(line)
        for rows, colour in zip(observed, colours, strict=False):
            self.observed_lines_.append(_draw_observed(ax, rows, is_incidence, colour))
        ax.set(xlim=(0, self.times[-1] or 1), ylim=(0, 1.02), xlabel="Time")
        ax.set_ylabel(f"Cause {self.cause}" if is_incidence else "Event-free")
        open_frame(ax)
        if observed:
            styles = {"Observed": "-", "Predicted": "--"}
            keys = [
                ax.plot([], s, color=GREY, label=name)[0] for name, s in styles.items()
            ]
            legend_above(ax, keys, 2)
            names = self.names or _names(n_curves)
            _make_room(ax, n_curves + 1)
            _print_hazard_ratios(
                ax, self.hazard_ratios_, self.level, colours[1:], is_incidence
            )
            _print_numbers_at_risk(ax, [rows.time for rows in observed], names, colours)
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


def _names(n_groups: int) -> list[str]:
    return _NAMES.get(n_groups, [f"Risk {k + 1}" for k in range(n_groups)])


def _cuts(scores: FloatArray, n_groups: int, cutoffs: Any) -> FloatArray:
    if cutoffs is not None:
        cuts = np.unique(check_array([np.ravel(cutoffs)], input_name="cutoffs"))
        n_groups = len(cuts) + 1
    if n_groups > len(COLOURS):
        raise ValueError(f"n_groups must be at most {len(COLOURS)}; got {n_groups}.")
    if cutoffs is not None:
        return cuts
    return np.quantile(scores, np.arange(1, n_groups) / n_groups)


def _hazard_ratio(
    group: ObservedTimes, lowest: ObservedTimes, level: float
) -> FloatArray:
    time = np.append(lowest.time, group.time)
    is_in_group = np.repeat([0.0, 1.0], [len(lowest.time), len(group.time)])
    slope, error = cox_slope(time, np.append(lowest.event, group.event), is_in_group)
    return np.exp(slope + error * ndtri([0.5, *check_level(level)]))


def _draw_observed(
    ax: "Axes", rows: ObservedTimes, is_incidence: bool, colour: str
) -> Any:
    time, shares = aalen_johansen(rows)
    steps, curve = np.append(0, time), np.append(0, shares)
    curve, censored = curve if is_incidence else 1 - curve, rows.time[~rows.has_ended]
    heights = curve[np.searchsorted(time, censored, side="right")]
    ax.plot(censored, heights, "|", color=colour, ms=4)
    return ax.step(steps, curve, where="post", color=colour)[0]


def _print_hazard_ratios(
    ax: "Axes", ratios: FloatArray, level: float, colours: list[str], is_above: bool
) -> None:
    """Write them in the corner that the curves leave empty, if there is room."""
    if ax.bbox.height * 72 / ax.figure.dpi < 8 * _LINE:
        return
    for k, (row, colour) in enumerate(zip(ratios, colours, strict=True)):
        text = "HR {:.2f} ({:g}%: {:.2f} to {:.2f})".format(
            row[0], 100 * level, *row[1:]
        )
        ax.annotate(
            text if np.isfinite(row).all() else "HR: too few events",
            (0, 1.0 * is_above),
            xycoords="axes fraction",
            xytext=(
                4,
                4 + _LINE * (k - len(ratios) if is_above else len(ratios) - 1 - k),
            ),
            textcoords="offset points",
            fontsize="small",
            color=colour,
            bbox={"color": "white", "alpha": 0.8, "pad": 0, "linewidth": 0},
        )


def _make_room(ax: "Axes", n_lines: int) -> None:
    """Shrink the axes, unless a layout does, so that the numbers fit in their place."""
    figure: Any = ax.figure.figure
    if figure.get_layout_engine() is None:
        # From the same box each time, so that drawing again does not shrink them more
        box = (
            cell.get_position(figure)
            if (cell := ax.get_subplotspec())
            else ax.get_position()
        )
        width, height = ax.figure.bbox.size * 72 / figure.dpi
        left = min(_LABELS / width, box.width / 3)
        below = min(_LINE * (n_lines + 1.5) / height, box.height / 2)
        ax.set_position(
            (box.x0 + left, box.y0 + below, box.width - left, box.height - below)
        )
        ax.set_in_layout(True)


def _print_numbers_at_risk(
    ax: "Axes", groups: list[Any], names: list[str], colours: list[str]
) -> None:
    ticks = [tick for tick in ax.get_xticks() if 0 <= tick <= ax.get_xlim()[1]]
    ax.set_xticks(ticks)

    def write(text: str, x: float, line: int, ha: str = "center", **style: Any) -> None:
        ax.annotate(
            text,
            (x, 0),
            xycoords=ax.get_xaxis_transform(),
            xytext=(-14 * (ha == "right"), -31 - _LINE * line - 2 * bool(line)),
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
