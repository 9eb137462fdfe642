"""What ``forced_scale="auto"`` stands for."""

import numpy as np
from scipy import sparse

from ..._rows import Rows
from ..._typing import FloatArray
from .._candidates import Candidates

WIDE_SCALE = 2.5
_LEAST_TOTAL_SCALE, _MOST_SCALE, _N_SCALES = 0.125, 1.0, 10
# A rare level's few rows cannot pull its effect out of a narrow prior. But a wide one,
# or heavy tails, would let many levels together expect a nearly certain outcome.
# An event says more than a label does, so a log hazard ratio needs less room.
_LEAST_SCALE_OF_ODDS, _LEAST_SCALE_OF_RATES, _DEGREES_OF_STEP = 0.95, 0.8, 7


def learnt_forced_prior(
    candidates: Candidates, rows: Rows
) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Return the normal factors' deviations, and Student's scales and degrees.

    The normal factor bounds an effect that separates the rows, as a rare level's often
    does. The effect of a column with two values is that of the step between them.
    """
    source, _, units, _ = (v[candidates.n_candidates :] for v in candidates.columns)
    deviations, floors = np.full(len(source), WIDE_SCALE), np.zeros(len(source))
    X, degrees = rows.X, np.ones(len(source))
    has_odds = rows.outcome.n_outputs > 1
    floor = _LEAST_SCALE_OF_ODDS if has_odds else _LEAST_SCALE_OF_RATES
    columns = X[:, source].tocsc() if sparse.issparse(X) else X[:, source]
    for j, unit in enumerate(units):
        column = columns[:, [j]].toarray() if sparse.issparse(X) else columns[:, j]
        values = np.unique(column[~np.isnan(column)]).astype(float)
        if len(values) == 2:
            step = (values[1] - values[0]) / unit
            deviations[j], floors[j] = WIDE_SCALE / step, floor / step
            degrees[j] = _DEGREES_OF_STEP
    least = _LEAST_TOTAL_SCALE / np.sqrt(max(len(source), 1))
    scales = np.geomspace(least, _MOST_SCALE, _N_SCALES)
    return deviations, np.maximum(scales[:, None], floors), degrees
