"""Groups of the patterns that the same training rows express."""

from ._groups import (
    DEFAULT_MAX_GROUPS,
    Groups,
    PatternIndex,
    counts_by_order,
    distinct_rows,
    find_groups,
    patterns_per_row,
    step_columns,
)
from ._patterns import Steps, group_of, shortest_pattern
