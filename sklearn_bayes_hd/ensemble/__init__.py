"""Estimators that are built from the others."""

from ._auto import AutoBayesClassifier

__all__ = ["AutoBayesClassifier"]
