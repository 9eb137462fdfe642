"""Numeric outcomes that few features decide, on plain or genotype-like columns."""

from typing import Any

import numpy as np
from scipy.special import ndtri
from sklearn.utils import Bunch

from .._input import as_generator, check_bool, check_int, check_real
from .._typing import FloatArray, Seed


def make_sparse_regression(
    n_samples: int = 100,
    n_features: int = 1000,
    *,
    n_informative: int = 3,
    sparse_share: float = 0.5,
    dense_share: float = 0.0,
    correlation: float = 0.0,
    genotypes: bool = False,
    return_params: bool = False,
    random_state: Seed = None,
) -> tuple[Any, ...]:
    """Generate a linear outcome with a few large effects, and perhaps many small ones.

    The outcome has a variance of about 1. What the two shares leave of it is noise.

    Parameters
    ----------
    n_samples : int, default=100
        The number of rows. Generate training and test rows in one call.
    n_features : int, default=1000
        The number of columns.
    n_informative : int, default=3
        The number of features with large effects, chosen at random. Per standard
        deviation the effects are equal in size, with random signs.
    sparse_share : float, default=0.5
        The share of the outcome's variance that they explain together.
    dense_share : float, default=0.0
        The share that small normal effects of all features explain.
    correlation : float, default=0.0
        The correlation of neighbouring columns. At a distance d it is
        ``correlation ** d``. Genotypes are somewhat less correlated than this.
    genotypes : bool, default=False
        Whether a column counts the copies of an allele, 0, 1 or 2, with a frequency
        between 5% and 50%. Otherwise it is standard normal.
    return_params : bool, default=False
        Whether to return the true parameters too.
    random_state : int, RandomState, Generator or None, default=None
        Seeds the draws.

    Returns
    -------
    X : ndarray of shape (n_samples, n_features)
        The features.
    y : ndarray of shape (n_samples,)
        The outcomes.
    params : Bunch
        Only with `return_params`: ``coef`` and ``intercept`` in the units of X,
        ``noise_scale``, and ``support``, the indices of the large effects.

    Examples
    --------
    >>> from sklearn_bayes_hd.datasets import make_sparse_regression
    >>> X, y = make_sparse_regression(genotypes=True, correlation=0.99, random_state=0)
    >>> X.shape, float(X.max())
    ((100, 1000), 2.0)
    """
    check_int(n_samples, "n_samples", low=1)
    check_int(n_features, "n_features", low=1)
    check_int(n_informative, "n_informative", low=0)
    check_real(sparse_share, "sparse_share", low=0, high=1, closed="both")
    check_real(dense_share, "dense_share", low=0, high=1, closed="both")
    check_real(correlation, "correlation", low=0, high=1, closed="left")
    check_bool(genotypes, "genotypes")
    check_bool(return_params, "return_params")
    if n_informative > n_features:
        raise ValueError(
            f"n_informative must be at most n_features={n_features}; "
            f"got {n_informative}."
        )
    if sparse_share + dense_share > 1:
        raise ValueError(
            "sparse_share and dense_share must sum to at most 1; "
            f"got {sparse_share} and {dense_share}."
        )
    rng = as_generator(random_state)
    shape = (n_samples, n_features)
    if genotypes:
        # Linked markers have like frequencies, or they could not be highly correlated.
        drift = _correlated_normals(rng, (1, n_features), correlation)
        cuts = ndtri(0.275 + 0.225 * np.tanh(drift))
        X = np.zeros(shape)
        for _ in range(2):
            X += _correlated_normals(rng, shape, correlation) < cuts
    else:
        X = _correlated_normals(rng, shape, correlation)

    support = np.sort(rng.choice(n_features, n_informative, replace=False))
    large = np.zeros(n_features)
    large[support] = rng.choice([-1, 1], n_informative)
    small, spreads = rng.standard_normal(n_features), X.std(axis=0)
    coef, noise_share = np.zeros(n_features), 1.0
    for effects, share in [(large, sparse_share), (small, dense_share)]:
        direction = effects / np.where(spreads > 0, spreads, 1)
        if (spread := (X @ direction).std()) > 0:
            coef += direction * np.sqrt(share) / spread
            noise_share -= share
    intercept, noise_scale = float(-X.mean(axis=0) @ coef), max(noise_share, 0) ** 0.5
    y = X @ coef + intercept + noise_scale * rng.standard_normal(n_samples)
    if not return_params:
        return X, y
    params = Bunch(
        coef=coef, intercept=intercept, noise_scale=noise_scale, support=support
    )
    return X, y, params


def _correlated_normals(
    rng: np.random.Generator, shape: tuple[int, int], correlation: float
) -> FloatArray:
    """Return rows that are stationary autoregressions of variance 1."""
    values = rng.standard_normal(shape)
    values[:, 1:] *= np.sqrt(1 - correlation**2)
    for j in range(1, shape[1] if correlation else 0):
        values[:, j] += correlation * values[:, j - 1]
    return values
