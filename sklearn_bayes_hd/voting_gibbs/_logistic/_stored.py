"""Checks of a loaded fit's chains, whose indices and shapes the kernels trust."""

import numpy as np

from ..._base import check_stored, check_stored_array, check_stored_indices
from ..._mcmc import Arrays
from .._tally import check_stored_tally
from ._chain import INTERCEPT
from ._jumps import MOVES


def check_draws(draws: Arrays, n_draws: int, n_logits: int, n_columns: int) -> None:
    """Require subsets of the design's columns, each led by its only intercept."""
    sizes, features = draws["sizes"], draws["features"]
    check_stored_indices(sizes, "a subset's size", low=1, below=n_columns + 2)
    check_stored(sizes.shape == (n_draws, n_logits), "draws are missing")
    shape = (int(sizes.sum()),)
    check_stored_array(features, "a draw's features", dtype=np.int32, shape=shape)
    check_stored_indices(features, "a draw", low=INTERCEPT, below=n_columns)
    check_stored_array(draws["weights"], "a draw", dtype=np.float64, shape=shape)
    check_stored(np.isfinite(draws["weights"]).all(), "a coefficient is not finite")
    starts = np.cumsum(sizes) - sizes.ravel()
    is_led = np.array_equal(np.flatnonzero(features == INTERCEPT), starts)
    check_stored(is_led, "a draw does not start with its intercept")


def check_state(state: Arrays, n_draws: int, n_logits: int, n_columns: int) -> None:
    """Require what `JumpChain.save` gives. The rows are checked on resuming."""
    n_candidates, n_fixed = int(state["n_candidates"]), int(state["n_fixed"])
    is_split = 0 <= n_candidates == n_columns + 1 - n_fixed <= n_columns
    check_stored(is_split, "a chain has other columns than the fit")
    sizes, features = state["sizes"], state["features"]
    check_stored_indices(sizes, "a subset's size", low=n_fixed, below=n_columns + 2)
    check_stored(sizes.shape == (n_logits,), "a chain has other classes than the fit")
    shape = (n_logits, int(sizes.max()))
    check_stored_array(features, "a chain's features", dtype=np.int32, shape=shape)
    check_stored_array(state["coefficients"], "a chain", dtype=np.float64, shape=shape)
    check_stored_array(state["scale"], "a chain's scale", dtype=np.float64, shape=(1,))
    is_finite = np.isfinite([state["coefficients"].sum(), state["scale"][0]]).all()
    check_stored(is_finite and state["scale"][0] > 0, "a chain's state is not finite")
    fixed = [INTERCEPT, *range(n_candidates, n_columns)]
    for size, members in zip(sizes, features, strict=True):
        selected = members[n_fixed:size]
        check_stored_indices(selected, "a chain's subset", below=n_candidates)
        check_stored(
            [members[0], *np.sort(members[1:n_fixed])] == fixed
            and len(np.unique(selected)) == len(selected),
            "a chain's subset repeats or lacks a member",
        )
    for move in MOVES:
        check_stored_array(state["moves"][move], move, dtype=np.int64, shape=(2,))
    check_stored(0 <= state["phase"] < 2**16, "a chain's phase is out of range")
    check_stored_tally(state["tally"], n_candidates, n_draws)
    _check_tuning(state["tuning"], n_logits, n_candidates)


def _check_tuning(tuning: Arrays, n_logits: int, n_candidates: int) -> None:
    inclusion, curvature = tuning["inclusion"], tuning["curvature"]
    shape = (n_logits, n_candidates)
    check_stored_array(inclusion, "the tuning", dtype=np.float32, shape=shape)
    check_stored_array(
        curvature, "the tuning", dtype=np.float32, shape=(n_logits, None)
    )
    in_range = all(
        np.all((values >= 0) & (values <= 64))
        for values in (inclusion, curvature, tuning["log_size"])
    )
    check_stored(in_range, "the tuning is out of range")
