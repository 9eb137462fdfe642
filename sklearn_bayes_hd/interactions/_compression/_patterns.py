"""Going between a group and the patterns in it."""

import numpy as np

from ._groups import PatternIndex

# The level that a pattern fixes at each of its steps.
Steps = dict[int, int]


def group_of(index: PatternIndex, pattern: Steps) -> int | None:
    """Return a pattern's group, or None if no training row expresses it."""
    group = 0
    for step, level in sorted(pattern.items()):
        edges = slice(*index["step_start"][step : step + 2])
        found = np.flatnonzero(index["edge_keys"][edges] == group << 32 | level)
        if len(found) == 0:
            return None
        group = int(index["edge_children"][edges][found[0]])
    return group


def shortest_pattern(index: PatternIndex, group: int) -> Steps:
    """Return a pattern of the lowest order in a group, by walking the edges back."""
    lowest = index["count_orders"][index["count_start"][:-1]]
    pattern = {}
    for order in range(lowest[group], 0, -1):
        first, stop = index["step_start"][
            [order - 1, order if index["sequence"] else -1]
        ]
        edges = first + np.flatnonzero(index["edge_children"][first:stop] == group)
        edge = edges[np.argmin(lowest[index["edge_keys"][edges] >> 32])]
        step = int(np.searchsorted(index["step_start"], edge, side="right")) - 1
        group, pattern[step] = divmod(int(index["edge_keys"][edge]), 2**32)
    return pattern
