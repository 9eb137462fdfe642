"""The Markov chain on the groups' sums and the orders' scales."""

from ._chain import DRAW_BUDGET_BYTES, InteractionChain
from ._model import build_model

__all__ = ["DRAW_BUDGET_BYTES", "InteractionChain", "build_model"]
