"""Figures of fitted estimators. They need matplotlib, from the ``plot`` extra."""

from ._inclusion import InclusionDisplay
from ._interaction_scales import InteractionScalesDisplay
from ._selection_bias import SelectionBiasDisplay
from ._trace import TraceDisplay

__all__ = [
    "InclusionDisplay",
    "InteractionScalesDisplay",
    "SelectionBiasDisplay",
    "TraceDisplay",
]
