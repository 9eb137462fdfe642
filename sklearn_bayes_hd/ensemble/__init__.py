"""Estimators that are built from the others."""

from ._auto import AutoBayesClassifier
from ._panel import PanelClassifier, PanelRegressor, PanelSurvival
from ._panel import PanelModel as PanelModel
from ._stacked_model import report_of as report_of
from ._survival import AutoBayesSurvival

__all__ = [
    "AutoBayesClassifier",
    "AutoBayesSurvival",
    "PanelClassifier",
    "PanelRegressor",
    "PanelSurvival",
]
