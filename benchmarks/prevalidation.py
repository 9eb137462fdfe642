"""The automatic temperature, on real data and on data that mislead the models.

Usage: python -m benchmarks.prevalidation [binary] [gaussian] [mixture]
"""

import sys

import numpy as np
from scipy import sparse, stats
from sklearn.base import clone
from sklearn.metrics import log_loss
from threadpoolctl import threadpool_limits

from sklearn_bayes_hd import (
    BiasCorrectedGaussianNB,
    BiasCorrectedMixture,
    BiasCorrectedNaiveBayes,
)
from sklearn_bayes_hd.metrics import expected_error_rate

from .common import load_sets, out_of_fold, print_table

MODELS = {
    "binary": BiasCorrectedNaiveBayes(),
    "gaussian": BiasCorrectedGaussianNB(),
    "mixture": BiasCorrectedMixture(n_chains=2, random_state=0),
}
VARIANTS = {
    "default": {},
    "correct_bias=False": {"correct_bias": False},
    "temperature=1": {"temperature": 1},
}


def rare_words(rng):
    """50 words at rates 0.05 and 0.2, among 15,000 at 0.002; 600 training rows."""
    y = np.arange(1600) % 2
    telling = rng.random((y.size, 50)) < np.where(y, 0.2, 0.05)[:, None]
    others = sparse.random_array((y.size, 14_950), density=0.002, random_state=rng) > 0
    return sparse.csr_array(sparse.hstack([sparse.csr_array(telling), others])), y, 600


def strong_markers(rng):
    """Three of 10,000 normal columns differ by 3 sd; 100 training rows."""
    X, y = rng.normal(size=(400, 10_000)), np.arange(400) % 2
    X[:, :3] += 3 * y[:, None]
    return X, y, 100


def clean_arrays(rng):
    """40 of 1,000 normal columns differ by 0.7 sd; 80 training rows."""
    X, y = rng.normal(size=(580, 1000)), np.arange(580) % 2
    X[:, :40] += 0.7 * y[:, None]
    return X, y, 80


def one_bad_array(rng):
    """The same, with one training row multiplied by 5."""
    X, y, n_train = clean_arrays(rng)
    X[rng.integers(n_train)] *= 5
    return X, y, n_train


NOISE = {
    "normal, 6 + 6": (lambda rng, shape: rng.normal(size=shape), (6, 6)),
    "normal, 10 + 10": (lambda rng, shape: rng.normal(size=shape), (10, 10)),
    "coins, 6 + 6": (lambda rng, shape: rng.random(shape) < 0.5, (6, 6)),
    "lognormal, 54 + 6": (lambda rng, shape: rng.lognormal(size=shape), (54, 6)),
    "2% ones, 54 + 6": (lambda rng, shape: rng.random(shape) < 0.02, (54, 6)),
}


def signal_loss(model, make_data, seed):
    X, y, n = make_data(np.random.default_rng(seed))
    return log_loss(y[n:], model.fit(X[:n], y[:n]).predict_proba(X[n:]))


def noise_excess(model, law, sizes, seed):
    y = np.repeat([0, 1], sizes)
    X = law(np.random.default_rng(seed), (y.size + 50, 10_000))
    proba = model.fit(X[: y.size], y).predict_proba(X[y.size :])
    return stats.entropy([sizes], proba, axis=1).mean()


def simulated(name, variants, n_seeds):
    def row(title, score, *arguments):
        by_model = [
            [score(m, *arguments, s) for s in range(n_seeds)] for m in variants.values()
        ]
        return [title, *np.mean(by_model, axis=1)]

    cases = (rare_words, strong_markers, clean_arrays, one_bad_array)
    rows = [row(case.__name__, signal_loss, case) for case in cases]
    rows += [row(title, noise_excess, *case) for title, case in NOISE.items()]
    title = f"{name}, {n_seeds} seeds: log loss; on noise, its excess over the best"
    print_table(title, ["data", *variants], rows)


def real(name, variants):
    rows = []
    for set_name, (X, y) in load_sets("wide").items():
        classes = np.unique(y)
        if classes.size > 2 and name != "gaussian":
            continue
        y_test, proba, fits, _ = out_of_fold(variants["default"], X, y)
        plain = out_of_fold(variants["correct_bias=False"], X, y)[1]
        losses = log_loss(y_test, proba), log_loss(y_test, plain)
        made = np.mean(classes[proba.argmax(axis=1)] != y_test)
        refuted = float(np.mean([not fit.correct_bias_ for fit in fits]))
        rows.append([set_name, *losses, expected_error_rate(proba), made, refuted])
    rows.append(["mean", *np.mean([row[1:] for row in rows], axis=0)])
    header = [
        "set",
        "log loss",
        "uncorrected",
        "error expected",
        "made",
        "factor dropped",
    ]
    print_table(f"{name}, five-fold cross-validation", header, rows)


def main(names):
    for name in names:
        variants = {k: clone(MODELS[name]).set_params(**v) for k, v in VARIANTS.items()}
        real(name, variants)
        if name == "mixture":  # Its fits take seconds.
            simulated(name, {"default": variants["default"]}, n_seeds=3)
        else:
            simulated(name, variants, n_seeds=10)


if __name__ == "__main__":
    with threadpool_limits(1):
        main(sys.argv[1:] or list(MODELS))
