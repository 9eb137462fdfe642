"""Running Markov chains: what the sampled estimators share."""

from ._arviz import arviz_container
from ._chain import Arrays, Chain, SavedChain, Schedule, copy_arrays
from ._classifier import SampledClassifier
from ._diagnostics import (
    Assessment,
    diagnose,
    probe_rows,
    standard_errors,
    standardized_proba,
)
from ._resume import checksum
from ._runner import run_one_chain
from ._sampled_model import SampledModel, traces_of
from ._stopping import Budget
from ._warnings import checked_on_reading, warn_if_unmixed, warn_if_unsettled
