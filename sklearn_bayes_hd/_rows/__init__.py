"""The training rows as one value, and what every method derives from them."""

from ._oddities import listed, warn_of_oddities, wild_rows
from ._profile import Profile
from ._ranks import N_KNOTS, Knots, knots_of, ranks_of
from ._rows import Rows
from ._standardization import Standardization, filled, has_nan, standardization_of
from ._twins import twins_of
from ._weights import design_effects, independent
