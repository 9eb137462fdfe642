"""Calibration after screening, on data from the models, as in Li's slides.

Usage: python -m benchmarks.calibration [binary] [mixture]
"""

import sys
from collections import defaultdict
from itertools import product

import numpy as np
from sklearn.base import clone
from sklearn.metrics import log_loss
from threadpoolctl import threadpool_limits

from sklearn_bayes_hd import BiasCorrectedMixture, BiasCorrectedNaiveBayes
from sklearn_bayes_hd.datasets import make_mixture, make_naive_bayes
from sklearn_bayes_hd.metrics import calibration_table, expected_error_rate

from .common import print_table

ALPHA, N_FEATURES, N_TRAIN, N_TEST = 300, 10_000, 200, 2_000
KS = (1, 10, 100, 1_000)
MODELS = {
    "default": BiasCorrectedNaiveBayes(),
    "corrected, T = 1": BiasCorrectedNaiveBayes(temperature=1),
    "uncorrected, T = 1": BiasCorrectedNaiveBayes(temperature=1, correct_bias=False),
}
MIXTURES = {
    "default": BiasCorrectedMixture(random_state=0),
    "uncorrected, T = 1": BiasCorrectedMixture(
        temperature=1, correct_bias=False, n_chains=1, n_draws=125, random_state=0
    ),
}
STUDIES = {
    "binary": (make_naive_bayes, MODELS, 20),
    "mixture": (make_mixture, MIXTURES, 5),
}


def calibration_error(y_true, y_proba):
    """Average, over rows, their bin's gap between predicted and actual frequency."""
    table = calibration_table(y_true, y_proba, n_bins=10)
    gaps = np.abs(table["predicted"] - table["actual"])
    return np.nansum(table["count"] * gaps) / len(y_true)


def alpha_quantiles(model, levels):
    """Read quantiles off the posterior, each node's mass being centred on it."""
    masses = model.alpha_posterior_
    cdf = np.cumsum(masses) - masses / 2
    return np.exp(np.interp(levels, cdf, np.log(model.alpha_grid_)))


def assess(model, X, y):
    proba = model.predict_proba(X)
    low, median, high = alpha_quantiles(model, [0.025, 0.5, 0.975])
    return (
        calibration_error(y, proba),
        expected_error_rate(proba),
        np.mean(proba.argmax(axis=1) != y),
        log_loss(y, proba),
        low <= ALPHA <= high,
        median,
    )


def summarise(results):
    *scores, covered, medians = np.transpose(results)
    coverage = f"{covered.sum():.0f}/{covered.size}"
    return *np.mean(scores, axis=1), round(np.median(medians)), coverage


def simulate(make_data, seed):
    X, y = make_data(N_TRAIN + N_TEST, N_FEATURES, alpha=ALPHA, random_state=seed)
    X = X.astype(bool)
    return X[:N_TRAIN], y[:N_TRAIN], X[N_TRAIN:], y[N_TRAIN:]


def study(make_data, models, n_seeds):
    """Print the scores of each named model at each k, over data sets."""
    results = defaultdict(list)
    for seed in range(n_seeds):
        X, y, X_test, y_test = simulate(make_data, seed)
        for (name, model), k in product(models.items(), KS):
            fit = clone(model).set_params(k=k).fit(X, y)
            results[name, k].append(assess(fit, X_test, y_test))

    scores = ["calibration error", "expected error", "actual error", "log loss"]
    print_table(
        f"alpha = {ALPHA}, p = {N_FEATURES:,}, {N_TRAIN} training and {N_TEST:,} test "
        f"rows, {n_seeds} seeds",
        ["model", "k", *scores, "median alpha", "95% interval covers"],
        [(*key, *summarise(values)) for key, values in results.items()],
    )


if __name__ == "__main__":
    with threadpool_limits(1):
        for name in sys.argv[1:] or STUDIES:
            study(*STUDIES[name])
