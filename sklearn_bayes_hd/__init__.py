"""Bayesian classifiers for data with far more features than cases."""

from ._version import __version__
from .bias_correction import (
    BiasCorrectedGaussianNB,
    BiasCorrectedMixture,
    BiasCorrectedNaiveBayes,
)
from .interactions import CompressedInteractionLogistic
from .voting_gibbs import VotingGibbsClassifier

__all__ = [
    "BiasCorrectedGaussianNB",
    "BiasCorrectedMixture",
    "BiasCorrectedNaiveBayes",
    "CompressedInteractionLogistic",
    "VotingGibbsClassifier",
    "__version__",
]
