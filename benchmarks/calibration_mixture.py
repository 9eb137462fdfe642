"""Calibration and cost of the mixture after screening, on data from its model.

Usage: python -m benchmarks.calibration_mixture [--only calibration|cost] [--seeds N]
"""

import argparse
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

from sklearn_bayes_hd import BiasCorrectedMixture
from sklearn_bayes_hd.datasets import make_mixture

from .calibration import N_FEATURES, N_TRAIN, simulate, study
from .common import print_table, timed

MODELS = {
    "default": BiasCorrectedMixture(random_state=0),
    "uncorrected, T = 1": BiasCorrectedMixture(
        temperature=1, correct_bias=False, n_chains=1, n_draws=125, random_state=0
    ),
}
N_TIMED_SEEDS = 3


def cost_row(seed):
    X, y, *_ = simulate(make_mixture, seed)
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
    parser.add_argument("--seeds", type=int, default=5, help="for the calibration")
    arguments = parser.parse_args()
    with threadpool_limits(1):
        if arguments.only != "calibration":
            cost()
        if arguments.only != "cost":
            study(make_mixture, MODELS, arguments.seeds)


if __name__ == "__main__":
    main()
