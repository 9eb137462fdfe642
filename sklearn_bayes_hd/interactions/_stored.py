"""Checks of a loaded fit, whose indices the kernels follow without looking."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .._base import check_stored, check_stored_array, check_stored_indices
from .._mcmc import Arrays
from ._compression import PatternIndex


def _check_starts(starts: Any, name: str, *, n_parts: int, total: int) -> None:
    """Require offsets that cut `total` entries into consecutive parts."""
    check_stored_array(starts, name, dtype=np.int64, shape=(n_parts + 1,))
    check_stored_indices(starts, name, below=total + 1)
    is_cut = starts[0] == 0 and starts[-1] == total and (np.diff(starts) >= 0).all()
    check_stored(is_cut, f"{name} is out of order")


def check_index(index: PatternIndex, *, n_steps: int, n_groups: int) -> None:
    """Require a map from patterns of `n_steps` columns to `n_groups` groups."""
    order, sequence = index["order"], index["sequence"]
    is_typed = isinstance(order, int) and isinstance(sequence, bool | np.bool_)
    fits = is_typed and (order == n_steps if sequence else 0 <= order <= n_steps)
    check_stored(fits and n_groups > 0, "its order does not fit its columns")

    keys, children = index["edge_keys"], index["edge_children"]
    check_stored_array(keys, "edge_keys", dtype=np.int64, shape=(None,))
    check_stored_indices(keys, "edge_keys", below=n_groups << 32)
    check_stored_array(children, "edge_children", dtype=np.int32, shape=keys.shape)
    check_stored_indices(children, "edge_children", below=n_groups)
    _check_starts(index["step_start"], "step_start", n_parts=n_steps, total=len(keys))
    falls = np.flatnonzero(np.diff(keys) <= 0) + 1
    check_stored(np.isin(falls, index["step_start"]).all(), "edge_keys is not sorted")

    counts, orders = index["counts"], index["count_orders"]
    check_stored_array(counts, "counts", dtype=np.float64, shape=(None,))
    check_stored(((counts >= 1) & (counts < np.inf)).all(), "a count is impossible")
    check_stored_array(orders, "count_orders", dtype=np.int32, shape=counts.shape)
    check_stored_indices(orders, "count_orders", below=order + 1)
    _check_starts(
        index["count_start"], "count_start", n_parts=n_groups, total=len(counts)
    )


def check_draws(
    chains: Sequence[Arrays], *, n_groups: int, n_logits: int, order: int, n_made: int
) -> None:
    """Require the same number of finite draws from each chain."""
    n = len(chains[0]["numbers"])
    check_stored(n > 0, "it has no draws")
    for chain in chains:
        for name, dtype, shape in (
            ("numbers", np.int64, (n,)),
            ("sums", np.float32, (n_groups, n_logits, n)),
            ("log_scales", np.float64, (order + 1, n)),
        ):
            array, label = chain[name], f"the array of stored {name}"
            check_stored_array(array, label, dtype=dtype, shape=shape)
            extremes = [array.min(), array.max()]
            check_stored(np.isfinite(extremes).all(), f"{label} is not finite")
        check_stored_indices(chain["numbers"], "the draws' numbers", below=n_made)
        in_order = (np.diff(chain["numbers"]) > 0).all() and chain["n_made"] == n_made
        check_stored(in_order, "the draws are out of order")
