"""Binary features from the naive Bayes and mixture models."""

from typing import Any

import numpy as np
from sklearn.utils import Bunch

from .._input import as_generator, check_bool, check_int, check_real
from .._typing import FloatArray, IntArray, Seed


def make_naive_bayes(
    n_samples: int = 200,
    n_features: int = 10_000,
    *,
    alpha: float = 300.0,
    weight: float = 0.5,
    return_params: bool = False,
    random_state: Seed = None,
) -> tuple[Any, ...]:
    """Generate two classes of independent binary features, each weakly informative.

    Feature j is 1 in class c with probability ``phi[c, j]``, drawn from
    Beta(alpha theta_j, alpha (1 - theta_j)), where theta_j is uniform. This is the
    model of :class:`~sklearn_bayes_hd.BiasCorrectedNaiveBayes`.

    Parameters
    ----------
    n_samples : int, default=200
        The number of rows. Generate training and test rows in one call.
    n_features : int, default=10000
        The number of columns.
    alpha : float, default=300.0
        The larger it is, the less the features differ between the classes.
    weight : float, default=0.5
        The probability of class 1.
    return_params : bool, default=False
        Whether to return the true parameters too.
    random_state : int, RandomState, Generator or None, default=None
        Seeds the draws.

    Returns
    -------
    X : ndarray of shape (n_samples, n_features)
        Zeros and ones.
    y : ndarray of shape (n_samples,)
        Classes, 0 or 1.
    params : Bunch
        Only with `return_params`: ``alpha``, ``theta`` of shape (n_features,) and
        ``phi`` of shape (2, n_features).

    Examples
    --------
    >>> from sklearn_bayes_hd.datasets import make_naive_bayes
    >>> X, y = make_naive_bayes(50, 1000, random_state=0)
    >>> X.shape, y.shape
    ((50, 1000), (50,))
    """
    check_bool(return_params, "return_params")
    rng = as_generator(random_state)
    X, y, params = _draw_groups(n_samples, n_features, alpha, weight, rng)
    return (X, y, params) if return_params else (X, y)


def make_mixture(
    n_samples: int = 200,
    n_features: int = 10_000,
    *,
    alpha: float = 300.0,
    weight: float = 0.5,
    label_noise: float = 0.1,
    return_params: bool = False,
    random_state: Seed = None,
) -> tuple[Any, ...]:
    """Generate binary features from two hidden components, and noisy labels.

    The features are those of :func:`make_naive_bayes`, with a hidden component z in
    place of the class, and y is a noisy copy of z. This is the model of
    :class:`~sklearn_bayes_hd.BiasCorrectedMixture`.

    Parameters
    ----------
    n_samples : int, default=200
        The number of rows. Generate training and test rows in one call.
    n_features : int, default=10000
        The number of columns.
    alpha : float, default=300.0
        The larger it is, the less the features differ between the components.
    weight : float, default=0.5
        The probability of component 1.
    label_noise : float, default=0.1
        The probability that y differs from z.
    return_params : bool, default=False
        Whether to return the true parameters too.
    random_state : int, RandomState, Generator or None, default=None
        Seeds the draws.

    Returns
    -------
    X : ndarray of shape (n_samples, n_features)
        Zeros and ones.
    y : ndarray of shape (n_samples,)
        Classes, 0 or 1.
    params : Bunch
        Only with `return_params`: ``alpha``, ``theta`` of shape (n_features,),
        ``phi`` of shape (2, n_features) and ``z`` of shape (n_samples,).

    Examples
    --------
    >>> from sklearn_bayes_hd.datasets import make_mixture
    >>> X, y, params = make_mixture(50, 1000, return_params=True, random_state=0)
    >>> X.shape, params.z.shape
    ((50, 1000), (50,))
    """
    check_real(label_noise, "label_noise", low=0, high=1, closed="both")
    check_bool(return_params, "return_params")
    rng = as_generator(random_state)
    X, z, params = _draw_groups(n_samples, n_features, alpha, weight, rng)
    y = z ^ (rng.random(n_samples) < label_noise)
    return (X, y, Bunch(**params, z=z)) if return_params else (X, y)


def _draw_groups(
    n_samples: int,
    n_features: int,
    alpha: float,
    weight: float,
    rng: np.random.Generator,
) -> tuple[FloatArray, IntArray, Bunch]:
    check_int(n_samples, "n_samples", low=1)
    check_int(n_features, "n_features", low=1)
    check_real(alpha, "alpha", low=0)
    check_real(weight, "weight", low=0, high=1)

    theta = rng.random(n_features)
    phi = rng.beta(alpha * theta, alpha * (1 - theta), size=(2, n_features))
    groups = (rng.random(n_samples) < weight).astype(np.intp)
    X = rng.random((n_samples, n_features))
    for group in (0, 1):
        np.less(X, phi[group], out=X, where=(groups == group)[:, None])
    return X, groups, Bunch(alpha=alpha, theta=theta, phi=phi)
