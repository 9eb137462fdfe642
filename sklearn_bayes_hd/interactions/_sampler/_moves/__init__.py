"""The moves of the chain, which doc/developer/interactions.rst derives."""

from ._posterior import MOVES, ROW_MULTIPLE
from ._step import Sampler
