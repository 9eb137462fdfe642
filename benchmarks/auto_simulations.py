"""`AutoBayesClassifier` beside its members, from a sparse signal to none at all."""

import warnings

import numpy as np
from sklearn.dummy import DummyClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import log_loss
from threadpoolctl import threadpool_limits

from sklearn_bayes_hd import (
    AutoBayesClassifier,
    BiasCorrectedGaussianNB,
    VotingGibbsClassifier,
)

from .common import print_table

N_TRAIN, N_TEST, N_FEATURES, N_REPLICATES = 100, 1000, 2000, 5
SHAPE = (N_TRAIN + N_TEST, N_FEATURES)


def logistic(rng, n_relevant, signal, n_factors=0):
    """Return X and the true logits, whose standard deviation is `signal`."""
    X = rng.normal(size=SHAPE)
    loadings = rng.normal(0, 0.35, (n_factors, N_FEATURES))
    X += rng.normal(size=(len(X), n_factors)) @ loadings
    logits = X[:, :n_relevant] @ rng.choice([-1, 1], n_relevant)
    return X, signal * logits / logits.std()


def shifted(rng, n_relevant, shift):
    """Return X whose two equal classes differ in their means, and the true logits."""
    difference = shift * (np.arange(N_FEATURES) < n_relevant)
    X = rng.normal(size=SHAPE) + np.outer(rng.choice([-0.5, 0.5], SHAPE[0]), difference)
    return X, X @ difference


PROBLEMS = {
    "3 features": lambda rng: logistic(rng, 3, 3.0),
    "3, correlated": lambda rng: logistic(rng, 3, 3.0, n_factors=10),
    "50, independent": lambda rng: shifted(rng, 50, 0.55),
    "all, independent": lambda rng: shifted(rng, N_FEATURES, 0.11),
    "all, correlated": lambda rng: logistic(rng, N_FEATURES, 3.0, n_factors=10),
    "noise": lambda rng: (rng.normal(size=SHAPE), np.full(SHAPE[0], -0.6)),
}


def classifiers(seed):
    return {
        "all": AutoBayesClassifier(random_state=seed),
        "fast": AutoBayesClassifier("fast", random_state=seed),
        "Voting Gibbs": VotingGibbsClassifier(
            n_chains=2, n_warmup=150, n_draws=400, random_state=seed
        ),
        "naive Bayes": BiasCorrectedGaussianNB(),
        "ridge": AutoBayesClassifier(["ridge"], random_state=seed),
        "weighted": AutoBayesClassifier(["weighted_ridge"], random_state=seed),
        "frequencies": DummyClassifier(),
    }


def replicate(problem, seed):
    """Return the log losses on new rows."""
    rng = np.random.default_rng(seed)
    X, logits = problem(rng)
    y = logits > rng.logistic(size=len(X))
    fits = [model.fit(X[:N_TRAIN], y[:N_TRAIN]) for model in classifiers(seed).values()]
    return [log_loss(y[N_TRAIN:], fit.predict_proba(X[N_TRAIN:])) for fit in fits]


def summary(problem):
    results = np.array([replicate(problem, seed) for seed in range(N_REPLICATES)])
    pool, rivals = results[:, 0], results[:, 2:]
    gaps = pool - rivals[:, rivals.mean(axis=0).argmin()]
    error = gaps.std(ddof=1) / np.sqrt(len(gaps))
    return [*results.mean(axis=0), f"{gaps.mean():+.3f} ± {error:.3f}"]


if __name__ == "__main__":
    # These chains serve for prediction, but not for inclusion probabilities.
    warnings.simplefilter("ignore", ConvergenceWarning)
    with threadpool_limits(1):
        print_table(
            f"Log loss on new rows, from {N_TRAIN} x {N_FEATURES:,}; means of "
            f"{N_REPLICATES} replicates",
            ["what matters", *classifiers(0), "all - best"],
            [[name, *summary(problem)] for name, problem in PROBLEMS.items()],
        )
