"""The posterior of Voting Gibbs, by listing every subset."""

from itertools import product

import numpy as np
from scipy.special import comb, softmax
from scipy.stats import qmc


def prior_of_sizes(name, n_features):
    sizes = np.arange(n_features + 1)
    weights = {"uniform": np.ones(len(sizes)), "sparse": (sizes + 1.0) ** -2}[name]
    return weights / weights.sum()


def prior_of_subset(subset, name, inclusion_prob):
    if name == "bernoulli":
        return np.prod(np.where(subset, inclusion_prob, 1 - np.asarray(inclusion_prob)))
    size = subset.sum()
    return prior_of_sizes(name, len(subset))[size] / comb(len(subset), size)


def class_probabilities(logits):
    """Take logits along the last axis; a single one is the second class's."""
    if logits.shape[-1] == 1:
        logits = np.concatenate([np.zeros_like(logits), logits], axis=-1)
    return softmax(logits, axis=-1)


def posterior_means(estimator, X, y, X_test, seed):
    """Return inclusion probabilities, coefficients and test probabilities, end to end.

    Coefficients are per standard deviation of their column. The weights are integrated
    out over scrambled Sobol points from their prior.
    """
    n_classes, (n_rows, n_features) = y.max() + 1, X.shape
    n_logits = 1 if n_classes == 2 else n_classes
    center, scale = (X.mean(axis=0), X.std(axis=0)) if estimator.standardize else (0, 1)
    rows = (np.vstack([X, X_test]) - center) / scale
    is_free = ~np.isin(np.arange(n_features), estimator.always_include or [])

    points = qmc.MultivariateNormalQMC(np.zeros(n_logits * (n_features + 1)), seed=seed)
    normals = points.random(2**11).reshape(-1, n_logits, n_features + 1)
    intercepts = estimator.intercept_scale * normals[:, None, :, 0]

    evidence, totals = 0, 0
    for subsets in product(
        product([False, True], repeat=is_free.sum()), repeat=n_logits
    ):
        prior = np.prod(
            [
                prior_of_subset(
                    subset, estimator.subset_prior, estimator.inclusion_prob
                )
                for subset in np.array(subsets)
            ]
        )
        included = np.ones((n_logits, n_features), dtype=bool)
        included[:, is_free] = subsets
        weights = estimator.coef_scale * normals[:, :, 1:] * included
        proba = class_probabilities(intercepts + rows @ weights.transpose(0, 2, 1))
        mass = prior * proba[:, np.arange(n_rows), y].prod(axis=1)
        evidence += mass.sum()
        totals += np.concatenate(
            [
                mass.sum() * included.any(axis=0),
                np.tensordot(mass, weights * X.std(axis=0) / scale, 1).ravel(),
                np.tensordot(mass, proba[:, n_rows:], 1).ravel(),
            ]
        )
    return totals / evidence
