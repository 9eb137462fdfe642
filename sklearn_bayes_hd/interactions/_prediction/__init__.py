"""From stored sums to probabilities and effects."""

from ._effects import coefficient_draws, median_sums, sum_draws
from ._predictor import Predictor
from ._probes import unseen_probes
