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
from ._forecast import Forecast
from ._model import SampledModel
from ._progress import Progress, progress_bar
from ._resume import checksum
from ._stopping import Budget
from ._tasks import raise_if_stopped, run_tasks

__all__ = [
    "Arrays",
    "Budget",
    "Chain",
    "Forecast",
    "Precision",
    "Progress",
    "SampledClassifier",
    "SampledModel",
    "SavedChain",
    "Schedule",
    "checksum",
    "copy_arrays",
    "diagnose",
    "pooled_precision",
    "progress_bar",
    "raise_if_stopped",
    "run_tasks",
    "standard_errors",
    "warn_if_unmixed",
]
