"""Survival formulas, row by row and pair by pair."""

import numpy as np
from scipy.special import digamma, logsumexp


def partial_log_likelihood(scores, time, event, weights=None):
    """Return Breslow's, for scores whose last axis is that of the rows."""
    weights = np.ones(len(time)) if weights is None else weights
    total = 0
    for i in np.flatnonzero(event):
        at_risk = logsumexp(scores, axis=-1, b=weights * (time >= time[i]))
        total = total + weights[i] * (scores[..., i] - at_risk)
    return total


def mean_survival(scores, new_scores, time, event, horizon, weights):
    """Return E exp(-H exp(new score)), where H sums gamma increments to the horizon."""
    log_survival = 0
    for at in np.unique(time[event & (time <= horizon)]):
        at_risk = np.exp(scores) @ (weights * (time >= at))
        n_events = weights @ (event & (time == at))
        leaving = np.exp(scores) @ (weights * (event & (time == at)))
        # Efron's mean over j < d of 1 / (at risk - leaving j / d), for any real d
        x = n_events * at_risk / leaving
        rates = (digamma(x + 1) - digamma(x + 1 - n_events)) / leaving
        log_survival -= n_events * np.log1p(np.exp(new_scores) * rates[:, None])
    return np.exp(log_survival)
