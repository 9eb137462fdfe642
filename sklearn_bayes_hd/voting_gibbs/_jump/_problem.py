"""The posterior that the chains sample: the data, and the priors."""

from typing import Any, NamedTuple

from ..._outcomes import Outcome
from ..._typing import FloatArray, IntArray
from .._design import Design
from .._pairs import Pairs
from .._subset_prior import SubsetPrior
from ._block_proposals import BlockProposals

# With this many rows to a column the posterior is nearly normal, and mixes at once.
_TALL = 100


class Scales(NamedTuple):
    """Prior standard deviations of the coefficients.

    Each of a predictor's r selected ones has s / sqrt(r) if `is_total`, or else s. s is
    `signal`, unless `spreads` are given. Then log s is a split normal, with its mode at
    log `signal` and those standard deviations below and above.

    Forced ones are normal with the deviation `forced`, which may be by column. If there
    are `student_scales`, that density is multiplied by Student's, with these `degrees`
    of freedom. Its scales by column are any one row of that table.
    """

    intercept: float
    forced: float | FloatArray
    signal: float
    spreads: tuple[float, float] | None = None
    is_total: bool = False
    student_scales: FloatArray | None = None
    degrees: float | FloatArray = 1.0


def prior_scales(
    coef_scale: float | str,
    signal_scale: float | str,
    forced_prior: tuple[Any, ...],
    intercept_scale: float,
    learnt: tuple[float, float, float],
) -> Scales:
    """Return the scales that the estimator's parameters stand for.

    `forced_prior` is `forced`, and then any of `student_scales` and `degrees`.
    `learnt` is the mode of a learnt s, and the spreads of log s below and above it.
    """
    forced, *tails = forced_prior
    scales = Scales(float(intercept_scale), forced, learnt[0], learnt[1:], True, *tails)
    if coef_scale != "auto":
        return scales._replace(signal=float(coef_scale), spreads=None, is_total=False)
    if signal_scale != "auto":
        return scales._replace(signal=float(signal_scale), spreads=None)
    return scales


class Model(NamedTuple):
    """The design's first columns are the candidates; the rest are in every subset.

    If `holder_log_odds` is empty, each predictor's subset has `subset_prior` alone.
    Otherwise their union has it, and entry h is the log odds of one more predictor for
    a feature that h hold. The last three fields only guide the proposals.
    """

    design: Design
    outcome: Outcome
    weights: FloatArray | None
    subset_prior: SubsetPrior
    holder_log_odds: FloatArray
    scales: Scales
    pairs: Pairs
    block_proposals: BlockProposals
    front_runners: IntArray

    @property
    def n_predictors(self) -> int:
        return self.outcome.n_predictors

    @property
    def n_candidates(self) -> int:
        return len(self.subset_prior.feature_log_odds)

    @property
    def n_fixed(self) -> int:
        """Count the terms of every subset, with the intercept."""
        return 1 + len(self.design.starts) - self.n_candidates

    @property
    def is_tall(self) -> bool:
        n_rows: float = self.design.n_rows
        if self.weights is not None:
            n_rows = min(n_rows, self.weights.sum())
        return n_rows >= _TALL * max(len(self.design.starts), _TALL)
