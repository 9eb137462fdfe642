"""The warning for rows that look like one patient's, when no groups were given."""

import numpy as np

from .._rows import Rows, design_effects, near_duplicates_of
from .._typing import BoolArray
from .._warnings import warn

# Enough to know a patient by, at a small part of a fit's cost.
_MOST_COLUMNS = 400
# Spectra and inbred lines have near-duplicates too, but in about half of their rows.
_LEAST_SHARE = 0.7
_LEAST_DESIGN_EFFECT = 1.3


def warn_if_related(rows: Rows, is_covariate: BoolArray) -> None:
    """Warn if most rows have near-duplicates that tend to share their outcome."""
    varying = np.flatnonzero(rows.standardization.varies)
    alike = near_duplicates_of(
        rows.of_columns(varying[:: 1 + len(varying) // _MOST_COLUMNS])
    )
    sizes = np.bincount(alike)
    n_related = int(sizes[sizes > 1].sum())
    if n_related < _LEAST_SHARE * len(alike):
        return
    if design_effects(rows, alike, is_covariate).mean() >= _LEAST_DESIGN_EFFECT:
        warn(
            f"{n_related} of the {len(alike)} rows fall into {np.sum(sizes > 1)} "
            "groups that are alike in X and in y, as one patient's samples are. Each "
            "row counts as new evidence, so findings may be false. Tell which rows "
            "belong together with fit(X, y, groups=...). If none do, give each row a "
            "group of its own."
        )
