"""The Markov chain on the groups' sums and the orders' scales."""

from ._chain import InteractionChain
from ._problem import build_model
from ._storage import storage_capacity
from ._work import automatic_lengths
