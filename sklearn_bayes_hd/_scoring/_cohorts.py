"""The mean of a metric over cohorts, by a random-effects meta-analysis."""

import numpy as np
from scipy.special import ndtri, stdtrit

from .._input import check_level
from .._typing import FloatArray, IntArray
from ._limits import Table, table_of


def mean_over_cohorts(tables: list[Table], sizes: IntArray, level: float) -> Table:
    """Return the mean of each metric over the cohorts in which it is finite."""
    tail = check_level(level)[1]
    values, lower, upper = (
        np.transpose([table[key] for table in tables])
        for key in ("value", "lower", "upper")
    )
    rows = []
    for own, low, high in zip(values, lower, upper, strict=True):
        known = np.isfinite(own)
        if known.sum() < 2:
            only = np.argmax(2 * known + ~np.isnan(own))
            rows.append((own[only], low[only], high[only]))
        else:
            errors = (high[known] - low[known]) / (2 * ndtri(tail))
            mean, margin = _pooled(own[known], errors**2, sizes[known], tail)
            rows.append((mean, mean - margin, mean + margin))
    return table_of(tables[0]["metric"].tolist(), *np.transpose(rows))


def _pooled(
    values: FloatArray, variances: FloatArray, sizes: IntArray, tail: float
) -> tuple[float, float]:
    """Return the mean, and the distance to its limits."""
    # A cohort's own variance depends on its value, and as a weight would bias the mean.
    by_row = (variances * sizes)[np.isfinite(variances)]
    within = max(np.median(by_row) if len(by_row) else 0, 1e-30) / sizes
    # DerSimonian and Laird: between = (Q - (k - 1)) / (sum w - sum w^2 / sum w)
    k, w = len(values), 1 / within
    excess = w @ (values - w @ values / w.sum()) ** 2 - (k - 1)
    between = max(excess / (w.sum() - w @ w / w.sum()), 0)
    w = 1 / (within + between)
    mean = w @ values / w.sum()
    # Hartung and Knapp's limits, unless the cohorts agree better than chance allows
    spread = w @ (values - mean) ** 2 / (k - 1)
    margin = max(stdtrit(k - 1, tail) * np.sqrt(spread), ndtri(tail))
    return mean, margin / np.sqrt(w.sum())
