"""The priors on which candidates are in a subset."""

from typing import NamedTuple

import numpy as np
from scipy.special import log_softmax, logit

from .._typing import FloatArray

SUBSET_PRIORS = ("sparse", "uniform", "bernoulli")
# Under "auto", sizes beyond this soon become improbable.
_TAIL_LENGTH = 100
_MANY_HOLDERS = 4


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
    if name in ("sparse", "auto"):  # (r + 1)^-2
        log_odds += 2 * np.log((size + 1) / (size + 2))
    if name == "auto":  # times exp(-r / tail length)
        log_odds -= 1 / _TAIL_LENGTH
    return SubsetPrior(log_odds, np.zeros(n_candidates))


def holder_log_odds(n_classes: int) -> FloatArray:
    """Return the log odds of one more class for a feature that h = 0, 1, ... hold.

    A feature that is in the union has h holders with a chance proportional to
    h^-2 exp(-(h / 4)^2). Without the damping, features that nearly all classes hold
    predict no better, and are slow to leave.
    """
    holders = np.arange(1.0, n_classes + 1)
    log_chances = log_softmax(-2 * np.log(holders) - (holders / _MANY_HOLDERS) ** 2)
    # C(K, h - 1) / C(K, h) = h / (K - h + 1)
    return np.diff(log_chances, prepend=0) + np.log(holders / holders[::-1])
