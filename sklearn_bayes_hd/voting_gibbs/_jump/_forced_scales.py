"""What ``forced_scale="auto"`` stands for."""

import numpy as np
from scipy import sparse

from ..._typing import FloatArray, Matrix
from .._candidates import Candidates

WIDE_SCALE = 2.5
# Lower Cauchy scales would make limits miss a moderate effect among weak ones. Higher
# floors would let many columns together expect a nearly certain outcome.
_LEAST_TOTAL_SCALE, _LEAST_SCALE_OF_STEP = 0.125, 0.7
_MOST_SCALE, _N_SCALES = 1.0, 10


def learnt_forced_prior(
    candidates: Candidates, X: Matrix
) -> tuple[FloatArray, FloatArray]:
    """Return the forced columns' normal deviations, and a table of Cauchy scales.

    The normal factor bounds an effect that separates the rows, as a rare level's often
    does. The effect of a column with two values is that of the step between them.
    """
    source, _, units, _ = (v[candidates.n_candidates :] for v in candidates.columns)
    deviations, floors = np.full(len(source), WIDE_SCALE), np.zeros(len(source))
    columns = X[:, source].tocsc() if sparse.issparse(X) else X[:, source]
    for j, unit in enumerate(units):
        column = columns[:, [j]].toarray() if sparse.issparse(X) else columns[:, j]
        values = np.unique(column[~np.isnan(column)]).astype(float)
        if len(values) == 2:
            step = (values[1] - values[0]) / unit
            deviations[j], floors[j] = WIDE_SCALE / step, _LEAST_SCALE_OF_STEP / step
    least = _LEAST_TOTAL_SCALE / np.sqrt(max(len(source), 1))
    scales = np.geomspace(least, _MOST_SCALE, _N_SCALES)
    return deviations, np.maximum(scales[:, None], floors)
