"""Voting Gibbs with Bayesian feature selection."""

from ._estimator import VotingGibbsClassifier

__all__ = ["VotingGibbsClassifier"]
