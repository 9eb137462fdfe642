"""Classifiers that stay calibrated after feature screening."""

from ._gaussian_nb import BiasCorrectedGaussianNB
from ._member import NaiveBayesMember as NaiveBayesMember
from ._mixture import BiasCorrectedMixture
from ._naive_bayes import BiasCorrectedNaiveBayes

__all__ = [
    "BiasCorrectedGaussianNB",
    "BiasCorrectedMixture",
    "BiasCorrectedNaiveBayes",
]
