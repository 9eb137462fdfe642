"""What Voting Gibbs's default prior gives: odds ratios, weak data, pairs and log loss.

Usage: python -m benchmarks.voting_gibbs_prior [age] [weak] [pairs] [log_loss]
"""

import sys
import warnings

import numpy as np
from sklearn import metrics
from sklearn.datasets import make_classification
from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import threadpool_limits

from sklearn_bayes_hd import VotingGibbsClassifier

from .common import load_sets, out_of_fold, print_table
from .release import has_release, in_release
from .voting_gibbs import fit

TRUE_LOG_ODDS = 0.04


def age():
    """Ages of N(58 + 4 y, 10^2) have a log odds ratio of 4 / 10^2 a year."""
    X, y = load_sets("wide", ["gravier"])["gravier"]
    y = np.unique(y, return_inverse=True)[1]
    results = []
    for seed in range(20):
        ages = np.random.default_rng(seed).normal(58 + 4 * y, 10)
        model, _, warned = fit(np.c_[ages, X], y, always_include=[0], random_state=seed)
        lower, upper = model.coef_interval()[0, 0]
        results.append([model.coef_[0, 0], lower < TRUE_LOG_ODDS < upper, warned])
    print_table(
        "Age forced into gravier, 20 replicates",
        ["truth", "mean estimate", "90% intervals that cover", "warned"],
        [[TRUE_LOG_ODDS, *np.mean(results, axis=0)]],
    )


def noise(seed):
    rng = np.random.default_rng(seed)
    return rng.normal(size=(100, 2000)), rng.permutation(100) % 2


def five_informative(seed):
    return make_classification(100, 2000, n_informative=5, random_state=seed)


def weak():
    rows = []
    for make in (noise, five_informative):
        fits = [fit(*make(seed), random_state=seed)[1:] for seed in range(16)]
        seconds, warned = zip(*fits, strict=True)
        rows.append([make.__name__, np.mean(seconds), sum(warned)])
    print_table("16 sets of 100 x 2,000", ["data", "CPU s", "warnings"], rows)


def finds_pair(n_features, correlation, seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(150, n_features))
    i, j = rng.choice(n_features, size=2, replace=False)
    X[:, j] = correlation * X[:, i] + np.sqrt(1 - correlation**2) * X[:, j]
    y = 4 * (X[:, i] - X[:, j]) / np.sqrt(2 - 2 * correlation) > rng.logistic(size=150)
    model, *_ = fit(X, y, random_state=seed)
    return model.inclusion_probabilities_[[i, j]].min() > 0.9


def pairs():
    correlations = np.linspace(0.7, 0.95, 20)
    print_table(
        "Pairs that work only together, in 150 rows",
        ["features", "found, of 20"],
        [
            [p, sum(finds_pair(p, rho, seed) for seed, rho in enumerate(correlations))]
            for p in (2_000, 10_000)
        ],
    )


def cross_validate(name):
    """Return the number of classes, the log loss, and how many fits warned."""
    X, y = load_sets("wide", [name])[name]
    with warnings.catch_warnings(record=True) as caught, threadpool_limits(1):
        warnings.simplefilter("always")
        labels, proba, *_ = out_of_fold(VotingGibbsClassifier(random_state=0), X, y)
    n_warned = sum(w.category is ConvergenceWarning for w in caught)
    return proba.shape[1], metrics.log_loss(labels, proba), n_warned


def log_loss():
    """The first release is measured too, if BAYES_HD_RELEASE is set."""
    rows = []
    for name in load_sets("wide"):
        n_classes, loss, n_warned = cross_validate(name)
        released = in_release(cross_validate, name)[1] if has_release() else np.nan
        rows.append([name, n_classes, loss, released, n_warned])
    n_classes, *losses = np.array([row[1:4] for row in rows]).T
    kinds = {"two classes": n_classes == 2, "more": n_classes > 2, "all": n_classes > 0}
    for kind, chosen in kinds.items():
        rows.append([f"mean, {kind}", "", *np.mean(losses, axis=1, where=chosen), ""])
    header = ["set", "classes", "log loss", "release", "warnings"]
    print_table("Five folds", header, rows)


if __name__ == "__main__":
    parts = {"age": age, "weak": weak, "pairs": pairs, "log_loss": log_loss}
    with threadpool_limits(1):
        for part in sys.argv[1:] or parts:
            parts[part]()
