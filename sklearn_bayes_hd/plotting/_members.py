"""What each member contributes to an `AutoBayesClassifier`."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from .._input import check_level
from ..ensemble import AutoBayesClassifier, report_of
from ._common import BLUE, RED, fitted_model, new_axes, width_for
from ._names import shortened

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(eq=False, repr=False)
class MembersDisplay:
    """Each member's share of the pool, and how well it predicts by itself.

    A bar is the posterior mean share, and its line a credible interval. On the right is
    the member's held-out log loss, and above are those of the pool and of the class
    frequencies. The covariates are one of the members, and below the members the same
    pool is divided by block. Make one with :meth:`from_estimator`.

    Parameters
    ----------
    shares : dict of str to float
        Each member's share, by name.
    limits : dict of str to (float, float)
        The lower and upper credible limits of each share.
    log_losses : dict of str to float
        The held-out log loss of each member, of "pool" and of "frequencies".
    blocks : list of str, default=()
        Those names in `shares` that stand for blocks. A block has a log loss only if it
        has members of its own.

    Attributes
    ----------
    bars_ : matplotlib BarContainer
        The bars, from the top.
    lines_ : matplotlib LineCollection
        The intervals.
    ax_ : matplotlib Axes
        The axes that hold them.
    figure_ : matplotlib Figure
        The figure that holds the axes.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn_bayes_hd import AutoBayesClassifier
    >>> from sklearn_bayes_hd.plotting import MembersDisplay
    >>> X = np.random.default_rng(0).normal(size=(60, 200))
    >>> model = AutoBayesClassifier("fast", random_state=0).fit(X, X[:, 7] > 0)
    >>> display = MembersDisplay.from_estimator(model)
    >>> display.log_losses["weighted_ridge"] < display.log_losses["ridge"]
    True
    """

    shares: Mapping[str, float]
    _: KW_ONLY
    limits: Mapping[str, tuple[float, float]]
    log_losses: Mapping[str, float]
    blocks: Sequence[str] = ()

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        *,
        level: float = 0.9,
        ax: "Axes | None" = None,
        **kwargs: Any,
    ) -> Self:
        """Draw the members of a fitted estimator.

        Parameters
        ----------
        estimator : estimator
            A fitted :class:`~sklearn_bayes_hd.AutoBayesClassifier`, or a pipeline or
            search that ends in one.
        level : float, default=0.9
            Posterior probability between the limits.
        ax : matplotlib Axes, default=None
            Where to draw. None makes a new figure.
        **kwargs : dict
            Passed to matplotlib's ``barh``.

        Returns
        -------
        display : MembersDisplay
            The values and the artists.
        """
        model = fitted_model(estimator, cls, AutoBayesClassifier)
        quantiles = check_level(level)
        share_draws, log_losses, block_draws, block_losses = report_of(model)
        # A block may have a member's name.
        labels = {name: f"block {name}" for name in block_draws}
        share_draws |= {labels[name]: draws for name, draws in block_draws.items()}
        log_losses |= {labels[name]: loss for name, loss in block_losses.items()}
        limits = {
            name: tuple(np.quantile(draws, quantiles).tolist())
            for name, draws in share_draws.items()
        }
        shares = {name: float(draws.mean()) for name, draws in share_draws.items()}
        blocks = list(labels.values())
        display = cls(shares, limits=limits, log_losses=log_losses, blocks=blocks)
        return display.plot(ax, **kwargs)

    def plot(self, ax: "Axes | None" = None, **kwargs: Any) -> Self:
        """Draw the bars.

        Parameters
        ----------
        ax : matplotlib Axes, default=None
            Where to draw. None makes a new figure.
        **kwargs : dict
            Passed to matplotlib's ``barh``.

        Returns
        -------
        display : MembersDisplay
            This display.
        """
        names, losses = list(self.shares), self.log_losses
        is_block = np.isin(names, self.blocks)
        rows = np.arange(len(names)) + 0.6 * is_block
        labels = shortened(names)
        if ax is None:
            ax = new_axes(
                self, width=width_for(labels, 5.6), height=1.4 + 0.3 * len(names)
            )
        colors = np.where(is_block, RED, BLUE).tolist()
        style: dict[str, Any] = {"color": colors, "alpha": 0.6, "height": 0.6}
        self.bars_ = ax.barh(rows, list(self.shares.values()), **style | kwargs)
        lower, upper = np.transpose([self.limits[name] for name in names])
        self.lines_ = ax.hlines(rows, lower, upper, color="black", linewidth=1.2)
        ax.set_yticks(rows, labels, parse_math=False)
        ax.set(xlim=(0, 1), ylim=(rows.max() + 0.6, -0.6), xlabel="Share of the pool")
        alone = ax.secondary_yaxis("right")
        alone.set_yticks(
            rows, [f"{losses[name]:.3f}" if name in losses else "" for name in names]
        )
        alone.set_ylabel("Log loss alone")
        ax.set_title(
            f"Held-out log loss: pool {losses['pool']:.3f}, "
            f"class frequencies {losses['frequencies']:.3f}",
            fontsize="medium",
        )
        self.ax_, self.figure_ = ax, ax.figure
        return self
