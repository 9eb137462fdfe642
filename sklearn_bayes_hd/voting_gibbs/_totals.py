"""Finding columns that are nearly a sum of others, which would predict better.

A chain takes such a total first. No one part then adds enough to be let in.
"""

from typing import NamedTuple

import numpy as np

from .._typing import FloatArray, IntArray
from ._least_squares import LeastSquares, Singles

_MOST_WHOLES, _MOST_PARTS = 6, 40
# Another version of a total would hide the parts, but parts can be as alike as that.
# So there is a search without the columns above each of these correlations.
_LIMITS = (0.9, 0.99)
_LEAST_SHARE_OF_PART = 0.005
# Added to a variance, so that copies of a column do not explain rounding error.
_RIDGE = 0.005
# The prior charges about log p for a column. A total is kept if its parts, by least
# squares, gain at least this share of what they cost.
_LEAST_RETURN = 0.25


class Total(NamedTuple):
    """A candidate, and others that would gain `promise` in log posterior over it."""

    whole: int
    parts: IntArray
    promise: float


def find_totals(fits: LeastSquares, targets: FloatArray) -> list[Total]:
    """Look for the parts of the columns that plainly predict a target."""
    steps = [*fits.stepwise(targets, _MOST_WHOLES)][:-1]
    if not steps:
        return []
    best = [np.unravel_index(np.abs(step).argmax(), step.shape) for step in steps]
    forced = fits.forced_basis()
    targets = fits.residuals(fits.centred(targets), forced)
    totals = {}
    for i, parts in _search(fits, np.array([j for _, j in best]), forced):
        target, whole = best[i]
        if total := _judge(fits, targets[target], int(whole), parts, forced):
            totals[total.whole, *np.sort(total.parts)] = total
    return [*totals.values()]


def _search(
    fits: LeastSquares, wholes: IntArray, forced: FloatArray
) -> list[tuple[int, IntArray]]:
    """Regress wholes forward on the other candidates, with one pass over X a step.

    Return positions in `wholes`, each with the columns that a search chose.
    """
    p = fits.n_candidates
    left = fits.residuals(fits.columns(wholes), forced)
    left /= np.sqrt(fits.variances(left).clip(_RIDGE))[:, None]
    covariances = fits.covariances(left)[:, :p]
    is_out = np.abs(covariances) > np.reshape(_LIMITS, (-1, 1, 1))
    is_out[:, np.arange(len(wholes)), wholes] = True
    is_new = np.diff(is_out.sum(axis=2), axis=0, prepend=0) != 0
    owners, is_out = np.nonzero(is_new)[1], is_out[is_new]
    left, covariances = left[owners], covariances[owners]
    # Of each column, the variance that the chosen ones leave
    variances: Singles = np.where(is_out, np.float32(np.inf), np.float32(1))
    bases = np.empty((len(owners), 0, fits.design.n_rows))
    chosen = np.empty((len(owners), 0), dtype=np.intp)
    results: list[tuple[int, IntArray]] = []
    while len(owners):
        gains = covariances**2 / (variances.clip(0) + _RIDGE)
        least = fits.significant / fits.n * fits.variances(left)
        goes_on = gains.max(axis=1) > least.clip(_LEAST_SHARE_OF_PART)
        goes_on &= chosen.shape[1] < _MOST_PARTS
        results += zip(owners[~goes_on], chosen[~goes_on], strict=True)
        owners, left, bases = owners[goes_on], left[goes_on], bases[goes_on]
        covariances, variances = covariances[goes_on], variances[goes_on]
        chosen, best = chosen[goes_on], gains[goes_on].argmax(axis=1)
        new = fits.residuals(fits.columns(best), forced)
        new -= ((bases @ (new * fits.shares)[..., None]) * bases).sum(axis=1)
        new /= np.sqrt(fits.variances(new).clip(_RIDGE**2))[:, None]
        slopes = ((left * new) @ fits.shares)[:, None]
        with_new = fits.covariances(new)[:, :p]
        left -= slopes * new
        covariances -= slopes * with_new
        variances -= with_new**2
        variances[np.arange(len(best)), best] = np.inf
        bases, chosen = np.hstack([bases, new[:, None]]), np.c_[chosen, best]
    return results


def _judge(
    fits: LeastSquares,
    target: FloatArray,
    whole: int,
    parts: IntArray,
    forced: FloatArray,
) -> Total | None:
    """Drop the parts that the target has no use for, and weigh the rest."""
    if len(parts) < 2:
        return None
    values = fits.residuals(fits.columns(np.append(parts, [whole])), forced)
    target = target / np.sqrt(target**2 @ fits.shares)
    squares, cross = (values * fits.shares) @ values.T, values @ (target * fits.shares)
    squares += _RIDGE**2 * np.eye(len(values))
    cost, kept = np.log(fits.n_candidates), np.arange(len(parts))
    while len(kept) > 1:
        inverse = np.linalg.inv(squares[kept[:, None], kept])
        slopes = inverse @ cross[kept]
        unexplained = max(1 - float(slopes @ cross[kept]), _RIDGE**2)
        # z^2 = n slope^2 / (unexplained inverse_jj)
        strength = fits.n * slopes**2 / (unexplained * inverse.diagonal())
        if strength.min() > cost:
            # A model's log-likelihood is -n / 2 log(1 - R^2).
            by_whole = max(1 - float(cross[-1] ** 2 / squares[-1, -1]), _RIDGE**2)
            gain = 0.5 * fits.n * np.log(by_whole / unexplained)
            cost *= len(kept) - 1
            total = Total(whole, parts[kept], float(gain - cost))
            return total if gain > _LEAST_RETURN * cost else None
        kept = np.delete(kept, strength.argmin())
    return None
