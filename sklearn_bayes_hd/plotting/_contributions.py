"""What moves one row's prediction."""

from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike

from .._base import BaseSurvival, ExplainedModel
from .._input import check_int, position_of_label
from .._typing import Matrix
from .._warnings import muted
from .._wrapped import transformed, unwrap
from ._common import (
    BLUE,
    RED,
    fitted_model,
    legend_above,
    new_axes,
    open_frame,
    print_column,
    width_for,
)
from ._names import (
    SHORT,
    case_and_control,
    checked_names,
    comparison,
    names_of,
    shortened,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(eq=False, repr=False)
class ContributionDisplay:
    """One patient explained: steps from knowing nothing to the prediction.

    Each bar is a feature's contribution, the largest first, and begins where the last
    one ended. Make one with :meth:`from_estimator`. Read more in the
    :ref:`manual <contributions>`.

    Parameters
    ----------
    contributions : array-like of shape (n_features,)
        A row of ``feature_contributions``.
    prediction : float
        The score that they lead to.
    feature_names : array-like of shape (n_features,), default=None
        None makes up "x0", "x1" and so on.
    quantity : str, default="Prediction"
        What the score is.

    Attributes
    ----------
    bars_ : matplotlib BarContainer
        The steps, from the top. The last sums all the features that have none.
    ax_ : matplotlib Axes
        The axes that hold them.
    figure_ : matplotlib Figure
        The figure that holds the axes.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn_bayes_hd import VotingGibbsClassifier
    >>> from sklearn_bayes_hd.plotting import ContributionDisplay
    >>> X = np.random.default_rng(0).normal(size=(60, 30))
    >>> model = VotingGibbsClassifier(random_state=0).fit(X, X[:, 7] > 0)
    >>> display = ContributionDisplay.from_estimator(model, X[:1])
    >>> display.ax_.get_yticklabels()[0].get_text()
    'x7'
    """

    contributions: ArrayLike
    prediction: float
    _: KW_ONLY
    feature_names: ArrayLike | None = None
    quantity: str = "Prediction"

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        X: Matrix,
        *,
        max_features: int = 10,
        pos_label: Any = None,
        feature_names: ArrayLike | None = None,
        ax: "Axes | None" = None,
        **kwargs: Any,
    ) -> Self:
        """Draw the contributions to one row.

        Parameters
        ----------
        estimator : estimator
            A fitted estimator that has ``feature_contributions``, or a pipeline or
            search that ends in one.
        X : {array-like, sparse matrix} of shape (1, n_features)
            The row, such as ``X.loc[["patient 7"]]``.
        max_features : int, default=10
            The most features to name.
        pos_label : int, str or bool, default=None
            The class whose odds to explain. None is the second of two classes, and of
            more the predicted one.
        feature_names : array-like of shape (n_features,), default=None
            None takes the names seen in ``fit``, as a pipeline's steps pass them on.
        ax : matplotlib Axes, default=None
            Where to draw. None makes a new figure.
        **kwargs : dict
            Properties of the bars, such as ``alpha``.

        Returns
        -------
        display : ContributionDisplay
            The values and the artists.
        """
        model = fitted_model(estimator, cls, ExplainedModel)
        if len(shape := np.shape(X)) != 2 or shape[0] != 1:
            raise ValueError(
                "X must be a table of one row, such as X[:1] or X.iloc[[0]]; got shape "
                f"{shape}."
            )
        X = transformed(unwrap(estimator)[1], X)
        (parts,) = model.feature_contributions(X)
        with muted():
            (score,) = getattr(model, "decision_function", model.predict)(X)
        quantity = (
            "Log hazard ratio" if isinstance(model, BaseSurvival) else "Prediction"
        )
        if parts.ndim == 2:
            classes, k = model.classes_, score.argmax()
            k = k if pos_label is None else position_of_label(pos_label, classes)
            parts, score, label = parts[:, k], score[k], shortened(classes, SHORT)[k]
            quantity = f"Log odds of {label} against the others"
        else:
            case, control, sign = case_and_control(model, pos_label)
            parts, score = sign * parts, sign * score
            if case is not None:
                quantity = f"Log odds of {comparison(case, control)}"
        names = names_of(estimator, feature_names)
        display = cls(parts, float(score), feature_names=names, quantity=quantity)
        return display.plot(ax, max_features=max_features, **kwargs)

    def plot(
        self, ax: "Axes | None" = None, *, max_features: int = 10, **kwargs: Any
    ) -> Self:
        """Draw the steps.

        Parameters
        ----------
        ax : matplotlib Axes, default=None
            Where to draw. None makes a new figure.
        max_features : int, default=10
            The most features to name.
        **kwargs : dict
            Properties of the bars, such as ``alpha``.

        Returns
        -------
        display : ContributionDisplay
            This display.
        """
        check_int(max_features, "max_features", low=1)
        parts = np.asarray(self.contributions, dtype=np.float64)
        order = np.argsort(-np.abs(parts), kind="stable")[: np.count_nonzero(parts)]
        named, others = np.split(order, [max_features])
        labels = shortened(checked_names(self.feature_names, len(parts))[named])
        steps = parts[named]
        if len(others):
            labels.append(f"{len(others):,} more")
            steps = np.append(steps, parts[others].sum())
        start, rows = self.prediction - parts.sum(), np.arange(len(steps))
        if ax is None:
            height = 1.3 + 0.27 * max(len(rows), 3)
            ax = new_axes(self, width=width_for(labels, 5.8), height=height)

        ax.use_sticky_edges = False
        ends = start + np.cumsum(steps)
        colours = np.where(steps > 0, RED, BLUE).tolist()
        style: dict[str, Any] = {"color": colours, "height": 0.65}
        self.bars_ = ax.barh(rows, steps, left=ends - steps, **style | kwargs)
        ax.vlines(ends[:-1], rows[:-1], rows[1:], color="black", linewidth=0.6)
        keys = [
            ax.axvline(
                x, color="black", linewidth=0.9, ls=line, label=f"{name}: {x:.3g}"
            )
            for name, x, line in [
                ("Knowing nothing", start, ":"),
                ("This row", self.prediction, "-"),
            ]
        ]
        legend_above(ax, keys, 2)
        ax.set_yticks(rows, labels, parse_math=False)
        ax.set_ylim(max(len(rows), 1) - 0.4, -0.6)
        ax.set_xlabel(self.quantity, parse_math=False)
        print_column(ax, 8, "Adds", [f"{step:+.3g}" for step in steps])
        open_frame(ax)
        self.ax_, self.figure_ = ax, ax.figure
        return self
