"""The most probable features of a Voting Gibbs fit."""

from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike

from .._input import check_int
from ..voting_gibbs import VotingGibbsClassifier
from ._common import fitted_model, new_axes, unwrap

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class InclusionDisplay:
    """Bars of the highest inclusion probabilities, by feature name.

    A dotted line marks one half, above which ``get_support`` selects a feature. Make
    one with :meth:`from_estimator`.

    Parameters
    ----------
    inclusion_probabilities : array-like of shape (n_features,)
        Each feature's posterior probability of being in the model.
    feature_names : array-like of shape (n_features,), default=None
        Their names. None gives "x0", "x1" and so on.

    Attributes
    ----------
    bars_ : matplotlib BarContainer
        The bars, from the top.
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

    def __init__(
        self,
        inclusion_probabilities: ArrayLike,
        *,
        feature_names: ArrayLike | None = None,
    ) -> None:
        self.inclusion_probabilities = inclusion_probabilities
        self.feature_names = feature_names

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        *,
        max_features: int = 20,
        feature_names: ArrayLike | None = None,
        ax: "Axes | None" = None,
        **kwargs: Any,
    ) -> Self:
        """Draw the inclusion probabilities of a fitted estimator.

        Parameters
        ----------
        estimator : estimator
            A fitted :class:`~sklearn_bayes_hd.VotingGibbsClassifier`, or a pipeline or
            search that ends in one.
        max_features : int, default=20
            The most bars to draw.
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
        model = fitted_model(estimator, cls, VotingGibbsClassifier)
        if feature_names is None:
            feature_names = _feature_names(*unwrap(estimator))
        display = cls(model.inclusion_probabilities_, feature_names=feature_names)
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
            The most bars to draw.
        **kwargs : dict
            Passed to matplotlib's ``barh``.

        Returns
        -------
        display : InclusionDisplay
            This display.
        """
        check_int(max_features, "max_features", low=1)
        probabilities = np.asarray(self.inclusion_probabilities)
        shown = np.argsort(-probabilities, kind="stable")[:max_features]
        if self.feature_names is None:
            labels = [f"x{j}" for j in shown]
        elif np.shape(self.feature_names) == probabilities.shape:
            labels = np.asarray(self.feature_names)[shown].tolist()
        else:
            raise ValueError(
                f"feature_names must hold {len(probabilities)} names, one for each "
                f"feature; got {np.size(self.feature_names)}."
            )
        if ax is None:
            ax = new_axes(self, height=1 + 0.22 * max(len(shown), 5))

        self.bars_ = ax.barh(range(len(shown)), probabilities[shown], **kwargs)
        ax.axvline(0.5, color="gray", linestyle=":")
        # A dollar sign in a name must not start a formula.
        ax.set_yticks(range(len(shown)), labels, parse_math=False)
        ax.set(xlim=(0, 1), ylim=(len(shown) - 0.4, -0.6))
        ax.set_xlabel("Posterior inclusion probability")
        if len(shown) < len(probabilities):
            ax.set_ylabel(f"Top {len(shown)} of {len(probabilities):,} features")
        self.ax_, self.figure_ = ax, ax.figure
        return self


def _feature_names(model: Any, earlier_steps: list[Any]) -> ArrayLike | None:
    if hasattr(model, "feature_names_in_"):
        return model.feature_names_in_
    names = None
    try:
        for step in earlier_steps:
            names = step.get_feature_names_out(names)
    except AttributeError:  # This step cannot name what it makes.
        return None
    return names
