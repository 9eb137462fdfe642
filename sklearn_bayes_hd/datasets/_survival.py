"""Censored times whose hazard a few features decide, or many."""

from typing import Any

import numpy as np
from scipy.optimize import brentq
from sklearn.utils import Bunch

from .._input import as_generator, check_bool, check_real
from .._typing import Seed
from ._regression import make_sparse_regression

_SHAPE = 1.5


def make_sparse_survival(
    n_samples: int = 100,
    n_features: int = 1000,
    *,
    n_informative: int = 3,
    signal_scale: float = 1.2,
    censored_share: float = 0.4,
    correlation: float = 0.0,
    return_params: bool = False,
    random_state: Seed = None,
) -> tuple[Any, ...]:
    """Generate times to an event under proportional hazards, with random censoring.

    The chance of no event by time t is ``exp(-exp(X @ coef + intercept) * t**1.5)``.

    Parameters
    ----------
    n_samples : int, default=100
        The number of rows. Generate training and test rows in one call.
    n_features : int, default=1000
        The number of standard normal columns.
    n_informative : int, default=3
        The number of them that have an effect. All effects have the same size.
    signal_scale : float, default=1.2
        The standard deviation of the log hazard over the rows.
    censored_share : float, default=0.4
        The expected share of rows whose follow-up ends before their event.
    correlation : float, default=0.0
        The correlation of neighbouring columns.
    return_params : bool, default=False
        Whether to return the true parameters too.
    random_state : int, RandomState, Generator or None, default=None
        Seeds the draws.

    Returns
    -------
    X : ndarray of shape (n_samples, n_features)
        The features.
    y : structured ndarray of shape (n_samples,)
        The fields "event" and "time", as scikit-survival has them.
    params : Bunch
        Only with `return_params`: ``coef``, ``intercept``, and ``support``, the indices
        of the effects.

    Examples
    --------
    >>> from sklearn_bayes_hd.datasets import make_sparse_survival
    >>> X, y = make_sparse_survival(random_state=0)
    >>> y.dtype.names
    ('event', 'time')
    """
    check_real(signal_scale, "signal_scale", low=0, high=20, closed="both")
    check_real(censored_share, "censored_share", low=0, high=1, closed="left")
    check_bool(return_params, "return_params")
    rng = as_generator(random_state)
    X, _, linear = make_sparse_regression(
        n_samples,
        n_features,
        n_informative=n_informative,
        sparse_share=1,
        correlation=correlation,
        return_params=True,
        random_state=rng,
    )
    coef, intercept = signal_scale * linear.coef, signal_scale * linear.intercept
    log_times = (
        np.log(rng.exponential(size=n_samples)) - X @ coef - intercept
    ) / _SHAPE
    time, end = np.exp(log_times), np.inf
    if censored_share:
        # Follow-up is uniform up to L, and so ends before t with the chance t / L.
        log_length = brentq(
            lambda at: np.exp(np.minimum(log_times - at, 0)).mean() - censored_share,
            log_times.min(),
            log_times.max() - np.log(censored_share) + 1,
        )
        end = np.exp(log_length) * rng.random(n_samples)
    y = np.empty(n_samples, dtype=[("event", bool), ("time", float)])
    y["event"], y["time"] = time <= end, np.minimum(time, end)
    if not return_params:
        return X, y
    return X, y, Bunch(coef=coef, intercept=intercept, support=linear.support)
