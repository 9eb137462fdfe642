"""Voting Gibbs with Bayesian feature selection."""

from ._estimator import VotingGibbsClassifier
from ._regressor import VotingGibbsRegressor

__all__ = ["VotingGibbsClassifier", "VotingGibbsRegressor"]
