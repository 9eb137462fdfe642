"""The posterior of Voting Gibbs, by listing every subset."""

from itertools import product

import numpy as np
from scipy.special import comb, softmax
from scipy.stats import norm, qmc, t

GRID = np.linspace(-12, 12, 4801)


def learnt_forced_density(values):
    """Return the density on `GRID` of a lone forced column's standardized effect."""
    wide, degrees, scales = 2.5, 1, np.geomspace(0.125, 1, 10)[:, None]
    if len(np.unique(values)) == 2:
        step = np.ptp(values) / values.std()
        wide, degrees, scales = wide / step, 7, np.maximum(scales, 0.95 / step)
    density = t.pdf(GRID, degrees, scale=scales).sum(0) * norm.pdf(GRID, scale=wide)
    return density / density.sum()


def prior_of_sizes(name, n_features):
    sizes = np.arange(n_features + 1)
    weights = {
        "uniform": np.ones(len(sizes)),
        "sparse": (sizes + 1.0) ** -2,
        "auto": (sizes + 1.0) ** -2 * np.exp(-sizes / 100),
    }[name]
    return weights / weights.sum()


def prior_of_holders(n_classes):
    """Return the chances that 1, 2, ... classes hold a feature that some class does."""
    holders = np.arange(1.0, n_classes + 1)
    weights = holders**-2 * np.exp(-(holders**2) / 16)
    return weights / weights.sum()


def prior_of_subset(subset, name, inclusion_prob):
    if name == "bernoulli":
        return np.prod(np.where(subset, inclusion_prob, 1 - np.asarray(inclusion_prob)))
    size = subset.sum()
    return prior_of_sizes(name, len(subset))[size] / comb(len(subset), size)


def learns_scale(estimator):
    return estimator.coef_scale == estimator.signal_scale == "auto"


def prior_of_subsets(subsets, estimator):
    """Return the prior of a mask of shape (n_logits, n_candidates)."""
    name, rates = estimator.subset_prior, estimator.inclusion_prob
    if name == "auto":
        n_holders = subsets.sum(axis=0)[subsets.any(axis=0)]
        patterns = prior_of_holders(len(subsets))[n_holders - 1]
        patterns /= comb(len(subsets), n_holders)
        return prior_of_subset(subsets.any(axis=0), name, rates) * patterns.prod()
    return np.prod([prior_of_subset(subset, name, rates) for subset in subsets])


def split_normal(normals, below, above):
    """Turn standard normals into draws with mode 0 and a scale for each side."""
    levels, share_below = norm.cdf(normals), below / (below + above)
    lower = below * norm.ppf(np.minimum(levels / share_below, 1) / 2)
    upper = above * norm.isf(np.minimum((1 - levels) / (1 - share_below), 1) / 2)
    return lower + upper


def signal_scales(estimator, n_logits, normals):
    """Return s, or for a learnt one a draw for each of the `normals`."""
    if not learns_scale(estimator):
        return estimator.signal_scale
    mode, *spreads = (3, 0.25, 0.25) if n_logits == 1 else (5, 0.6, 0.4)
    return mode * np.exp(split_normal(normals, *spreads))[:, None, None]


def coefficient_scales(estimator, included, is_free, signal):
    """Return standard deviations by draw, logit and feature. A forced column gets 1."""
    if estimator.coef_scale != "auto":
        return np.where(is_free, estimator.coef_scale, 1) * included
    sizes = np.maximum(included[:, is_free].sum(axis=1, keepdims=True), 1)
    return np.where(is_free, signal / np.sqrt(sizes), 1) * included


def class_probabilities(logits):
    """Take logits along the last axis; a single one is the second class's."""
    if logits.shape[-1] == 1:
        logits = np.concatenate([np.zeros_like(logits), logits], axis=-1)
    # A short last axis would make the sums slow.
    return softmax(logits.T.copy(), axis=0).T


def posterior_means(estimator, X, y, X_test, seed, powers=None):
    """Return inclusion probabilities, coefficients and test probabilities, end to end.

    Coefficients are per standard deviation of their column. The weights are integrated
    out over scrambled Sobol points from their prior. Each row's likelihood is raised to
    its entry of `powers`.
    """
    n_classes, (n_rows, n_features) = y.max() + 1, X.shape
    n_logits = 1 if n_classes == 2 else n_classes
    powers = np.ones(n_rows) if powers is None else powers
    means = np.average(X, axis=0, weights=powers)
    sds = np.sqrt(np.average((X - means) ** 2, axis=0, weights=powers))
    center, scale = (means, sds) if estimator.standardize else (0, 1)
    rows = (np.vstack([X, X_test]) - center) / scale
    is_free = ~np.isin(np.arange(n_features), estimator.always_include or [])

    n_normals = n_logits * (n_features + 1)
    points = qmc.MultivariateNormalQMC(np.zeros(n_normals + 1), seed=seed).random(2**11)
    normals = points[:, 1:].reshape(-1, n_logits, n_features + 1)
    intercepts = estimator.intercept_scale * normals[:, None, :, 0]

    for j in np.flatnonzero(~is_free):
        if estimator.forced_scale == "auto":
            assert n_logits == np.sum(~is_free) == 1
            density = learnt_forced_density(X[:, j])
            levels = norm.cdf(normals[..., 1 + j])
            normals[..., 1 + j] = np.interp(
                levels, density.cumsum() - density / 2, GRID
            )
        else:
            normals[..., 1 + j] *= estimator.forced_scale

    signal = signal_scales(estimator, n_logits, points[:, 0])
    evidence, totals = 0, 0
    for subsets in product(
        product([False, True], repeat=is_free.sum()), repeat=n_logits
    ):
        prior = prior_of_subsets(np.array(subsets), estimator)
        included = np.ones((n_logits, n_features), dtype=bool)
        included[:, is_free] = subsets
        scales = coefficient_scales(estimator, included, is_free, signal)
        weights = scales * normals[:, :, 1:]
        proba = class_probabilities(intercepts + rows @ weights.transpose(0, 2, 1))
        mass = prior * (proba[:, np.arange(n_rows), y] ** powers).prod(axis=1)
        evidence += mass.sum()
        totals += np.concatenate(
            [
                mass.sum() * included.any(axis=0),
                np.tensordot(mass, weights * X.std(axis=0) / scale, 1).ravel(),
                np.tensordot(mass, proba[:, n_rows:], 1).ravel(),
            ]
        )
    return totals / evidence
