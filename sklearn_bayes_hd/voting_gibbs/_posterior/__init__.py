"""Reading the posterior of either Voting Gibbs estimator: sets, tables and draws."""

from ._arviz import label_log_likelihood
from ._mixin import PosteriorMixin

__all__ = ["PosteriorMixin", "label_log_likelihood"]
