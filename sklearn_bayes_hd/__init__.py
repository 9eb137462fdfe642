"""Bayesian classifiers for data with far more features than cases."""

from ._version import __version__
from .interactions import CompressedInteractionLogistic

__all__ = [
    "CompressedInteractionLogistic",
from .bias_correction import BiasCorrectedGaussianNB, BiasCorrectedNaiveBayes

__all__ = [
    "BiasCorrectedGaussianNB",
    "BiasCorrectedNaiveBayes",
    "__version__",
]
