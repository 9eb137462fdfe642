"""The training rows as one value, and what every method derives from them."""

from ._rows import Rows
from ._standardization import Standardization, filled, has_nan, standardization_of
from ._weights import independent
