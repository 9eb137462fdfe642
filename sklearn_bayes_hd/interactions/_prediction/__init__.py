"""From stored sums to probabilities and effects."""

from ._effects import coefficient_draws, median_sums, sum_draws
from ._predictor import Predictor

__all__ = ["Predictor", "coefficient_draws", "median_sums", "sum_draws"]
