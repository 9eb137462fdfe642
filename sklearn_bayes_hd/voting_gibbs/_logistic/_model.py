"""The posterior that the chains sample: data, and priors on subsets and weights."""

from typing import NamedTuple

from ..._typing import IntArray
from .._design import Design
from .._subset_prior import SubsetPrior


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
