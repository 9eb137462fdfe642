"""Keeping the rows' shifts out of a stored fit, and the rows out of an older one."""

import hashlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..._base import check_stored_indices
from ..._mcmc import Arrays
from ..._typing import FloatArray
from .._design import Design
from ._flat import Flat
from ._outliers import OutlierRate
from ._posterior import Posterior
from ._rows import IndependentRows


def toggle_seal(values: NDArray[Any], y: FloatArray, label: str) -> NDArray[Any]:
    """Turn floats into integers that only y can turn back, or turn those back.

    A shift tells its row's outcome. Only `fit` needs it, and that is given y.
    """
    key = hashlib.shake_256(label.encode() + (y + 0.0).tobytes())
    bits = values.view(np.uint64) ^ np.frombuffer(key.digest(values.nbytes), "<u8")
    return bits.view(np.float64) if values.dtype == np.uint64 else bits


def toggle_seals(chains: list[Arrays], name: str, y: FloatArray) -> list[Arrays]:
    """Seal or open one entry of each chain's draws or state."""
    return [
        chain | {name: toggle_seal(chain[name], y, f"{name} {i} {len(chain[name])}")}
        for i, chain in enumerate(chains)
    ]


def completed(training: Arrays, n_columns: int) -> Arrays:
    """Turn format 2 into 3: it had no shifts, and only a flat intercept."""
    root = np.full((1, 1), training["n_samples"] ** -0.5)
    n_dense = training["n_candidates"] * bool(training["rows"])
    return training | {
        "dense_shares": np.ones(n_dense) / n_dense,
        "flat": Flat(np.zeros(1), np.zeros((n_columns, 1)), root)._asdict(),
        "outlier_rate": OutlierRate.of(0)._asdict(),
        "suspects": np.empty(0, dtype=np.intp),
        "at_means": training["units"]["mean"],
    }


def without_rows(old: Posterior, seed: int) -> Arrays:
    """Turn format 3 into 4: dense draws replace the rotated rows."""
    training = dict(old.training)
    rows, flat = training.pop("rows"), Flat(**training.pop("flat"))
    n_suspects = len(training.pop("suspects"))
    training |= {
        "n_features": len(flat.slopes) - n_suspects,
        "n_suspects": n_suspects,
        "expected_shift": 0.0,
        "dense_draws": {},
    }
    if rows:
        designs = {name: _design(rows[name]) for name in ("design", "basis")}
        training["dense_draws"] = old._replace(training=training).dense_draws(
            IndependentRows(**rows | designs), flat, seed
        )
    return training


def _design(saved: Arrays) -> Design | None:
    for name in saved.keys() & {"starts", "stops", "rows"}:
        below = saved["n_rows"] if name == "rows" else len(saved["values"]) + 1
        check_stored_indices(saved[name], "a column", below=below)
    if_dense: Arrays = {"rows": None}
    return Design(**if_dense | saved) if saved else None
