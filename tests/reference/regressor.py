"""The regressor's posterior, by enumerating subsets, outliers and a grid of scales."""

from itertools import combinations, product
from math import comb
from typing import NamedTuple

import numpy as np
from scipy import optimize, stats
from scipy.special import betaln, softmax


class Posterior(NamedTuple):
    """A mixture over subsets and scales. `means` and `variances` are a new y's.

    `coef_variances` are those of the forced columns under a flat prior.
    """

    probabilities: np.ndarray
    subsets: np.ndarray
    scales: np.ndarray
    coefs: np.ndarray
    coef_variances: np.ndarray
    is_outlier: np.ndarray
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


def shift_grid(n, most, scale, outlying, ordinary, n_points=12):
    """List (log prior mass, each row's variance of shift) for up to `most` outliers.

    Their rate has a beta prior. A Cauchy shift has the variance (scale / normal)^2.
    """
    logs = np.linspace(-6, 1.3, n_points)
    masses = softmax(logs - np.exp(2 * logs) / 2)
    grid = []
    for count in range(most + 1):
        log_prior = betaln(outlying + count, ordinary + n - count)
        for rows in combinations(range(n), count):
            for points in map(list, product(range(n_points), repeat=count)):
                variances = np.zeros(n)
                variances[list(rows)] = scale**2 * np.exp(-2 * logs[points])
                grid.append((log_prior + np.log(masses[points]).sum(), variances))
    return grid


def dense_shares(X, weights):
    """A column counts as a copy by how far its squared correlation exceeds 0.8."""
    covariances = np.atleast_2d(np.cov(X.T, aweights=weights))
    squares = covariances**2 / np.outer(*2 * [np.diag(covariances)])
    counts = np.interp(squares, [0.8, 1], [0, 1]).sum(axis=0)
    shares = 1 / counts.clip(len(counts) / 100)
    return shares / shares.sum()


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
    forced_scale="auto",
    weights=None,
    shifts=None,
):
    """Enumerate. `scale_grid` lists (log prior mass, coef, dense and noise scale).

    A fifth entry takes the place of a numeric `forced_scale`. "auto" is a flat prior.
    """
    n, p = X.shape
    weights = np.ones(n) if weights is None else weights
    means = np.average(X, axis=0, weights=weights)
    sds = np.sqrt(np.average((X - means) ** 2, axis=0, weights=weights))
    units = sds if standardize else np.ones(p)
    Z, Z_new = (X - means) / units, (X_new - means) / units
    free = np.setdiff1d(np.arange(p), always_include)
    flat = list(always_include) if forced_scale == "auto" else []
    F, F_new = (np.column_stack([np.ones(len(z)), z[:, flat]]) for z in (Z, Z_new))
    rates = np.broadcast_to(inclusion_prob, p)[free]
    of_shifts, variances = map(np.array, zip(*shifts or [(0, 0 * y)], strict=True))
    parts, shares = [], dense_shares(X[:, free], weights)
    for chosen in map(np.array, product([False, True], repeat=len(free))):
        included = np.ones(p, dtype=bool)
        included[free] = chosen
        log_prior = log_subset_prior(chosen, subset_prior, rates)
        for log_mass, *scales in scale_grid:
            coef_scale, dense_scale, noise_scale = map(float, scales[:3])
            prior = included * coef_scale**2
            prior[free] += dense_scale**2 * shares
            forced = 0 if forced_scale == "auto" else [*scales, forced_scale][3]
            prior[list(always_include)] = forced**2
            # Generalized least squares, for every choice of shifts at once.
            own = np.eye(n) * (variances + noise_scale**2 / weights)[:, None]
            inverse = np.linalg.inv((Z * prior) @ Z.T + own)
            of_flat = np.linalg.inv(F.T @ inverse @ F)
            beta = of_flat @ F.T @ inverse @ y
            duals = np.einsum("sij,sj->si", inverse, y - beta @ F.T)
            logdets = np.linalg.slogdet(inverse)[1] + np.linalg.slogdet(of_flat)[1]
            log_evidence = 0.5 * (logdets - duals @ y)
            log_evidence -= (weights.sum() - n) * np.log(noise_scale)
            coef = prior * (duals @ Z)
            coef[:, flat] = beta[:, 1:]
            cross = (Z_new * prior) @ Z.T
            left = F_new - cross @ inverse @ F
            spread = Z_new**2 @ prior - np.sum(cross @ inverse * cross, axis=-1)
            spread += np.sum(left @ of_flat * left, axis=-1)
            parts.append(
                (
                    log_prior + log_mass + of_shifts + log_evidence,
                    np.tile(included, (len(coef), 1)),
                    np.tile(scales, (len(coef), 1)),
                    coef / units,
                    np.einsum("sii->si", of_flat)[:, 1:] / units[flat] ** 2,
                    variances > 0,
                    beta[:, :1] + coef @ Z_new.T,
                    spread.clip(0) + noise_scale**2,
                )
            )
    log_weights, *rest = map(np.concatenate, zip(*parts, strict=True))
    return Posterior(softmax(log_weights), *rest)


def log_scale_density(scale, power, low, high):
    """Return the unnormalized log density of a learned scale's logarithm."""
    tail = (1 + (scale / high) ** 2) ** ((1 + power) / 2)
    return np.log(scale**power / tail) - 0.5 * (low / scale) ** 2
