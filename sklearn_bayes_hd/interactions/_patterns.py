"""Going between a group and the patterns in it, and reading their effects."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .._mcmc import Arrays
from .._typing import FloatArray
from ._compression import PatternIndex, counts_by_order
from ._splitting import split_sums

# The level that a pattern fixes at each of its steps.
Steps = dict[int, int]

_BATCH_VALUES = 2**22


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


def sum_draws(chains: Sequence[Arrays], groups: Any) -> FloatArray:
    """Return some groups' sums, with the logits and then all draws as the last axes."""
    return np.concatenate(
        [chain["sums"][groups] for chain in chains], axis=-1, dtype=float
    )


def median_sums(chains: Sequence[Arrays]) -> FloatArray:
    """Return posterior medians of shape (n_groups, n_logits); means may not exist."""
    n_groups, n_logits, n_stored = chains[0]["sums"].shape
    size = max(1, _BATCH_VALUES // (n_logits * n_stored * len(chains)))
    batches = (slice(start, start + size) for start in range(0, n_groups, size))
    return np.concatenate([np.median(sum_draws(chains, b), axis=-1) for b in batches])


def coefficient_draws(
    index: PatternIndex,
    chains: Sequence[Arrays],
    pattern: Steps,
    *,
    cauchy: bool,
    seed: int,
) -> FloatArray:
    """Return draws of one pattern's coefficients, of shape (n_logits, n_stored)."""
    log_scales = np.hstack([chain["log_scales"] for chain in chains])
    spreads = np.exp(log_scales * (1 if cauchy else 2))
    own = spreads[len(pattern)]
    key = [seed, *(word % 2**32 for pair in sorted(pattern.items()) for word in pair)]
    rng = np.random.default_rng(key)
    group = group_of(index, pattern)
    if group is None:
        shape = (chains[0]["sums"].shape[1], len(own))
        return (
            own * rng.standard_cauchy(shape)
            if cauchy
            else rng.normal(0, own**0.5, shape)
        )

    totals = sum_draws(chains, group)
    others = counts_by_order(index)[[group]].toarray()[0]
    others[len(pattern)] -= 1
    if not others.any():
        return totals
    parts = np.empty_like(totals)
    for total, part in zip(totals, parts, strict=True):
        split_sums(total, own, others @ spreads, cauchy, rng.bit_generator, part)
    return parts
