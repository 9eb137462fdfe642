"""Parameters that hold a value for each class or column, by position or by name."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np

from .._typing import FloatArray
from ._frames import only_column, row_index
from ._values import plain_text


def values_by_name(
    values: Any, names: Sequence[Hashable], parameter: str, *, is_named: bool = True
) -> Any:
    """Put a dict or a Series in the order of `names`; return others as they are.

    A Series goes by position if its index is pandas' default, or if the data have no
    names to match it with.
    """
    values = only_column(values)
    index = row_index(values)
    if not isinstance(values, Mapping) and index is None:
        return values
    by_key = dict(values.items())
    if index is not None and len(by_key) < len(index):
        raise ValueError(f"The index of {parameter} holds a name twice.")
    by_key = {plain_text(key): value for key, value in by_key.items()} | by_key
    keys = [name if name in by_key else plain_text(name) for name in names]
    if not (missing := [key for key in keys if key not in by_key]):
        return np.array([by_key[key] for key in keys])
    if index is not None and (not is_named or index.tolist() == [*range(len(index))]):
        return np.array(values.tolist())
    raise ValueError(
        f"{parameter} is matched by name, and has no entry for {missing[0]!r}"
        f"{f' or {len(missing) - 1} others' if len(missing) > 1 else ''}."
    )


def class_shares(
    class_prior: Any, classes: Sequence[Hashable], *, allow_zero: bool
) -> FloatArray:
    """Return `class_prior` as a probability for each class."""
    shares = values_by_name(class_prior, classes, "class_prior")
    allowed = f"None, or a probability for each of the classes {list(classes)}"
    try:
        shares = np.array(shares, dtype=np.float64)
    except (TypeError, ValueError):
        raise TypeError(
            f"class_prior must be {allowed}; got {class_prior!r}."
        ) from None
    if shares.shape != (len(classes),):
        raise ValueError(f"class_prior must be {allowed}; got {class_prior!r}.")
    is_possible = shares >= 0 if allow_zero else shares > 0
    if not (is_possible.all() and np.isclose(shares.sum(), 1, rtol=0, atol=1e-3)):
        raise ValueError(
            f"class_prior must be positive and sum to 1 over the classes "
            f"{list(classes)}; got {class_prior!r}."
        )
    return shares / shares.sum()
