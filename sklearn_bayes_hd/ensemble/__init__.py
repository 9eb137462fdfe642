"""Estimators that are built from the others."""

from ._auto import AutoBayesClassifier
from ._panel import PanelClassifier

__all__ = ["AutoBayesClassifier", "PanelClassifier"]
