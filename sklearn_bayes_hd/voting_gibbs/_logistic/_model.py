"""The posterior that the chains sample: the data, and the priors."""

from typing import NamedTuple

from ..._typing import FloatArray, IntArray
from .._design import Design
from .._pairs import Pairs
from .._subset_prior import SubsetPrior

# Used where coef_scale is "auto".
_FORCED_SCALE = 2.5
# The mode of log s, as s, and its spread below and above. Two classes that some subset
# separates put no bound on s, and a looser prior would inflate their odds ratios.
_TWO_CLASS_SIGNAL, _MANY_CLASS_SIGNAL = (3.0, (0.25, 0.25)), (5.0, (0.6, 0.4))
# With this many rows to a column the posterior is nearly normal, and mixes at once.
_TALL = 100


class Scales(NamedTuple):
    """Prior standard deviations of the coefficients.

    Each of a logit's r selected ones has s / sqrt(r) if `is_total`, and otherwise s.
    s is `signal`, unless `spreads` are given. Then log s is a split normal, with its
    mode at log `signal` and those standard deviations below and above.
    """

    intercept: float
    forced: float
    signal: float
    spreads: tuple[float, float] | None = None
    is_total: bool = False


def prior_scales(
    coef_scale: float | str,
    signal_scale: float | str,
    intercept_scale: float,
    n_classes: int,
) -> Scales:
    """Return the scales that the estimator's parameters stand for."""
    intercept = float(intercept_scale)
    if coef_scale != "auto":
        return Scales(intercept, float(coef_scale), float(coef_scale))
    if signal_scale != "auto":
        return Scales(intercept, _FORCED_SCALE, float(signal_scale), is_total=True)
    mode, spreads = _TWO_CLASS_SIGNAL if n_classes == 2 else _MANY_CLASS_SIGNAL
    return Scales(intercept, _FORCED_SCALE, mode, spreads, is_total=True)


class Model(NamedTuple):
    """The design's first columns are the candidates; the rest are in every subset.

    If `holder_log_odds` is empty, each logit's subset has `subset_prior` on its own.
    Otherwise their union has it, and entry h is the log odds of one more logit for a
    feature that h hold. `pairs` and `front_runners` only guide the proposals.
    """

    design: Design
    labels: IntArray
    n_classes: int
    subset_prior: SubsetPrior
    holder_log_odds: FloatArray
    scales: Scales
    pairs: Pairs
    front_runners: IntArray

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

    @property
    def is_tall(self) -> bool:
        return self.design.n_rows >= _TALL * max(len(self.design.starts), _TALL)
