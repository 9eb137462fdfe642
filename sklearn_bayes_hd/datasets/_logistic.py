"""Logistic data in which few features matter."""

from typing import Any

import numpy as np
from sklearn.utils import Bunch

from .._input import as_generator, check_bool, check_int, check_real
from .._typing import Seed


def make_sparse_logistic(
    n_samples: int = 100,
    n_features: int = 1000,
    *,
    n_informative: int = 3,
    n_classes: int = 2,
    coef_scale: float = 2.5,
    intercept_scale: float = 0.5,
    return_params: bool = False,
    random_state: Seed = None,
) -> tuple[Any, ...]:
    """Generate standard normal features, of which a few decide the class.

    This is the model of :class:`~sklearn_bayes_hd.VotingGibbsClassifier`: one logit
    for two classes, and for more a softmax in which each class has its own features.

    Parameters
    ----------
    n_samples : int, default=100
        The number of rows. Generate training and test rows in one call.
    n_features : int, default=1000
        The number of columns.
    n_informative : int, default=3
        The number of features in each logit, chosen at random.
    n_classes : int, default=2
        The number of classes.
    coef_scale : float, default=2.5
        Standard deviation of the normal from which their weights are drawn.
    intercept_scale : float, default=0.5
        The same for the intercepts.
    return_params : bool, default=False
        Whether to return the true parameters too.
    random_state : int, RandomState, Generator or None, default=None
        Seeds the draws.

    Returns
    -------
    X : ndarray of shape (n_samples, n_features)
        The features.
    y : ndarray of shape (n_samples,)
        Classes, from 0.
    params : Bunch
        Only with `return_params`: ``coef`` and ``intercept``, shaped as in the
        classifier, and ``support``, the indices of the features that matter.

    Examples
    --------
    >>> from sklearn_bayes_hd.datasets import make_sparse_logistic
    >>> X, y, params = make_sparse_logistic(return_params=True, random_state=0)
    >>> X.shape, params.support.shape
    ((100, 1000), (3,))
    """
    check_int(n_samples, "n_samples", low=1)
    check_int(n_features, "n_features", low=1)
    check_int(n_informative, "n_informative", low=0)
    check_int(n_classes, "n_classes", low=2)
    check_real(coef_scale, "coef_scale", low=0)
    check_real(intercept_scale, "intercept_scale", low=0, closed="left")
    check_bool(return_params, "return_params")
    if n_informative > n_features:
        raise ValueError(
            f"n_informative must be at most n_features={n_features}; "
            f"got {n_informative}."
        )
    rng = as_generator(random_state)
    coef = np.zeros((1 if n_classes == 2 else n_classes, n_features))
    for weights in coef:
        chosen = rng.choice(n_features, n_informative, replace=False)
        weights[chosen] = rng.normal(0, coef_scale, n_informative)
    intercept = rng.normal(0, intercept_scale, len(coef))
    X = rng.standard_normal((n_samples, n_features))
    # The class with the largest logit plus Gumbel noise is a draw from the softmax.
    utility = rng.gumbel(size=(n_samples, n_classes))
    utility[:, -len(coef) :] += X @ coef.T + intercept
    y = utility.argmax(axis=1)
    if not return_params:
        return X, y
    support = np.flatnonzero(coef.any(axis=0))
    return X, y, Bunch(coef=coef, intercept=intercept, support=support)
