"""Survival formulas, row by row and pair by pair."""

from itertools import permutations

import numpy as np
from scipy.special import logsumexp


def log_chance_of_coming_first(ratios, weights, others):
    """Return that of some rows' events, against rows whose ratios sum to `others`."""
    if weights.sum() <= 1:
        at_risk = others + ratios @ weights
        return np.log(ratios) @ weights - weights.sum() * np.log(at_risk)
    if not np.any(others):
        return 0 * others
    # The others' total hazard until their first event is exponential.
    # Over its log, the integrand's width falls with the root of the number of events.
    step = 0.7 / np.sqrt(3 + weights.sum())
    logs = np.log(1 + weights.sum()) + np.arange(-10, 3, step)
    chances = -np.expm1(-(ratios / others[..., None])[..., None] * np.exp(logs))
    return logsumexp(weights @ np.log(chances) + logs - np.exp(logs), axis=-1, b=step)


def by_listing_orders(ratios, others):
    """Return the same chance for rows of weight 1, with no integral."""
    orders = np.array([*permutations(ratios)])
    return np.prod(orders / (others + orders.cumsum(axis=1)), axis=1).sum()


def partial_log_likelihood(scores, time, event, weights=None, *, joined=None):
    """Return it for scores whose last axis is that of the rows.

    `joined` has the ratio of one more row, and the time at which that is censored.
    """
    weights = np.ones(len(time)) if weights is None else weights
    ratios, total, (ratio, until) = np.exp(scores), 0, joined or (0, 0)
    for at in np.unique(time[event]):
        now = event & (time == at)
        others = ratios @ (weights * (time >= at) * ~now) + ratio * (at <= until)
        total += log_chance_of_coming_first(ratios[..., now], weights[now], others)
    return total


def mean_survival(scores, new_scores, time, event, horizon, weights):
    """Return each new row's chance of outliving all the events up to the horizon."""
    given = scores, time, event, weights
    logs = [
        partial_log_likelihood(*given, joined=(ratio, horizon))
        for ratio in np.exp(new_scores.T)
    ]
    return np.exp(logs - partial_log_likelihood(*given)).T
