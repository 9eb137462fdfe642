"""The mixture by brute force: a sum over every labelling and every possible column.

A prediction here is a ratio of marginal likelihoods, with and without the new row.
"""

from functools import cache
from itertools import product

import numpy as np
from scipy import stats
from scipy.special import beta, softmax, xlogy
from sklearn.utils import Bunch

from .naive_bayes import column_probabilities
from .screening import screen, squared_correlation

STEP = 0.2
LOG_ALPHA = np.arange(-6, 40, STEP)


@cache
def _table(size0, size1):
    return column_probabilities(size0, size1, np.exp(LOG_ALPHA))


def _likelihoods(columns, z):
    """P(column | z, alpha), by alpha and column."""
    return _table(len(z) - z.sum(), z.sum())[:, (1 - z) @ columns, z @ columns]


def log_factor_of_labels(y, cut, exponents):
    """Return a function from labels to the log adjustment factor, by alpha."""
    columns = np.array(list(product((0, 1), repeat=len(y)))).T
    squared = np.array([squared_correlation(column, y) for column in columns.T])
    events = np.array([squared < cut, squared == cut, squared <= cut], dtype=float)
    return lambda z: xlogy(exponents, _likelihoods(columns, z) @ events.T).sum(axis=1)


def mixture(
    X,
    y,
    X_new,
    *,
    k=None,
    gamma=None,
    correct_bias=True,
    n_discarded=0,
    alpha_shape=0.5,
    alpha_scale=5.0,
):
    """Return P(y = 1) of new rows, the memberships and the mean of log alpha."""
    n = len(y)
    squared = [squared_correlation(column, y) for column in X.T]
    kept, (cut, *exponents) = screen(squared, k, gamma, n_discarded)
    X, X_new = X[:, kept].astype(int), X_new[:, kept].astype(int)
    log_factor = log_factor_of_labels(y, cut, np.multiply(exponents, correct_bias))
    density = stats.invgamma(alpha_shape, scale=alpha_scale).logpdf(np.exp(LOG_ALPHA))
    prior = softmax(density + LOG_ALPHA)

    def evidence(X, y, z, factor):
        """P(X, y, z, discards, alpha), by alpha."""
        labels = beta(z.sum() + 1, len(z) - z.sum() + 1)
        response = prior @ _likelihoods(y, z)
        return labels * response * prior * factor * _likelihoods(X, z).prod(axis=1)

    joint = np.zeros((len(X_new), 2))
    by_alpha, in_second = np.zeros(LOG_ALPHA.size), np.zeros(n)
    # Swapping the components changes nothing, so the first label can be fixed.
    for z in np.array(list(product((0,), *[(0, 1)] * (n - 1)))):
        factor = np.exp(log_factor(z))
        mass = evidence(X, y, z, factor)
        by_alpha += mass
        lead = n * (z @ y) - z.sum() * y.sum()
        in_second += mass.sum() * (z if lead > 0 else 1 - z if lead < 0 else 0.5)
        for i, c, component in np.ndindex(len(X_new), 2, 2):
            longer = np.vstack([X, X_new[i]]), np.append(y, c), np.append(z, component)
            joint[i, c] += evidence(*longer, factor).sum()
    return Bunch(
        proba=joint[:, 1] / joint.sum(axis=1),
        memberships=in_second / by_alpha.sum(),
        mean_log_alpha=by_alpha @ LOG_ALPHA / by_alpha.sum(),
    )
