"""Figures of fitted estimators. They need matplotlib, from the ``plot`` extra."""

from ._contributions import ContributionDisplay
from ._credible_sets import CredibleSetDisplay
from ._effects import EffectDisplay
from ._inclusion import InclusionDisplay
from ._interaction_scales import InteractionScalesDisplay
from ._members import MembersDisplay
from ._panel import PanelDisplay
from ._selection_bias import SelectionBiasDisplay
from ._survival import SurvivalDisplay
from ._trace import TraceDisplay
from ._validation import ValidationDisplay

__all__ = [
    "ContributionDisplay",
    "CredibleSetDisplay",
    "EffectDisplay",
    "InclusionDisplay",
    "InteractionScalesDisplay",
    "MembersDisplay",
    "PanelDisplay",
    "SelectionBiasDisplay",
    "SurvivalDisplay",
    "TraceDisplay",
    "ValidationDisplay",
]
