"""A formula on a few columns, projected from a model of all of them."""

from ._estimator import PanelClassifier
from ._panel_model import PanelModel
from ._regressor import PanelRegressor
from ._survival import PanelSurvival
