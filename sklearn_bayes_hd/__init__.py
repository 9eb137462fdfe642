"""Bayesian estimators for data with far more features than cases."""

from ._competing_risks import CompetingRisks
from ._version import __version__
from .bias_correction import (
    BiasCorrectedGaussianNB,
    BiasCorrectedMixture,
    BiasCorrectedNaiveBayes,
)
from .ensemble import (
    AutoBayesClassifier,
    AutoBayesSurvival,
    PanelClassifier,
    PanelRegressor,
    PanelSurvival,
)
from .interactions import CompressedInteractionLogistic
from .voting_gibbs import (
    VotingGibbsClassifier,
    VotingGibbsRegressor,
    VotingGibbsSurvival,
)

__all__ = [
    "AutoBayesClassifier",
    "AutoBayesSurvival",
    "BiasCorrectedGaussianNB",
    "BiasCorrectedMixture",
    "BiasCorrectedNaiveBayes",
    "CompetingRisks",
    "CompressedInteractionLogistic",
    "PanelClassifier",
    "PanelRegressor",
    "PanelSurvival",
    "VotingGibbsClassifier",
    "VotingGibbsRegressor",
    "VotingGibbsSurvival",
    "__version__",
]
