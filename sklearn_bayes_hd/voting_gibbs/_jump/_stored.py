"""Checks of a loaded fit's chains, whose indices and shapes the kernels trust."""

import numpy as np

from ..._base import check_stored, check_stored_array, check_stored_indices
from ..._mcmc import Arrays
from .._draws import INTERCEPT
from .._tally import check_stored_tally
from ._jumps import MOVES


def check_state(state: Arrays, n_draws: int, n_predictors: int, n_columns: int) -> None:
    """Require what `JumpChain.save` gives. The rows are checked on resuming."""
    n_candidates, n_fixed = int(state["n_candidates"]), int(state["n_fixed"])
    is_split = 0 <= n_candidates == n_columns + 1 - n_fixed <= n_columns
    check_stored(is_split, "a chain has other columns than the fit")
    sizes, features = state["sizes"], state["features"]
    check_stored_indices(sizes, "a subset's size", low=n_fixed, below=n_columns + 2)
    check_stored(
        sizes.shape == (n_predictors,), "a chain has other classes than the fit"
    )
    shape = (n_predictors, int(sizes.max()))
    check_stored_array(features, "a chain's features", dtype=np.int32, shape=shape)
    check_stored_array(state["coefficients"], "a chain", dtype=np.float64, shape=shape)
    check_stored_array(state["scale"], "a chain's scale", dtype=np.float64, shape=(1,))
    is_finite = np.isfinite([state["coefficients"].sum(), state["scale"][0]]).all()
    check_stored(is_finite and state["scale"][0] > 0, "a chain's state is not finite")
    fixed = [INTERCEPT, *range(n_candidates, n_columns)]
    for size, terms in zip(sizes, features, strict=True):
        selected = terms[n_fixed:size]
        check_stored_indices(selected, "a chain's subset", below=n_candidates)
        check_stored(
            [terms[0], *np.sort(terms[1:n_fixed])] == fixed
            and len(np.unique(selected)) == len(selected),
            "a chain's subset repeats or lacks a term",
        )
    for move in MOVES:
        check_stored_array(state["moves"][move], move, dtype=np.int64, shape=(2,))
    check_stored(0 <= state["phase"] < 2**16, "a chain's phase is out of range")
    check_stored_tally(state["tally"], n_candidates, n_draws)
    _check_tuning(state["tuning"], n_predictors, n_candidates)


def _check_tuning(tuning: Arrays, n_predictors: int, n_candidates: int) -> None:
    inclusion, curvature = tuning["inclusion"], tuning["curvature"]
    shape = (n_predictors, n_candidates)
    check_stored_array(inclusion, "the tuning", dtype=np.float32, shape=shape)
    check_stored_array(
        curvature, "the tuning", dtype=np.float32, shape=(n_predictors, None)
    )
    in_range = all(
        np.all((v >= 0) & (v <= 64)) for v in (inclusion, tuning["log_size"])
    )
    is_finite = np.all((curvature >= 0) & (curvature < np.inf))
    check_stored(in_range and is_finite, "the tuning is out of range")
