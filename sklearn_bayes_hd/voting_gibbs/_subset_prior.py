"""The priors on which candidates are in a subset."""

from typing import NamedTuple

import numpy as np
from scipy.special import logit

from .._typing import FloatArray

SUBSET_PRIORS = ("sparse", "uniform", "bernoulli")


class SubsetPrior(NamedTuple):
    """Adding feature j to r others adds entry r and entry j to the log prior."""

    size_log_odds: FloatArray
    feature_log_odds: FloatArray


def subset_prior(name: str, inclusion_prob: FloatArray) -> SubsetPrior:
    """Return a prior on subsets of the candidates, which have one rate each."""
    n_candidates = len(inclusion_prob)
    if name == "bernoulli":
        return SubsetPrior(np.zeros(n_candidates), logit(inclusion_prob))
    size = np.arange(n_candidates)
    # C(p, r) / C(p, r + 1) = (r + 1) / (p - r)
    log_odds = np.log((size + 1) / (n_candidates - size))
    if name == "sparse":
        log_odds += 2 * np.log((size + 1) / (size + 2))
    return SubsetPrior(log_odds, np.zeros(n_candidates))
