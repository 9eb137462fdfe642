"""The warning for rows that look like one patient's, when no groups were given."""

import numpy as np

from .._rows import Rows, design_effects, twins_of
from .._typing import BoolArray
from .._warnings import warn

# Enough to know a patient by, at a small part of a fit's cost.
_MOST_COLUMNS = 400
# Spectra and inbred lines have twins too, but in little more than half of their rows.
_LEAST_SHARE = 0.7
_LEAST_DESIGN_EFFECT = 1.3


def warn_if_related(rows: Rows, is_covariate: BoolArray) -> None:
    """Warn if most rows have twins, and these tend to share their outcome."""
    varying = np.flatnonzero(rows.standardization.varies)
    twins = twins_of(rows.of_columns(varying[:: 1 + len(varying) // _MOST_COLUMNS]))
    sizes = np.bincount(twins)
    n_related = int(sizes[sizes > 1].sum())
    if n_related < _LEAST_SHARE * len(twins):
        return
    if design_effects(rows, twins, is_covariate).mean() >= _LEAST_DESIGN_EFFECT:
        warn(
            f"{n_related} of the {len(twins)} rows fall into {np.sum(sizes > 1)} "
            "groups that are alike in X and in y, as one patient's samples are. Each "
            "row counts as new evidence, so findings may be false. Tell which rows "
            "belong together with fit(X, y, groups=...). If none do, give each row a "
            "group of its own."
        )
