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
from ._model import SampledModel, traces_of
from ._resume import checksum
from ._stopping import Budget

__all__ = [
    "Arrays",
    "Budget",
    "Chain",
    "Precision",
    "SampledClassifier",
    "SampledModel",
    "SavedChain",
    "Schedule",
    "checksum",
    "copy_arrays",
    "diagnose",
    "pooled_precision",
    "standard_errors",
    "traces_of",
    "warn_if_unmixed",
]
