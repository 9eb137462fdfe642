"""Reading the effects of groups and patterns from the stored draws."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..._mcmc import Arrays
from ..._memory import batches
from ..._typing import FloatArray
from .._compression import PatternIndex, Steps, counts_by_order, group_of
from ._splitting import split_sums


def sum_draws(chains: Sequence[Arrays], groups: Any) -> FloatArray:
    """Return some groups' sums, with the logits and then all draws as the last axes."""
    return np.concatenate(
        [chain["sums"][groups] for chain in chains], axis=-1, dtype=float
    )


def median_sums(chains: Sequence[Arrays]) -> FloatArray:
    """Return posterior medians of shape (n_groups, n_logits); means may not exist."""
    n_groups, n_logits, n_stored = chains[0]["sums"].shape
    parts = batches(n_groups, n_logits * n_stored * len(chains))
    return np.concatenate([np.median(sum_draws(chains, b), axis=-1) for b in parts])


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
