"""A forest plot of the most probable effects."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike

from .._base import BaseSurvival
from .._input import check_bool, check_int
from ..voting_gibbs import VotingGibbs, findings_of
from ._common import (
    BLUE,
    GREY,
    fitted_model,
    new_axes,
    open_frame,
    print_column,
    width_for,
)
from ._names import SHORT, case_and_control, comparison, renamed, shortened

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_LARGEST_LOG_ODDS_RATIO = 200


@dataclass(eq=False, repr=False)
class EffectDisplay:
    """A forest plot: each effect and its credible limits, given that it is included.

    A feature of noise that happens to fit also has limits away from zero, so each row
    prints its inclusion probability, and its dot is filled only if that is above one
    half. Forced columns are grey. Make one with :meth:`from_estimator`.

    Parameters
    ----------
    table : dict of array-like, or DataFrame
        Rows of a Voting Gibbs estimator's ``summary``.
    level : float, default=0.9
        The posterior probability between the table's limits.
    of_hazards : bool, default=False
        Whether the effects are log hazard ratios.
    control : int, str or bool, default=None
        The class that the table's one class is compared with.

    Attributes
    ----------
    scatter_ : matplotlib PathCollection
        The estimates, from the top.
    intervals_ : matplotlib LineCollection
        Their limits.
    ax_ : matplotlib Axes
        The axes that hold them.
    figure_ : matplotlib Figure
        The figure that holds the axes.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn_bayes_hd import VotingGibbsClassifier
    >>> from sklearn_bayes_hd.plotting import EffectDisplay
    >>> X = np.random.default_rng(0).normal(size=(60, 30))
    >>> model = VotingGibbsClassifier(random_state=0).fit(X, X[:, 7] > 0)
    >>> display = EffectDisplay.from_estimator(model, max_features=5)
    >>> display.ax_.get_yticklabels()[0].get_text()
    'x7'
    """

    table: Mapping[str, Any]
    _: KW_ONLY
    level: float = 0.9
    of_hazards: bool = False
    control: Any = None

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        *,
        max_features: int = 10,
        level: float = 0.9,
        odds_ratios: bool = False,
        pos_label: Any = None,
        feature_names: ArrayLike | None = None,
        ax: "Axes | None" = None,
        **kwargs: Any,
    ) -> Self:
        """Draw the effects of a fitted estimator, for each unit of its columns.

        Parameters
        ----------
        estimator : estimator
            A fitted Voting Gibbs estimator, or a pipeline or search that ends in one.
        max_features : int, default=10
            The most effects to draw, besides those of forced columns.
        level : float, default=0.9
            Posterior probability between the limits.
        odds_ratios : bool, default=False
            Whether to draw the exponentials of the weights, on a log axis. Those of a
            survival model are hazard ratios.
        pos_label : int, str or bool, default=None
            Which of two classes is the case. None is the second of ``classes_``.
        feature_names : array-like of shape (n_features,), default=None
            None takes the names seen in ``fit``, as a pipeline's steps pass them on.
        ax : matplotlib Axes, default=None
            Where to draw. None makes a new figure.
        **kwargs : dict
            Properties of the intervals, such as ``linewidth``.

        Returns
        -------
        display : EffectDisplay
            The values and the artists.
        """
        model = fitted_model(estimator, cls, VotingGibbs)
        findings = findings_of(model)
        check_int(max_features, "max_features", low=1)
        n_forced = int(findings.is_forced.sum()) * len(findings.by_predictor)
        case, control, _ = case_and_control(model, pos_label)
        table = model.summary(n_forced + int(max_features), level, pos_label=case)
        table["feature"] = renamed(table["feature"], estimator, feature_names)
        of_hazards = isinstance(model, BaseSurvival)
        display = cls(table, level=level, of_hazards=of_hazards, control=control)
        return display.plot(ax, odds_ratios=odds_ratios, **kwargs)

    def plot(
        self, ax: "Axes | None" = None, *, odds_ratios: bool = False, **kwargs: Any
    ) -> Self:
        """Draw a row for each effect that has an estimate.

        Parameters
        ----------
        ax : matplotlib Axes, default=None
            Where to draw. None makes a new figure.
        odds_ratios : bool, default=False
            Whether to draw the exponentials of the weights, on a log axis. Those of a
            survival model are hazard ratios.
        **kwargs : dict
            Properties of the intervals, such as ``linewidth``.

        Returns
        -------
        display : EffectDisplay
            This display.
        """
        check_bool(odds_ratios, "odds_ratios")
        is_known = ~np.isnan(np.asarray(self.table["coef"]))
        table = {key: np.asarray(self.table[key])[is_known] for key in self.table}
        effects = np.array([table[key] for key in ("coef", "lower", "upper")])
        if odds_ratios:
            effects = _as_odds_ratios(
                effects, are_logs="class" in table or self.of_hazards
            )
        rows, is_forced = np.arange(is_known.sum()), table["forced"]
        inclusion = table["inclusion_probability"]
        labels, what = self._labels(table, odds_ratios)
        if ax is None:
            ax = new_axes(
                self,
                width=width_for(labels, 6.4),
                height=1.3 + 0.27 * max(len(rows), 3),
            )

        ax.axvline(int(odds_ratios), color="black", linewidth=0.8)
        colours = np.where(is_forced, GREY, BLUE).tolist()
        self.intervals_ = ax.hlines(rows, effects[1], effects[2], colors=colours)
        self.intervals_.set(**kwargs)
        fills = np.where(inclusion > 0.5, colours, "white").tolist()
        self.scatter_ = ax.scatter(
            effects[0], rows, facecolors=fills, edgecolors=colours, zorder=3
        )
        if odds_ratios:
            _use_log_axis(ax)

        ax.set_xlabel(f"{what}\nfor each unit, if included", parse_math=False)
        ax.set_yticks(rows, labels, parse_math=False)
        ax.set_ylim(max(len(rows), 1) - 0.4, -0.6)
        open_frame(ax)

        estimates = ["{} ({} to {})".format(*map(_three_digits, e)) for e in effects.T]
        print_column(ax, 76, f"Estimate ({100 * self.level:g}% limits)", estimates)
        shares = np.where(is_forced, "forced", [f"{p:.2f}" for p in inclusion])
        print_column(ax, 8, "P(included)", shares.tolist())
        self.ax_, self.figure_ = ax, ax.figure
        return self

    def _labels(
        self, table: dict[str, Any], odds_ratios: bool
    ) -> tuple[list[str], str]:
        """Return the rows' labels, and what the effects are."""
        labels, classes = shortened(table["feature"]), table.get("class", [])
        for row, reference in enumerate(table.get("reference", [])):
            if reference is not None:
                labels[row] += f" vs {shortened([reference], SHORT)[0]}"
        ratio = "hazard ratio" if self.of_hazards else "odds ratio"
        what = ratio.capitalize() if odds_ratios else f"Log {ratio}"
        if len(np.unique(classes)) > 1:
            pairs = zip(labels, shortened(classes, SHORT), strict=True)
            return [f"{name} ({label})" for name, label in pairs], what
        if len(classes):
            return labels, f"{what} of {comparison(classes[0], self.control)}"
        return labels, what if self.of_hazards else "Effect"


def _as_odds_ratios(weights: Any, *, are_logs: bool) -> Any:
    if not are_logs:
        raise ValueError(
            "odds_ratios=True needs the effects of a classifier or a survival model."
        )
    if np.abs(weights).max(initial=0) > _LARGEST_LOG_ODDS_RATIO:
        raise ValueError(
            "The ratio for a whole unit of some column is too large to draw. Give "
            "the columns smaller units, or set odds_ratios=False."
        )
    return np.exp(weights)


def _three_digits(value: float) -> str:
    """Keep trailing zeros, and write thousands out."""
    rounded = float(f"{value:.3g}")
    return f"{rounded:,.0f}" if 100 <= abs(rounded) < 1e6 else f"{rounded:#.3g}"


def _use_log_axis(ax: "Axes") -> None:
    from matplotlib import ticker

    ax.set_xscale("log")
    n_decades = np.ptp(np.log10(ax.get_xlim()))
    if n_decades < 1:
        ax.xaxis.set_major_locator(ticker.MaxNLocator(5))
    elif n_decades < 2.5:
        ax.xaxis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5)))
    ax.xaxis.set_major_formatter("{x:g}")
    ax.minorticks_off()
