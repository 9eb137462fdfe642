"""Running Markov chains: what the sampled estimators share."""

from ._chain import Arrays, Chain, SavedChain, Schedule
from ._diagnostics import diagnose
from ._estimator import SampledClassifier

__all__ = ["Arrays", "Chain", "SampledClassifier", "SavedChain", "Schedule", "diagnose"]
