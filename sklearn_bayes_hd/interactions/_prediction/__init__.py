"""From stored sums to probabilities and effects."""

from ._effects import coefficient_draws, median_sums, sum_draws
from ._precision import MOST_REPEATS, n_repeats, prediction_precision, unseen_probes
from ._predictor import Predictor
