"""A measurement on each row."""

import numpy as np

from .._typing import FloatArray
from ._outcome import Outcome


class Numbers(Outcome):
    """Numbers that are normal about their scores, with a variance of 1."""

    @staticmethod
    def log_partition(scores: FloatArray) -> FloatArray:
        return scores[0] ** 2 / 2

    @staticmethod
    def means(scores: FloatArray) -> FloatArray:
        return scores

    @staticmethod
    def variances(scores: FloatArray) -> FloatArray:
        return np.ones_like(scores)

    @staticmethod
    def link(means: FloatArray) -> FloatArray:
        return means
