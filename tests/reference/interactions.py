"""The interaction model with every pattern listed, and no compression or splitting.

A pattern is a tuple of (column, level) pairs, by rising column.
"""

from itertools import combinations

import numpy as np
from scipy.special import log_softmax, softmax
from sklearn.utils import Bunch


def patterns_of(row, order, structure):
    pairs = tuple(enumerate(row))
    if structure == "sequence":
        return [pairs[len(pairs) - o :] for o in range(order + 1)]
    return [subset for o in range(order + 1) for subset in combinations(pairs, o)]


def rows_by_pattern(X, order, structure):
    """Map each pattern that occurs to the rows that express it."""
    rows = {}
    for i, row in enumerate(np.asarray(X).tolist()):
        for pattern in patterns_of(row, order, structure):
            rows.setdefault(pattern, []).append(i)
    return {pattern: tuple(members) for pattern, members in rows.items()}


def counts_by_rows(X, order, structure):
    """Map each set of rows to its number of patterns of each order."""
    counts = {}
    for pattern, rows in rows_by_pattern(X, order, structure).items():
        counts.setdefault(rows, [0] * (order + 1))[len(pattern)] += 1
    return counts


def cauchy_split_cdf(t, s, scale1, scale2):
    """The slides' distribution of a Cauchy variable, given its sum s with another."""
    v1, v2 = scale1**2, scale2**2
    d = s**4 + 2 * (v1 + v2) * s**2 + (v1 - v2) ** 2
    both = scale1 + scale2
    total = np.pi * both / (scale1 * scale2 * (s**2 + both**2))
    return (
        s * np.log((t**2 + v1) / ((t - s) ** 2 + v2))
        + (s**2 - v1 + v2) / scale1 * (np.arctan(t / scale1) + np.pi / 2)
        + (s**2 + v1 - v2) / scale2 * (np.arctan((t - s) / scale2) + np.pi / 2)
    ) / (d * total)


def posterior(
    X, y, X_new, *, order, structure, coef_prior, prior_scales, log_scale_sd, n_draws
):
    """Weight draws from the prior by their likelihood.

    The result's ``mean(values)`` gives a posterior mean and its standard error, for
    values whose last axis runs over the draws.
    """
    rng = np.random.default_rng(0)
    rows = rows_by_pattern(np.vstack([X, X_new]), order, structure)
    n_classes = max(y) + 1
    n_logits = 1 if n_classes == 2 else n_classes
    log_scales = log_scale_sd * rng.standard_normal((order + 1, n_draws))
    log_scales[0] = 0
    log_scales += np.log(prior_scales[: order + 1])[:, None]

    draw = rng.standard_cauchy if coef_prior == "cauchy" else rng.standard_normal
    logits = np.zeros((len(X) + len(X_new), n_classes, n_draws))
    coefs = {}
    for pattern, members in rows.items():
        coefs[pattern] = np.exp(log_scales[len(pattern)]) * draw((n_logits, n_draws))
        for i in members:
            logits[i, -n_logits:] += coefs[pattern]
    log_proba = log_softmax(logits, axis=1)
    weights = softmax(log_proba[np.arange(len(y)), y].sum(axis=0))

    def mean(values):
        estimate = values @ weights
        return estimate, np.sqrt((values - estimate[..., None]) ** 2 @ weights**2)

    proba = np.exp(log_proba[len(X) :])
    return Bunch(mean=mean, proba=proba, log_scales=log_scales, coefs=coefs)
