"""The most probable features of a Voting Gibbs fit."""

from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._input import check_int
from ..voting_gibbs import VotingGibbs, findings_of
from ._common import (
    BLUE,
    GREY,
    RED,
    fitted_model,
    legend_above,
    new_axes,
    open_frame,
    width_for,
)
from ._names import SHORT, case_and_control, checked_names, names_of, shortened

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_CLASSES = 3
# Too few draws include a less probable feature to tell its sign.
_LEAST_SIGNED = 0.01


@dataclass(eq=False, repr=False)
class InclusionDisplay:
    """Bars of the highest inclusion probabilities, by feature name.

    A dotted line marks one half, above which ``get_support`` selects a feature. Beside
    each bar stand the sign of the effect and the class whose odds it changes. Forced
    columns are hatched, and stand apart. Make one with :meth:`from_estimator`.

    Parameters
    ----------
    inclusion_probabilities : array-like of shape (n_features,)
        Each feature's posterior probability of being in the model.
    feature_names : array-like of shape (n_features,), default=None
        Their names. None gives "x0", "x1" and so on.
    forced : array-like of bool of shape (n_features,), default=None
        Which columns were in every model by the user's choice.
    signs : array-like of shape (n_logits, n_features), default=None
        1 or -1 where a feature raises or lowers a logit, and otherwise 0.
    classes : array-like of shape (n_logits,), default=None
        The class of each logit. None suits a regressor.

    Attributes
    ----------
    bars_ : matplotlib BarContainer
        The bars of the features that were not forced, from the top.
    forced_bars_ : matplotlib BarContainer
        Those of the forced columns.
    ax_ : matplotlib Axes
        The axes that hold them.
    figure_ : matplotlib Figure
        The figure that holds the axes.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn_bayes_hd import VotingGibbsClassifier
    >>> from sklearn_bayes_hd.plotting import InclusionDisplay
    >>> X = np.random.default_rng(0).normal(size=(60, 30))
    >>> model = VotingGibbsClassifier(n_chains=1, random_state=0).fit(X, X[:, 7] > 0)
    >>> display = InclusionDisplay.from_estimator(model, max_features=5)
    >>> display.ax_.get_yticklabels()[0].get_text()
    'x7'
    """

    inclusion_probabilities: ArrayLike
    _: KW_ONLY
    feature_names: ArrayLike | None = None
    forced: ArrayLike | None = None
    signs: ArrayLike | None = None
    classes: ArrayLike | None = None

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        *,
        max_features: int = 20,
        pos_label: Any = None,
        feature_names: ArrayLike | None = None,
        ax: "Axes | None" = None,
        **kwargs: Any,
    ) -> Self:
        """Draw the inclusion probabilities of a fitted estimator.

        Parameters
        ----------
        estimator : estimator
            A fitted Voting Gibbs estimator, or a pipeline or search that ends in one.
        max_features : int, default=20
            The most features to draw, besides at most as many forced columns.
        pos_label : int, str or bool, default=None
            Which of two classes is the case. None is the second of ``classes_``.
        feature_names : array-like of shape (n_features,), default=None
            None takes the names seen in ``fit``, as a pipeline's steps pass them on.
        ax : matplotlib Axes, default=None
            Where to draw. None makes a new figure.
        **kwargs : dict
            Passed to matplotlib's ``barh``.

        Returns
        -------
        display : InclusionDisplay
            The values and the artists.
        """
        model = fitted_model(estimator, cls, VotingGibbs)
        findings = findings_of(model)
        n_features = model.n_features_in_
        by_class = findings.by_predictor[:, :n_features]
        is_leading = by_class >= np.maximum(by_class.max(axis=0) / 2, _LEAST_SIGNED)
        case, _, sign = case_and_control(model, pos_label)
        display = cls(
            model.inclusion_probabilities_,
            feature_names=names_of(estimator, feature_names),
            forced=findings.is_forced[:n_features],
            signs=sign * np.sign(np.nan_to_num(model.coef_)) * is_leading,
            classes=findings.classes if sign > 0 else [case],
        )
        return display.plot(ax, max_features=max_features, **kwargs)

    def plot(
        self, ax: "Axes | None" = None, *, max_features: int = 20, **kwargs: Any
    ) -> Self:
        """Draw the bars.

        Parameters
        ----------
        ax : matplotlib Axes, default=None
            Where to draw. None makes a new figure.
        max_features : int, default=20
            The most features to draw, besides at most as many forced columns.
        **kwargs : dict
            Passed to matplotlib's ``barh``.

        Returns
        -------
        display : InclusionDisplay
            This display.
        """
        check_int(max_features, "max_features", low=1)
        probabilities = np.asarray(self.inclusion_probabilities)
        names = checked_names(self.feature_names, len(probabilities))
        is_forced = np.zeros(len(names), dtype=bool)
        is_forced[:] = False if self.forced is None else self.forced
        order = np.argsort(-probabilities, kind="stable")
        forced = order[is_forced[order]][:max_features]
        free = order[~is_forced[order]][:max_features]
        shown = np.concatenate([forced, free])
        rows = np.arange(len(shown)) + 0.6 * (len(forced) > 0) * ~is_forced[shown]
        signs = np.zeros((1, len(names))) if self.signs is None else self.signs
        signs = np.atleast_2d(signs)
        labels = shortened(names[shown])
        effects = [self._effect(signs[:, j]) for j in shown]
        if ax is None:
            width = width_for(labels, width_for(effects, 5.4))
            ax = new_axes(self, width=width, height=1 + 0.22 * max(len(shown), 5))

        if not kwargs.keys() & {"color", "facecolor", "fc"}:
            kwargs["color"] = [_colour(signs[:, j]) for j in free]
        self.bars_ = ax.barh(rows[len(forced) :], probabilities[free], **kwargs)
        self.forced_bars_ = ax.barh(
            rows[: len(forced)],
            probabilities[forced],
            facecolor="white",
            edgecolor=GREY,
            hatch="////",
            label="Forced into every model",
        )
        if len(forced):
            legend_above(ax, [self.forced_bars_], 1)
        ax.axvline(0.5, color=GREY, linestyle=":", linewidth=1)
        # A dollar sign in a name must not start a formula.
        ax.set_yticks(rows, labels, parse_math=False)
        ax.set(xlim=(0, 1), ylim=(rows[-1] + 0.6, -0.6))
        ax.set_xlabel("Posterior inclusion probability")
        if len(free) < (n_free := np.sum(~is_forced)):
            ax.set_ylabel(f"Top {len(free)} of {n_free:,} features")
        for row, j, effect in zip(rows, shown, effects, strict=True):
            ax.annotate(
                effect,
                (probabilities[j], row),
                xytext=(4, 0),
                textcoords="offset points",
                va="center",
                fontsize="small",
                parse_math=False,
                annotation_clip=False,
            )
        open_frame(ax)
        self.ax_, self.figure_ = ax, ax.figure
        return self

    def _effect(self, signs: NDArray[Any]) -> str:
        """Return the signs, each followed by its classes."""
        given = [""] * len(signs) if self.classes is None else np.asarray(self.classes)
        classes = np.array(shortened(given, SHORT))
        parts = []
        for symbol, has_sign in ("+", signs > 0), ("\N{MINUS SIGN}", signs < 0):
            if listed := [str(label) for label in classes[has_sign]]:
                more = ", \N{HORIZONTAL ELLIPSIS}" * (len(listed) > _MOST_CLASSES)
                parts.append(f"{symbol} {', '.join(listed[:_MOST_CLASSES])}{more}")
        return "  ".join(parts).rstrip()


def _colour(signs: NDArray[Any]) -> str:
    raises, lowers = (signs > 0).any(), (signs < 0).any()
    return GREY if raises == lowers else RED if raises else BLUE
