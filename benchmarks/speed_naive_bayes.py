"""CPU time of the naive Bayes classifiers, beside pipelines that correct nothing.

Usage: python -m benchmarks.speed_naive_bayes
"""

import warnings
from functools import partial

import numpy as np
from sklearn.feature_selection import SelectKBest
from sklearn.naive_bayes import BernoulliNB, GaussianNB
from sklearn.pipeline import make_pipeline
from threadpoolctl import threadpool_limits

from sklearn_bayes_hd import BiasCorrectedGaussianNB, BiasCorrectedNaiveBayes
from sklearn_bayes_hd.datasets import make_naive_bayes

from .common import print_table, timed

N_FEATURES = 10_000
N_TEST = 2_000
KS = (100, 1_000)


def least_milliseconds(calls, rounds):
    """Time the calls in turns, so that a busy spell slows them all alike."""
    times = [[timed(call)[1] for call in calls] for _ in range(rounds)]
    return 1e3 * np.min(times, axis=0)


def fit_and_predict(model, X, y, n_test=N_TEST):
    return model.fit(X[:-n_test], y[:-n_test]).predict_proba(X[-n_test:])


def beside_peer(name, Model, Peer, X, y, *, target, rounds):
    for k in KS:
        models = Model(k), make_pipeline(SelectKBest(k=k), Peer())
        calls = [partial(fit_and_predict, model, X, y) for model in models]
        ours, peer = least_milliseconds(calls, rounds)
        yield name, len(y) - N_TEST, X.dtype, k, ours, peer, ours / peer, target


def cost_of_correcting(Model, X, y):
    models = [
        Model(100, correct_bias=correct, temperature=1) for correct in (True, False)
    ]
    calls = [partial(model.fit, X[:200], y[:200]) for model in models]
    corrected, uncorrected = least_milliseconds(calls, rounds=15)
    return Model.__name__, corrected, uncorrected, corrected / uncorrected, 2


def few_new_rows(name, Model, Peer, X, y):
    """Time the usual study, in which fitting is nearly all the work."""
    models = Model(), make_pipeline(SelectKBest(k=100), Peer())
    calls = [partial(fit_and_predict, m, X[:250], y[:250], n_test=50) for m in models]
    ours, peer = least_milliseconds(calls, rounds=15)
    return f"{name}, 50 new rows", 200, X.dtype, 100, ours, peer, ours / peer, 2


def main():
    # SelectKBest warns of the constant columns that the simulation has.
    warnings.filterwarnings("ignore", module="sklearn.feature_selection")
    X, y = make_naive_bayes(200 + N_TEST, N_FEATURES, random_state=0)
    continuous = np.random.default_rng(0).normal(X)
    print_table(
        f"Fit at n = 200, p = {N_FEATURES:,}, k = 100, T = 1 (CPU ms)",
        ["estimator", "corrected", "uncorrected", "ratio", "target"],
        [
            cost_of_correcting(BiasCorrectedNaiveBayes, X, y),
            cost_of_correcting(BiasCorrectedGaussianNB, continuous, y),
        ],
    )

    binary = partial(beside_peer, "binary", BiasCorrectedNaiveBayes, BernoulliNB)
    gaussian = partial(beside_peer, "Gaussian", BiasCorrectedGaussianNB, GaussianNB)
    rows = [
        few_new_rows("binary", BiasCorrectedNaiveBayes, BernoulliNB, X, y),
        few_new_rows("Gaussian", BiasCorrectedGaussianNB, GaussianNB, continuous, y),
    ]
    for dtype in (np.float64, np.float32):
        rows += gaussian(continuous.astype(dtype), y, target=2, rounds=9)
    for n_samples, rounds in [(200, 9), (10_000, 1)]:
        X, y = make_naive_bayes(n_samples + N_TEST, N_FEATURES, random_state=0)
        for dtype in (np.float64, np.uint8):
            X = X.astype(dtype, copy=False)
            rows += binary(X, y, target=2, rounds=rounds)
    print_table(
        f"Fit at p = {N_FEATURES:,} and predict {N_TEST:,} rows, beside SelectKBest "
        "with BernoulliNB or GaussianNB (CPU ms)",
        ["model", "n", "dtype", "k", "ours", "peer", "ratio", "target"],
        rows,
    )


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
