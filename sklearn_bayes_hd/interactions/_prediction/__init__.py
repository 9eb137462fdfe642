"""From stored sums to probabilities and effects."""

from ._effects import coefficient_draws, median_sums, sum_draws
from ._precision import MOST_REPEATS, n_repeats, prediction_precision, probe_rows
from ._predictor import Predictor

__all__ = [
    "MOST_REPEATS",
    "Predictor",
    "coefficient_draws",
    "median_sums",
    "n_repeats",
    "prediction_precision",
    "probe_rows",
    "sum_draws",
]
