"""Calibration and cost of the mixture after screening, on the thesis's simulation.

Usage: python -m benchmarks.calibration_mixture [--only calibration|cost] [--seeds N]
"""

import argparse
from collections import defaultdict
from functools import partial
from itertools import product

import numpy as np
from threadpoolctl import threadpool_limits

from sklearn_bayes_hd import BiasCorrectedMixture
from sklearn_bayes_hd.datasets import make_mixture

from .calibration import ALPHA, KS, N_FEATURES, N_TEST, N_TRAIN, assess, summarise
from .common import print_table, timed

MODELS = {
    "default": {},
    "uncorrected, T = 1": {"temperature": 1, "correct_bias": False},
}
N_TIMED_SEEDS = 5


def simulate(seed):
    X, y = make_mixture(N_TRAIN + N_TEST, N_FEATURES, alpha=ALPHA, random_state=seed)
    return X[:N_TRAIN], y[:N_TRAIN], X[N_TRAIN:], y[N_TRAIN:]


def calibration(n_seeds):
    results = defaultdict(list)
    for seed in range(n_seeds):
        X, y, X_test, y_test = simulate(seed)
        for (name, params), k in product(MODELS.items(), KS):
            model = BiasCorrectedMixture(k, **params, random_state=seed).fit(X, y)
            results[name, k].append(assess(model, X_test, y_test))

    scores = ["calibration error", "expected error", "actual error", "log loss"]
    print_table(
        f"alpha = {ALPHA}, p = {N_FEATURES:,}, {N_TRAIN} training and {N_TEST:,} test "
        f"rows, {n_seeds} seeds. Target: corrected calibration error under 0.05",
        ["model", "k", *scores, "median alpha", "95% interval covers"],
        [(*key, *summarise(values)) for key, values in results.items()],
    )


def cost_row(seed):
    X, y, *_ = simulate(seed)
    (model, seconds), (_, uncorrected) = (
        timed(partial(BiasCorrectedMixture(**params, random_state=seed).fit, X, y))
        for params in ({}, {"correct_bias": False})
    )
    r_hat, ess = np.transpose(
        [(found["r_hat"], found["ess"]) for found in model.diagnostics_.values()]
    )
    ratio = seconds / uncorrected
    return seed, seconds, uncorrected, ratio, r_hat.max(), round(ess.min())


def cost():
    print_table(
        f"Default fit, n = {N_TRAIN}, p = {N_FEATURES:,}, k = 100. Target: about 5 CPU "
        "seconds or less, with R-hat under 1.05",
        ["seed", "CPU s", "uncorrected", "ratio", "worst R-hat", "worst ESS"],
        [cost_row(seed) for seed in range(N_TIMED_SEEDS)],
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--only", choices=["calibration", "cost"])
    parser.add_argument("--seeds", type=int, default=10, help="for the calibration")
    arguments = parser.parse_args()
    with threadpool_limits(1):
        if arguments.only != "calibration":
            cost()
        if arguments.only != "cost":
            calibration(arguments.seeds)


if __name__ == "__main__":
    main()
