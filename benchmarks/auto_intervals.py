"""How often `AutoBayesClassifier.predict_interval` holds a row's true probability.

Usage: python -m benchmarks.auto_intervals [all|fast]
"""

import sys
from functools import partial

import numpy as np
from scipy.special import softmax
from threadpoolctl import threadpool_limits

from sklearn_bayes_hd import AutoBayesClassifier

from .common import print_table

SIZES, N_TEST, N_FEATURES, N_REPLICATES = (60, 150, 400), 300, 1000, 6


def logistic(
    rng, n_rows, n_relevant, signal=2.5, n_factors=0, n_classes=2, n_features=N_FEATURES
):
    """Return X and true logits. Two of those differ by `signal` standard deviations."""
    X = rng.normal(size=(n_rows, n_features))
    loadings = rng.normal(0, 0.35, (n_factors, n_features))
    X += rng.normal(size=(n_rows, n_factors)) @ loadings
    logits = X[:, :n_relevant] @ rng.normal(size=(n_relevant, n_classes))
    logits *= signal / np.sqrt(2 * logits.var(axis=1, ddof=1).mean())
    return X, logits + np.linspace(0, 0.5, n_classes)


def shifted(rng, n_rows, n_relevant, distance, n_classes=2):
    """Return X whose equal classes lie about `distance` apart, and the true logits."""
    means = np.zeros((n_classes, N_FEATURES))
    means[:, :n_relevant] = rng.normal(size=(n_classes, n_relevant))
    means *= distance / np.sqrt(2 * n_relevant)
    X = rng.normal(size=(n_rows, N_FEATURES))
    X += means[rng.integers(n_classes, size=n_rows)]
    return X, X @ means.T - np.sum(means**2, axis=1) / 2


PROBLEMS = {
    "3 features": partial(logistic, n_relevant=3),
    "3, correlated": partial(logistic, n_relevant=3, n_factors=10),
    "50 shifted": partial(shifted, n_relevant=50, distance=3),
    "all shifted": partial(shifted, n_relevant=N_FEATURES, distance=3),
    "all, correlated": partial(logistic, n_relevant=N_FEATURES, n_factors=10),
    "all, independent": partial(logistic, n_relevant=N_FEATURES),
    "noise": partial(logistic, n_relevant=1, signal=0),
    "3 classes, 5 features": partial(logistic, n_relevant=5, n_classes=3),
    "3 classes, 50 shifted": partial(shifted, n_relevant=50, distance=3, n_classes=3),
    "10 of only 10": partial(logistic, n_relevant=10, signal=1.5, n_features=10),
}


def simulate(problem, n_train, seed):
    """Return training rows and labels, and new rows with their true probabilities."""
    rng = np.random.default_rng([seed, n_train])
    X, logits = problem(rng, n_train + N_TEST)
    y = np.argmax(logits + rng.gumbel(size=logits.shape), axis=1)
    return X[:n_train], y[:n_train], X[n_train:], softmax(logits[n_train:], axis=1)


def replicate(members, problem, n_train, seed):
    """Return the coverage and the mean width of the 90% limits, over all classes."""
    X, y, X_new, truth = simulate(problem, n_train, seed)
    model = AutoBayesClassifier(members, random_state=seed).fit(X, y)
    lower, upper = np.moveaxis(model.predict_interval(X_new), 2, 0)
    return np.mean((lower <= truth) & (truth <= upper)), np.mean(upper - lower)


def summary(members, problem, n_train):
    results = [replicate(members, problem, n_train, s) for s in range(N_REPLICATES)]
    coverages, widths = np.transpose(results)
    error = coverages.std(ddof=1) / np.sqrt(N_REPLICATES)
    return f"{coverages.mean():.2f} ± {error:.2f} ({widths.mean():.2f})"


if __name__ == "__main__":
    with threadpool_limits(1):
        for members in sys.argv[1:] or ["all"]:
            print_table(
                f"members={members!r}: coverage (and width) of 90% limits, from "
                f"{N_FEATURES:,} features; means of {N_REPLICATES} replicates",
                ["what matters", *(f"{n} rows" for n in SIZES)],
                [
                    [name, *(summary(members, problem, n) for n in SIZES)]
                    for name, problem in PROBLEMS.items()
                ],
            )
