"""Outcomes with a shift of their own: their prior, and their draws."""

from typing import NamedTuple

import numpy as np
from scipy import sparse, stats

from ..._mcmc import Arrays
from ..._typing import FloatArray, IntArray
from .._subset_prior import SubsetPrior
from ._pilot import Pilot
from ._sampler import SHIFT_SCALE

# A mean rate of 2%, which most studies stay far below and a few exceed.
_LEARNED_RATE = (0.25, 12.25)
# So many imagined rows fix a rate, whatever the real ones say.
_FIXED = 1e12
MOST_OUTLYING_SHARE = 0.25
_LEAST_SUSPECTS, _MOST_SUSPECTS, _SUSPICIOUS = 256, 1024, 3.0
# About what an outlier costs in log probability, at three standard deviations.
_LOG_COST = 6.0
# In standard deviations of y, without its outliers.
WILD_SHIFT, _CODE_GAP = 6.0, 3.0
_LEAST_CODED, _LEAST_VALUES = 3, 10
# In a long tail, a shift is seldom so many times the next smaller one.
_TAIL_GAP = 4.0


class OutlierRate(NamedTuple):
    """A beta prior on the share of outliers, as counts of imagined rows."""

    outlying: float
    ordinary: float

    @classmethod
    def of(cls, outlier_prob: float | None) -> "OutlierRate":
        """None is a rate to learn."""
        if outlier_prob is None:
            return cls(*_LEARNED_RATE)
        return cls(_FIXED * outlier_prob, _FIXED * (1 - outlier_prob))

    def given(self, n_outliers: FloatArray, n_rows: int) -> FloatArray:
        """Return the chance that one more row is an outlier."""
        return (self.outlying + n_outliers) / (self.outlying + self.ordinary + n_rows)

    def shift_prior(self, weights: FloatArray, suspects: IntArray) -> SubsetPrior:
        """Return the prior on which suspects have a shift."""
        n_others = np.arange(len(suspects) + 1.0)
        is_open = n_others < min(most_outliers(len(weights)), len(suspects))
        size_log_odds = np.full(len(n_others), -np.inf)
        chances = self.given(n_others[is_open], len(weights) - 1)
        size_log_odds[is_open] = np.log(chances) - np.log1p(-chances)
        # A row that stands for several has one shift, and pays for each of them.
        return SubsetPrior(size_log_odds, -_LOG_COST * (weights[suspects] - 1).clip(0))


def most_outliers(n_rows: int) -> int:
    return int(MOST_OUTLYING_SHARE * n_rows)


def choose_suspects(pilot: Pilot) -> IntArray:
    """Return the rows that may have a shift, the furthest out first."""
    distances = np.abs(pilot.residuals)
    count = np.count_nonzero(distances > _SUSPICIOUS * pilot.scale)
    order = np.argsort(-distances, kind="stable")
    return order[: np.clip(count, _LEAST_SUSPECTS, _MOST_SUSPECTS)]


def shift_variances(rate: float, n_draws: int) -> FloatArray:
    """Return a variance for each draw, so that together they imitate a new shift."""
    count = round(rate * n_draws)
    levels, variances = (np.arange(count) + 0.5) / max(count, 1), np.zeros(n_draws)
    variances[(levels * n_draws).astype(int)] = SHIFT_SCALE**2 / stats.chi2.ppf(
        levels, 1
    )
    return variances


def expected_shift(
    y: FloatArray, shifts: FloatArray, chances: FloatArray, weights: FloatArray
) -> float:
    """Return a new row's mean shift, given the rows' mean shifts and their chances.

    New outcomes will have the long tail of a skewed y, but not its errors: a code, or
    wild shifts beyond a gap. The tail's last shift may be an error too, so it counts as
    the one before it, and a lone outlier counts as nothing.
    """
    shifts, total = np.where(y == code_in(y), 0, shifts), 0.0
    for sign in (-1, 1):
        sizes = (sign * shifts).clip(0)
        tail = np.append([0, 0], np.sort(sizes[(chances > 0.5) & (sizes > 0)]))
        is_gap = tail[1:] > np.maximum(_TAIL_GAP * tail[:-1], WILD_SHIFT)
        last = np.append(is_gap, True).argmax()
        counted = np.where(sizes > tail[last], 0, np.minimum(sizes, tail[last - 1]))
        total += sign * np.average(counted, weights=weights)
    return float(total)


def code_in(y: FloatArray) -> float | None:
    """Return an extreme value that several rows share, far from a continuous rest."""
    for code in (y.min(), y.max()):
        rest = y[y != code]
        if len(y) - len(rest) >= _LEAST_CODED and len(np.unique(rest)) >= _LEAST_VALUES:
            gaps = np.abs(rest / 2 - code / 2)
            if (gaps / gaps.max()).std() * _CODE_GAP < gaps.min() / gaps.max():
                return float(code)
    return None


def shift_draws(chains: list[Arrays], n_suspects: int) -> sparse.csr_array:
    """Return the chains' shifts in the sampler's units, by draw and suspect."""
    counts, suspects, shifts = (
        np.concatenate([chain[name] for chain in chains])
        for name in ("n_shifts", "suspects", "shifts")
    )
    parts = shifts, suspects, np.append([0], np.cumsum(counts))
    return sparse.csr_array(parts, shape=(len(counts), n_suspects))


def no_shifts(n_draws: int) -> Arrays:
    """Return the draws of a chain that has no suspects."""
    counts, suspects = np.zeros(n_draws, dtype=np.intp), np.empty(0, dtype=np.int32)
    return {"n_shifts": counts, "suspects": suspects, "shifts": np.empty(0)}


def can_tell_outliers(y: FloatArray) -> bool:
    """If half the rows have one value, every other row would pass for an outlier."""
    return 2 * np.unique(y, return_counts=True)[1].max() < len(y)
