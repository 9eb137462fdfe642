"""The kinds of y, and their likelihoods: all that a method needs to know of them."""

from ._classes import Classes, StatedShares
from ._concordance import concordance, count_pairs
from ._links import along_path
from ._numbers import Numbers
from ._outcome import Outcome
from ._random_intercepts import one_intercept, random_intercepts
from ._risk_sets import RiskSets
from ._survival import Survival
