"""The regressor's posterior, by enumerating subsets and a grid of scales."""

from itertools import product
from math import comb
from typing import NamedTuple

import numpy as np
from scipy import linalg, optimize, stats
from scipy.special import softmax


class Posterior(NamedTuple):
    """A mixture over subsets and scales. `means` and `variances` are a new y's."""

    probabilities: np.ndarray
    subsets: np.ndarray
    scales: np.ndarray
    coefs: np.ndarray
    means: np.ndarray
    variances: np.ndarray

    def mean_of(self, values):
        return self.probabilities @ values

    def std(self):
        mean = self.mean_of(self.means)
        return np.sqrt(self.mean_of(self.variances + (self.means - mean) ** 2))

    def quantile(self, level):
        def excess(value, row):
            spreads = np.sqrt(self.variances[:, row])
            return (
                self.mean_of(stats.norm.cdf(value, self.means[:, row], spreads)) - level
            )

        rows = range(self.means.shape[1])
        return np.array([optimize.brentq(excess, -1e4, 1e4, (row,)) for row in rows])


def log_subset_prior(included, name, rates):
    size, p = included.sum(), len(included)
    if name == "bernoulli":
        return np.log(np.where(included, rates, 1 - rates)).sum()
    return -np.log(comb(p, size)) - (2 * np.log(size + 1) if name == "sparse" else 0)


def posterior(
    X,
    y,
    X_new,
    scale_grid,
    *,
    subset_prior="sparse",
    inclusion_prob=0.5,
    always_include=(),
    standardize=True,
):
    """Enumerate. `scale_grid` lists (log prior mass, coef, dense and noise scale)."""
    n, p = X.shape
    units = X.std(axis=0) if standardize else np.ones(p)
    free = np.setdiff1d(np.arange(p), always_include)
    rates = np.broadcast_to(inclusion_prob, p)[free]
    # A flat intercept leaves the contrasts of y, and the mean of a row's difference.
    contrasts = linalg.null_space(np.ones((1, n))).T
    Z, z, Z_new = contrasts @ X / units, contrasts @ y, (X_new - X.mean(axis=0)) / units
    parts = []
    for chosen in map(np.array, product([False, True], repeat=len(free))):
        included = np.ones(p, dtype=bool)
        included[free] = chosen
        log_prior = log_subset_prior(chosen, subset_prior, rates)
        for log_mass, coef_scale, dense_scale, noise_scale in scale_grid:
            prior = included * float(coef_scale) ** 2
            prior[free] += dense_scale**2 / max(len(free), 1)
            covariance = (Z * prior) @ Z.T + noise_scale**2 * np.eye(n - 1)
            squares = z @ np.linalg.solve(covariance, z)
            log_evidence = -0.5 * (np.linalg.slogdet(covariance)[1] + squares)
            both = np.sqrt(np.outer(prior, prior))
            spread = both * np.linalg.inv(np.eye(p) + both * (Z.T @ Z) / noise_scale**2)
            coef = spread @ Z.T @ z / noise_scale**2
            variances = np.einsum("ij,jk,ik->i", Z_new, spread, Z_new)
            parts.append(
                (
                    log_prior + log_mass + log_evidence,
                    included,
                    (coef_scale, dense_scale, noise_scale),
                    coef / units,
                    y.mean() + Z_new @ coef,
                    variances + noise_scale**2 * (1 + 1 / n),
                )
            )
    log_weights, *rest = map(np.array, zip(*parts, strict=True))
    return Posterior(softmax(log_weights), *rest)


def log_scale_density(scale, power, low, high):
    """Return the unnormalized log density of a learned scale's logarithm."""
    tail = (1 + (scale / high) ** 2) ** ((1 + power) / 2)
    return np.log(scale**power / tail) - 0.5 * (low / scale) ** 2
