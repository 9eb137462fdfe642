"""Turning columns of text, numbers, dates and missing values into integer levels."""

from ._learning import learn_levels
from ._lookup import UNSEEN, encode_levels
from ._table import as_table, read_column
from ._values import as_level
