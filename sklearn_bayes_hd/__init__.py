"""Bayesian classifiers for data with far more features than cases."""

from ._version import __version__
from .bias_correction import (
    BiasCorrectedGaussianNB,
    BiasCorrectedMixture,
    BiasCorrectedNaiveBayes,
)
from .interactions import CompressedInteractionLogistic

__all__ = [
    "BiasCorrectedGaussianNB",
    "BiasCorrectedMixture",
    "BiasCorrectedNaiveBayes",
    "CompressedInteractionLogistic",
    "__version__",
]
