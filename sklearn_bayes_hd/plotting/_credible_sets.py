"""Inclusion probabilities by position, with the credible sets marked."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike

from .._input import values_by_name
from .._typing import Matrix
from .._wrapped import transformed, unwrap
from ..voting_gibbs import VotingGibbs, findings_of
from ._common import COLOURS, GREY, fitted_model, legend_above, new_axes, open_frame
from ._names import SHORT, checked_names, names_of, shortened

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MARKERS = "osD^v"
# More points than this would make a vector image slow to open.
_MOST_VECTOR_POINTS = 5000
_HALF_LINE = 44


@dataclass(eq=False, repr=False)
class CredibleSetDisplay:
    """Each feature's inclusion probability by position, with a mark for each set.

    The legend names each set's most probable feature, and gives the set's size and
    probability. Make one with :meth:`from_estimator`. Read more in the
    :ref:`manual <findings>`.

    Parameters
    ----------
    inclusion_probabilities : array-like of shape (n_features,)
        Each feature's posterior probability of being in the model. NaN is not drawn.
    credible_sets : list of dict
        As a Voting Gibbs estimator's ``credible_sets`` returns them.
    positions : array-like of shape (n_features,), default=None
        Where each feature lies, as on a chromosome. None takes the columns' order.
    feature_names : array-like of shape (n_features,), default=None
        Their names. None takes those in `credible_sets`.

    Attributes
    ----------
    scatter_ : matplotlib PathCollection
        A point for each feature.
    set_scatters_ : list of matplotlib PathCollection
        The marks of each set's features.
    ax_ : matplotlib Axes
        The axes that hold them.
    figure_ : matplotlib Figure
        The figure that holds the axes.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn_bayes_hd import VotingGibbsClassifier
    >>> from sklearn_bayes_hd.plotting import CredibleSetDisplay
    >>> X = np.random.default_rng(0).normal(size=(60, 30))
    >>> X[:, 8] = X[:, 7]
    >>> model = VotingGibbsClassifier(random_state=0).fit(X, X[:, 7] > 0)
    >>> display = CredibleSetDisplay.from_estimator(model, X)
    >>> [sorted(found["names"]) for found in display.credible_sets]
    [['x7', 'x8']]
    """

    inclusion_probabilities: ArrayLike
    credible_sets: Sequence[Mapping[str, Any]]
    _: KW_ONLY
    positions: ArrayLike | None = None
    feature_names: ArrayLike | None = None

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        X: Matrix,
        *,
        level: float = 0.95,
        min_correlation: float = 0.5,
        positions: Any = None,
        feature_names: ArrayLike | None = None,
        ax: "Axes | None" = None,
        **kwargs: Any,
    ) -> Self:
        """Draw the features and sets of a fitted estimator, but no forced column.

        Parameters
        ----------
        estimator : estimator
            A fitted Voting Gibbs estimator, or a pipeline or search that ends in one.
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            Rows on which to measure correlations, usually the training data.
        level : float, default=0.95
            The least posterior probability that a set holds an included feature.
        min_correlation : float, default=0.5
            The least absolute correlation between any two features of a set.
        positions : array-like of shape (n_features,), Series or dict, default=None
            Where each feature lies. By name, forced columns need no entry. None takes
            the columns' order.
        feature_names : array-like of shape (n_features,), default=None
            None takes the names seen in ``fit``, as a pipeline's steps pass them on.
        ax : matplotlib Axes, default=None
            Where to draw. None makes a new figure.
        **kwargs : dict
            Properties of the features' points, such as ``color``.

        Returns
        -------
        display : CredibleSetDisplay
            The values and the artists.
        """
        model = fitted_model(estimator, cls, VotingGibbs)
        is_forced = findings_of(model).is_forced[: model.n_features_in_]
        X = transformed(unwrap(estimator)[1], X)
        names = names_of(estimator, feature_names)
        if hasattr(positions, "items"):
            given = {str(name): place for name, place in positions.items()}
            if given.keys() & set(names):
                positions = dict.fromkeys(names[is_forced], np.nan) | given
            positions = values_by_name(positions, names.tolist(), "positions")
        display = cls(
            np.where(is_forced, np.nan, model.inclusion_probabilities_),
            model.credible_sets(X, level, min_correlation=min_correlation),
            positions=positions,
            feature_names=names,
        )
        return display.plot(ax, **kwargs)

    def plot(self, ax: "Axes | None" = None, **kwargs: Any) -> Self:
        """Draw the points and mark the sets.

        Parameters
        ----------
        ax : matplotlib Axes, default=None
            Where to draw. None makes a new figure.
        **kwargs : dict
            Properties of the features' points, such as ``color``.

        Returns
        -------
        display : CredibleSetDisplay
            This display.
        """
        heights = np.asarray(self.inclusion_probabilities, dtype=np.float64)
        places = np.arange(len(heights)) if self.positions is None else self.positions
        places = np.asarray(places)
        if places.shape != heights.shape or places.dtype.kind not in "fiu":
            raise ValueError(
                f"positions must hold {len(heights)} numbers, one for each feature; "
                f"got shape {places.shape} and type {places.dtype}."
            )
        labels = self._labels()
        n_columns = 2 if max(map(len, labels), default=0) <= _HALF_LINE else 1
        if ax is None:
            ax = new_axes(self, width=7.4, height=3 + 0.2 * len(labels) / n_columns)

        self.scatter_ = ax.scatter(places, heights, s=10, color=GREY, linewidths=0)
        self.scatter_.set_rasterized(len(heights) > _MOST_VECTOR_POINTS)
        self.scatter_.set(**kwargs)
        self.set_scatters_ = [
            ax.scatter(
                places[found["features"]],
                heights[found["features"]],
                s=44,
                marker=_MARKERS[i % len(_MARKERS)],
                facecolors="none",
                edgecolors=COLOURS[i % len(COLOURS)],
                linewidths=1.3,
                label=labels[i],
            )
            for i, found in enumerate(self.credible_sets)
        ]
        if labels:
            legend_above(ax, self.set_scatters_, n_columns)
        ax.set(ylim=(-0.04, 1.06), ylabel="Posterior inclusion probability")
        ax.set_xlabel("Column" if self.positions is None else "Position")
        ax.margins(x=0.02)
        open_frame(ax)
        self.ax_, self.figure_ = ax, ax.figure
        return self

    def _labels(self) -> list[str]:
        names = checked_names(self.feature_names, np.size(self.inclusion_probabilities))
        sets, labels = self.credible_sets, []
        firsts = shortened(
            found["names"][0]
            if self.feature_names is None
            else names[found["features"][0]]
            for found in sets
        )
        classes = shortened((found.get("class") for found in sets), SHORT)
        for k, (found, first) in enumerate(zip(sets, firsts, strict=True)):
            features = found["features"]
            others = f" + {len(features) - 1} more" * (len(features) > 1)
            of_class = f" ({classes[k]})" if "class" in found else ""
            probability = f"probability {found['probability']:.2f}"
            labels.append(f"Set {k + 1}{of_class}: {first}{others}, {probability}")
        return labels
