"""Voting Gibbs: its scores and times, its default prior and its automatic lengths.

Usage: python -m benchmarks.voting_gibbs [wide] [stopping] [age] [weak] [pairs]
"""

import sys
import warnings

import numpy as np
from sklearn.datasets import make_classification
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import train_test_split
from threadpoolctl import threadpool_limits

from sklearn_bayes_hd import VotingGibbsClassifier

from .common import load_sets, print_table, timed
from .r_peers import has_r
from .wide import evaluate

N_SEEDS = 3
N_LEADING = 10
TRUE_LOG_ODDS = 0.04
STOPPING_SETS = ["alon", "gravier", "sorlie"]
SHORT = {"n_warmup": 20, "n_draws": 30}


def fit(X, y, **parameters):
    """Return a fit, its CPU seconds, and whether it warned."""
    with warnings.catch_warnings(record=True) as caught, threadpool_limits(1):
        warnings.simplefilter("always")
        model, seconds = timed(lambda: VotingGibbsClassifier(**parameters).fit(X, y))
    return model, seconds, any(w.category is ConvergenceWarning for w in caught)


def leading(inclusion):
    return np.argsort(-inclusion.mean(axis=0))[:N_LEADING]


def spread(inclusion):
    return np.sqrt(inclusion[:, leading(inclusion)].var(axis=0, ddof=1).mean())


def wide():
    """Log losses and seconds are of five folds. The rest is of fits to all rows."""
    rows, peer = {}, "glmnet" if has_r() else "l2"
    for name, (X, y) in load_sets("wide").items():
        ours, theirs = (evaluate(model, X, y, 0) for model in ("voting", peer))
        fits = [fit(X, y, random_state=seed) for seed in range(N_SEEDS)]
        models, _, warned = zip(*fits, strict=True)
        inclusion = np.array([model.inclusion_probabilities_ for model in models])
        errors = np.array([model.inclusion_errors_ for model in models])
        stated = np.sqrt(np.mean(errors[:, leading(inclusion)] ** 2))
        rows[name] = [len(models[0].classes_), ours.losses.mean(), theirs.losses.mean()]
        rows[name] += [
            ours.seconds,
            theirs.seconds,
            spread(inclusion),
            stated,
            sum(warned),
        ]
    rows["mean"] = np.mean(list(rows.values()), axis=0)
    print_table(
        f"The spread is of the {N_LEADING} leading probabilities, over {N_SEEDS} seeds",
        [
            "set",
            "classes",
            "log loss",
            peer,
            "CPU s",
            peer,
            "spread",
            "stated",
            "warned",
        ],
        [[name, *row] for name, row in rows.items()],
    )


def distance(model, reference, X):
    """Return the errors that the stopping rule estimates, but against a long run."""
    gaps = model.predict_proba(X) - reference.predict_proba(X)
    top = leading(reference.inclusion_probabilities_[None])
    inclusion = (model.inclusion_probabilities_ - reference.inclusion_probabilities_)[
        top
    ]
    worst = np.sort(inclusion**2)[-3:]
    return np.sqrt(np.mean(gaps**2) * gaps.shape[1] / 2), np.sqrt(worst.mean())


def stopping():
    rows = []
    for name, (X, y) in load_sets("wide", STOPPING_SETS).items():
        X, X_test, y, _ = train_test_split(X, y, stratify=y, random_state=0)
        reference, *_ = fit(X, y, n_warmup=300, n_draws=4000, random_state=100)
        for label, lengths in [("auto", {}), ("20 + 30", SHORT)]:
            fits = [fit(X, y, random_state=seed, **lengths) for seed in range(4)]
            models, _, warned = zip(*fits, strict=True)
            actual = [distance(model, reference, X_test) for model in models]
            stated = [[*m.diagnostics_["chains"]["errors"].values()] for m in models]
            errors = np.column_stack([np.mean(stated, 0), np.mean(actual, 0)]).ravel()
            rows.append([name, label, *errors, sum(warned)])
    print_table(
        "Errors as stated, and against 4 x 4,000 draws; means of four seeds",
        ["set", "steps", "predictions", "actual", "inclusion", "actual", "warnings"],
        rows,
    )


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


if __name__ == "__main__":
    parts = {part.__name__: part for part in (wide, stopping, age, weak, pairs)}
    with threadpool_limits(1):
        for name in sys.argv[1:] or parts:
            parts[name]()
