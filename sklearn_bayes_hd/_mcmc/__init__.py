"""Running Markov chains: what the sampled estimators share."""

from ._chain import Arrays, Chain, SavedChain, Schedule, copy_arrays
from ._classifier import SampledClassifier
from ._diagnostics import (
    Precision,
    diagnose,
    pooled_precision,
    standard_errors,
    warn_if_unmixed,
)
from ._model import SampledModel
from ._progress import Progress, progress_bar
from ._runner import results_in_order
from ._stopping import Budget

__all__ = [
    "Arrays",
    "Budget",
    "Chain",
    "Precision",
    "Progress",
    "SampledClassifier",
    "SampledModel",
    "SavedChain",
    "Schedule",
    "copy_arrays",
    "diagnose",
    "pooled_precision",
    "progress_bar",
    "results_in_order",
    "standard_errors",
    "warn_if_unmixed",
]
