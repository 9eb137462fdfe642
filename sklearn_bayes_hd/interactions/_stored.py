"""The check of a loaded index of patterns, which the kernels follow without looking."""

from typing import Any

import numpy as np

from .._base import check_stored, check_stored_indices, check_stored_shapes


def check_index(index: Any, n_steps: int, n_groups: int) -> None:
    """Require a map from patterns of `n_steps` columns to `n_groups` groups."""
    order, keys, counts = index["order"], index["edge_keys"], index["counts"]
    fits = order == n_steps if index["sequence"] else 0 <= order <= n_steps
    check_stored(fits and n_groups > 0, "its order does not fit its columns")
    for name, shape, below in [
        ("edge_keys", keys.shape, n_groups << 32),
        ("edge_children", keys.shape, n_groups),
        ("step_start", (n_steps + 1,), len(keys) + 1),
        ("count_orders", counts.shape, order + 1),
        ("count_start", (n_groups + 1,), len(counts) + 1),
    ]:
        check_stored_shapes(index, shape, name)
        check_stored_indices(index[name], name, below=below)
    for name in ("step_start", "count_start"):
        check_stored(np.all(np.diff(index[name]) >= 0), f"{name} is out of order")
    falls = np.flatnonzero(np.diff(keys) <= 0) + 1
    check_stored(np.isin(falls, index["step_start"]).all(), "edge_keys is not sorted")
