"""Named sets of columns, such as the assays of one study."""

import reprlib
from collections.abc import Mapping
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from .._typing import BoolArray, IntArray
from ._column_choice import column_labels, column_positions

_REMAINDER = "remainder"


def check_blocks(blocks: Any) -> None:
    """Require None, or a dict with names for its keys."""
    if blocks is None:
        return
    if not isinstance(blocks, Mapping) or not all(isinstance(k, str) for k in blocks):
        raise TypeError(
            "blocks must be None, or a dict from each block's name, a string, to its "
            f"columns; got {reprlib.repr(blocks)}."
        )


def chosen_blocks(
    estimator: BaseEstimator, is_covariate: BoolArray
) -> dict[str, IntArray]:
    """Return each block's columns. Those in none, but for covariates, form one more."""
    if not estimator.blocks:
        return {}
    selections = getattr(estimator, "_selections_", {}).get("blocks", {})
    choices = dict(estimator.blocks) | selections
    owners = np.full(len(is_covariate), -1)
    for owner, (name, choice) in enumerate(choices.items()):
        parameter = f"blocks[{name!r}]"
        columns = column_positions(estimator, choice, parameter)
        if not columns:
            raise ValueError(f"{parameter} holds no column.")
        if shared := [j for j in columns if owners[j] >= 0]:
            raise ValueError(
                f"Column {column_labels(estimator)[shared[0]]!r} is in the blocks "
                f"{[*choices][owners[shared[0]]]!r} and {name!r}, but may be in one."
            )
        owners[columns] = owner
    blocks = {str(name): np.flatnonzero(owners == k) for k, name in enumerate(choices)}
    if len(rest := np.flatnonzero((owners < 0) & ~is_covariate)):
        if _REMAINDER in blocks:
            raise ValueError(
                f"The columns that are in no block form the block {_REMAINDER!r}, so "
                "blocks must give its own another name."
            )
        blocks[_REMAINDER] = rest
    return blocks
