"""The posterior that the chains sample: data, and priors on subsets and weights."""

from typing import NamedTuple

import numpy as np
from scipy.special import logit

from .._typing import FloatArray, IntArray
from ._design import Design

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
    log_odds = np.log((size + 1) / (n_candidates - size))
    if name == "sparse":
        log_odds += 2 * np.log((size + 1) / (size + 2))
    return SubsetPrior(log_odds, np.zeros(n_candidates))


class Model(NamedTuple):
    """The design's first columns are the candidates; the rest are in every subset."""

    design: Design
    labels: IntArray
    n_classes: int
    subset_prior: SubsetPrior
    coef_scale: float
    intercept_scale: float

    @property
    def n_logits(self) -> int:
        return 1 if self.n_classes == 2 else self.n_classes

    @property
    def n_candidates(self) -> int:
        return len(self.subset_prior.feature_log_odds)

    @property
    def n_fixed(self) -> int:
        """Count the members of every subset, with the intercept."""
        return 1 + len(self.design.starts) - self.n_candidates
