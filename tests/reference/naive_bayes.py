"""Both naive Bayes models by brute force, on fine fixed grids, for small data.

A prediction here is a ratio of marginal likelihoods, with and without the new row.
"""

import numpy as np
from scipy import stats
from scipy.special import comb, logsumexp, softmax

from .screening import screen, squared_correlation

LOG_ALPHA = np.arange(-8, 45, 0.04)
LOG_G = np.linspace(-15, 15, 1501)


def column_probabilities(n0, n1, alphas):
    """P(one particular column), by alpha, ones in class 0 and ones in class 1."""
    nodes, weights = np.polynomial.legendre.leggauss((n0 + n1) // 2 + 2)
    theta, alphas = (nodes + 1) / 2, np.reshape(alphas, (-1, 1))

    def urn(n):
        """Draw the ones first, then the zeros, from Polya's urn."""
        table = np.ones((len(alphas), n + 1, len(theta)))
        for ones in range(n + 1):
            for i in range(n):
                balls = (
                    alphas * theta + i
                    if i < ones
                    else alphas * (1 - theta) + (i - ones)
                )
                table[:, ones] *= balls / (alphas + i)
        return table

    return (urn(n0) * weights / 2) @ urn(n1).transpose(0, 2, 1)


def score_probabilities(n0, n1, alphas, cut):
    """P(score**2 < cut) and P(score**2 == cut), by alpha."""
    y = np.repeat([0, 1], [n0, n1])
    columns = column_probabilities(n0, n1, alphas)
    below, tied = np.zeros((2, len(columns)))
    for a, b in np.ndindex(n0 + 1, n1 + 1):
        x = np.repeat([1, 0, 1, 0], [a, n0 - a, b, n1 - b])
        squared = squared_correlation(x, y)
        mass = comb(n0, a) * comb(n1, b) * columns[:, a, b]
        below += mass * (squared < cut)
        tied += mass * (squared == cut)
    return below, tied


def binary(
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
    temperature=1,
):
    """Return predictions, the posterior masses on LOG_ALPHA, and the temperature."""
    alphas = np.exp(LOG_ALPHA)
    sizes = np.bincount(y)
    squared = [squared_correlation(column, y) for column in X.T]
    kept, (cut, *exponents) = screen(squared, k, gamma, n_discarded)
    X, X_new = X[:, kept].astype(int), X_new[:, kept].astype(int)
    ones = np.array([X[y == c].sum(axis=0) for c in (0, 1)])

    prior = stats.invgamma(alpha_shape, scale=alpha_scale)
    evidence = column_probabilities(*sizes, alphas)[:, *ones]
    log_density = prior.logpdf(alphas) + LOG_ALPHA + np.log(evidence).sum(axis=1)
    if correct_bias:
        below, tied = score_probabilities(*sizes, alphas, cut)
        for exponent, chance in zip(
            exponents, (below, tied, below + tied), strict=True
        ):
            log_density += exponent * np.log(chance) if exponent else 0
    widths = np.full(alphas.size, 0.04)
    widths[-1] = 0.02 + 1 / alpha_shape  # the prior's tail
    log_masses = log_density + np.log(widths)

    # 1 / (typical + n) is the posterior mean of 1 / (alpha + n).
    typical = 1 / (softmax(log_masses) @ (1 / (alphas + sizes.mean()))) - sizes.mean()

    log_likelihood, logits = [], []
    for extra in np.eye(2, dtype=int):
        table = column_probabilities(*(sizes + extra), alphas)
        p0, p1 = (
            table[:, *ones] / evidence,
            table[:, *(ones + extra[:, None])] / evidence,
        )
        given_alpha = X_new @ np.log(p1).T + (1 - X_new) @ np.log(p0).T
        log_likelihood.append(logsumexp(given_alpha + log_masses, axis=1))
        (table,) = column_probabilities(*(sizes + extra), typical)
        logits.append(np.log(table[*(ones + extra[:, None])] / table[*ones]))
    if temperature == "auto":
        temperature = _temperature(X, y, np.array(logits))
    return (
        _predict(log_likelihood, sizes, temperature),
        softmax(log_masses),
        temperature,
    )


def log_marginal(X, y, sizes):
    """log P(column | g), by g and column, with the mean and variance integrated out."""
    n = len(y)
    same_class = (y[:, None] == y) / sizes[y]
    covariance = np.eye(n) + np.exp(LOG_G)[:, None, None] * same_class
    differences = np.diff(np.eye(n), axis=0)  # these are free of the mean
    covariance = differences @ covariance @ differences.T
    Z = differences @ X
    form = np.sum(Z * (np.linalg.inv(covariance) @ Z), axis=1)
    return -np.linalg.slogdet(covariance)[1][:, None] / 2 - (n - 1) / 2 * np.log(form)


def gaussian(
    X, y, X_new, *, k=None, gamma=None, correct_bias=True, n_discarded=0, temperature=1
):
    """Return predictions, the posterior masses on LOG_G, and the temperature."""
    g, sizes = np.exp(LOG_G), np.bincount(y)
    n, n_classes = len(y), len(sizes)
    effects = np.array([X[y == c].mean(axis=0) for c in range(n_classes)]) - X.mean(
        axis=0
    )
    between = sizes @ effects**2
    within = n * X.var(axis=0) - between
    kept, (cut, *exponents) = screen(
        between / (between + within), k, gamma, n_discarded
    )
    X, X_new = X[:, kept], X_new[:, kept]

    evidence = log_marginal(X, y, sizes).sum(axis=1)
    log_density = stats.norm.logpdf(LOG_G, scale=3) + evidence
    if correct_bias:
        statistic = float(cut / (1 - cut)) * (n - n_classes) / (n_classes - 1)
        chance = stats.f.logcdf(statistic / (1 + g), n_classes - 1, n - n_classes)
        log_density += sum(exponents) * chance

    log_likelihood = np.empty((n_classes, len(X_new)))
    for c in range(n_classes):
        for i, row in enumerate(X_new):
            joint = log_marginal(np.vstack([X, row]), np.append(y, c), sizes).sum(
                axis=1
            )
            log_likelihood[c, i] = logsumexp(joint - evidence + log_density)
    if temperature == "auto":
        s = softmax(log_density) @ (g / (1 + g))
        weights = s * effects / (within + (1 - s) * between)
        temperature = _temperature(X, y, weights[:, kept])
    return (
        _predict(log_likelihood, sizes, temperature),
        softmax(log_density),
        temperature,
    )


def _temperature(X, y, weights):
    residuals = X - np.array([X[y == c].mean(axis=0) for c in y])
    weights = weights - weights.mean(axis=0)
    independent = np.sum(weights**2 @ np.sum(residuals**2, axis=0))
    squares = np.sum((residuals @ weights.T) ** 2, axis=1)
    squares = np.minimum(squares, 9 * np.quantile(squares, 0.9, method="lower"))
    return max(1, squares.sum() / independent) if independent else 1


def _predict(log_likelihood, sizes, temperature):
    return softmax(
        np.transpose(log_likelihood) / temperature + np.log(sizes + 1), axis=1
    )
