"""Checks of a loaded mixture, whose counts and labels the kernels will trust."""

import numpy as np

from ..._base import (
    check_stored,
    check_stored_array,
    check_stored_floats,
    check_stored_indices,
)
from ..._mcmc import Arrays
from ..._typing import FloatArray, IntArray


def check_draws(chains: list[Arrays], tables: Arrays, n: int, totals: IntArray) -> None:
    """Check the draws, for `n` rows with `totals` ones in each feature and in y."""
    check_stored_indices(totals, "the features' totals", below=n + 1)
    for chain in chains:
        size, ones = chain["size"], chain["ones"]
        check_stored_indices(size, "a component's size", below=n + 1)
        check_stored_indices(ones, "a component's ones", below=n + 1)
        check_stored_indices(chain["index"], "the draws' numbers", below=2**62)
        shape = (len(size), len(totals))
        fits = ones.shape == shape and size.shape == chain["index"].shape == shape[:1]
        check_stored(fits, "the draws' counts have the wrong shape")
        for count, most in (ones, size[:, None]), (totals - ones, n - size[:, None]):
            check_stored(
                np.all((count >= 0) & (count <= most)), "a count is impossible"
            )
        check_stored_floats(chain["theta"], "the draws of theta", shape)
        check_stored_floats(chain["log_alphas"], "the draws of alpha", (len(size), 2))
        packed = (len(size), (n + 7) // 8)
        check_stored_array(chain["labels"], "the labels", dtype=np.uint8, shape=packed)

    shape = (2, sum(len(chain["size"]) for chain in chains))
    check_stored_floats(tables["slopes"], "the slopes", (len(totals) - 1, *shape))
    check_stored_floats(tables["intercepts"], "the intercepts", shape)
    check_stored_floats(tables["log_weights"], "the mixing weights", shape)
    check_stored_floats(tables["response"], "the class probabilities", (*shape, 2))


def check_state(state: Arrays, n: int, k: int) -> None:
    """Check the state from which a chain would resume."""
    check_stored_floats(state["membership_sums"], "the memberships", (n,))
    for variables in state["posterior"], state["uncorrected"]:
        _check_labels(variables["labels"], (n,))
        _check_log_alphas(variables["log_alphas"], 2)
        theta = variables["theta"]
        check_stored_floats(theta, "a chain's theta", (k + 1,))
        check_stored(np.all((theta > 0) & (theta < 1)), "a theta is out of range")
    if modes := state["modes"]:
        n_modes = len(modes["labels"])
        _check_labels(modes["labels"], (n_modes, n))
        _check_log_alphas(modes["log_alphas"], n_modes)
        check_stored_floats(modes["moments"], "the modes' moments", (n_modes, 2, k))


def _check_labels(labels: IntArray, shape: tuple[int, ...]) -> None:
    check_stored_array(labels, "a chain's labels", dtype=np.uint8, shape=shape)
    check_stored_indices(labels, "a chain's labels", below=2)


def _check_log_alphas(log_alphas: FloatArray, size: int) -> None:
    check_stored_floats(log_alphas, "a chain's alphas", (size,))
    check_stored(np.isfinite(log_alphas).all(), "an alpha is infinite")
