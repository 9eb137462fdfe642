"""Logistic models with high-order interactions, compressed."""

from ._estimator import CompressedInteractionLogistic

__all__ = ["CompressedInteractionLogistic"]
