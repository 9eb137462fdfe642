"""Cross-validated log loss and CPU time on real wide data, beside tuned peers.

The peer is R's glmnet if R is found, and scikit-learn's L2 logistic regression if not.
A calibrated random forest is the second.
"""

import argparse
from typing import NamedTuple

import numpy as np
from sklearn.base import clone
from sklearn.model_selection import StratifiedKFold
from sklearn.multiclass import OneVsRestClassifier
from threadpoolctl import threadpool_limits

from sklearn_bayes_hd import (
    AutoBayesClassifier,
    BiasCorrectedGaussianNB,
    BiasCorrectedMixture,
    BiasCorrectedNaiveBayes,
    VotingGibbsClassifier,
)
from sklearn_bayes_hd.metrics import expected_error_rate

from .common import load_sets, print_table, timed
from .peers import CalibratedForest, tuned_l1, tuned_l2
from .r_peers import glmnet_classifier, has_r

SPECTRA = ["cookie", "soil_nitrogen"]
OF_VALUES = ["voting_gibbs", "naive_bayes", "ridge", "weighted_ridge"]
GLMNET_ALPHAS = {"glmnet": 0.05, "glmnet-0.5": 0.5, "glmnet-1": 1.0}


class Result(NamedTuple):
    losses: np.ndarray  # of each row
    error: float
    expected_error: float
    seconds: float


def load(folder):
    """Return a folder's sets, or for "spectra" halves and thirds of their outcomes."""
    if folder != "spectra":
        return load_sets(folder)
    return {
        f"{name}, {k}": (X, np.quantile(y, np.arange(1, k) / k).searchsorted(y))
        for name, (X, y) in load_sets("regression", SPECTRA).items()
        for k in (2, 3)
    }


def classifiers(n_classes, seed=0):
    def for_any_classes(binary):
        return binary if n_classes == 2 else OneVsRestClassifier(binary)

    return {
        "all": AutoBayesClassifier(random_state=seed),
        "fast": AutoBayesClassifier("fast", random_state=seed),
        "values": AutoBayesClassifier(OF_VALUES, random_state=seed),
        "voting": VotingGibbsClassifier(random_state=0),
        "gaussian": BiasCorrectedGaussianNB(),
        "binary": for_any_classes(BiasCorrectedNaiveBayes()),
        "mixture": for_any_classes(BiasCorrectedMixture(random_state=0)),
        "forest": CalibratedForest(),
        "l1": tuned_l1(n_classes),
        "l2": tuned_l2(),
    }


def evaluate(name, X, y, seed):
    classes, y = np.unique(y, return_inverse=True)
    splits = list(StratifiedKFold(5, shuffle=True, random_state=seed).split(X, y))
    if name in GLMNET_ALPHAS:
        parts, seconds = glmnet_classifier(X, y, splits, alpha=GLMNET_ALPHAS[name])
    else:
        model = classifiers(len(classes), seed)[name]
        parts, seconds = timed(
            lambda: [
                clone(model).fit(X[a], y[a]).predict_proba(X[b]) for a, b in splits
            ]
        )
    proba, y = np.vstack(parts), np.concatenate([y[test] for _, test in splits])
    losses = -np.log(proba[np.arange(len(y)), y].clip(np.finfo(float).eps))
    error = np.mean(proba.argmax(axis=1) != y)
    return Result(losses, error, expected_error_rate(proba), seconds)


def mean_and_error(differences):
    error = np.std(differences, ddof=1) / np.sqrt(len(differences))
    return f"{np.mean(differences):+.3f} ± {error:.3f}"


def report(sets, results, peer):
    """Print the results, which are by classifier and then by set."""
    others = [name for name in results if name != peer]
    means = {n: np.array([r.losses.mean() for r in results[n]]) for n in results}
    rows = [
        [
            key,
            "{:,} x {:,}".format(*X.shape),
            len(np.unique(y)),
            *(means[name][i] for name in results),
            *(
                mean_and_error(results[name][i].losses - results[peer][i].losses)
                for name in others
            ),
        ]
        for i, (key, (X, y)) in enumerate(sets.items())
    ]
    overall = [mean_and_error(means[name] - means[peer]) for name in others]
    print_table(
        "Log loss. Standard errors are over rows, and in the last line over sets.",
        ["set", "shape", "classes", *results, *(f"{n} - {peer}" for n in others)],
        [*rows, ["mean", "", "", *map(np.mean, means.values()), *overall]],
    )

    seconds = {n: sum(r.seconds for r in results[n]) for n in results}
    print_table(
        "Mean error rates and total time",
        ["classifier", "error", "expected error", "CPU s", f"times {peer}'s"],
        [
            [
                name,
                np.mean([r.error for r in results[name]]),
                np.mean([r.expected_error for r in results[name]]),
                seconds[name],
                seconds[name] / seconds[peer],
            ]
            for name in results
        ],
    )
    print()
    for name in others:
        ratios = [
            a.seconds / b.seconds
            for a, b in zip(results[name], results[peer], strict=True)
        ]
        print(f"{name}'s time over {peer}'s has a median of {np.median(ratios):.2f}")
    for name in others:
        gaps = dict(zip(sets, means[name] - means[peer], strict=True))
        lost = [f"{key} ({gap:+.3f})" for key, gap in gaps.items() if gap > 0]
        print(f"{name} loses to {peer} on: {', '.join(lost) or 'no set'}")
    if "forest" in others:
        best = np.minimum(means[peer], means["forest"])
        for name in (name for name in others if name != "forest"):
            gap, key = max(zip(means[name] - best, sets, strict=True))
            print(f"{name} less the better peer is at most {gap:+.3f}, on {key}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    known = [*GLMNET_ALPHAS, *classifiers(2)]
    parser.add_argument("names", nargs="*", help=f"of {known}; the first is the peer")
    parser.add_argument(
        "--seed", type=int, default=0, help="of the folds and the pools"
    )
    parser.add_argument(
        "--data", nargs="+", default=["wide"], help='folders, or "spectra"'
    )
    arguments = parser.parse_args()
    peers = ["glmnet"] if has_r() else ["l2", "l1"]
    names = arguments.names or [*peers, "forest", "all", "fast"]
    if unknown := set(names) - set(known):
        parser.error(f"unknown classifiers: {sorted(unknown)}")

    sets = {k: v for folder in arguments.data for k, v in load(folder).items()}
    results = {name: [] for name in names}
    # Set by set, so that a change in the machine's load falls on all alike.
    for X, y in sets.values():
        for name in names:
            results[name].append(evaluate(name, X, y, arguments.seed))
    report(sets, results, peer=names[0])


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
