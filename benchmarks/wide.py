"""Cross-validated scores of the defaults on gene-expression data, beside the peers.

Name classifiers on the command line to run only those.
"""

import sys

import numpy as np
from sklearn.metrics import log_loss
from sklearn.multiclass import OneVsRestClassifier
from threadpoolctl import threadpool_limits

from sklearn_bayes_hd import (
    BiasCorrectedGaussianNB,
    BiasCorrectedMixture,
    BiasCorrectedNaiveBayes,
    VotingGibbsClassifier,
)
from sklearn_bayes_hd.metrics import expected_error_rate

from .common import load_sets, out_of_fold, print_table
from .peers import tuned_l1, tuned_l2

HEADER = ["set", "log loss", "accuracy", "expected accuracy", "worst R-hat", "CPU s"]


def classifiers(n_classes):
    def for_any_classes(binary):
        return binary if n_classes == 2 else OneVsRestClassifier(binary)

    return {
        "l1": tuned_l1(n_classes),
        "l2": tuned_l2(),
        "voting": VotingGibbsClassifier(random_state=0),
        "binary": for_any_classes(BiasCorrectedNaiveBayes()),
        "gaussian": BiasCorrectedGaussianNB(),
        "mixture": for_any_classes(BiasCorrectedMixture(random_state=0)),
    }


def worst_r_hat(fits):
    parts = [part for fit in fits for part in getattr(fit, "estimators_", [fit])]
    if not hasattr(parts[0], "diagnostics_"):
        return np.nan
    return max(part.diagnostics_["log_likelihood"]["r_hat"] for part in parts)


def scores(name, X, y):
    classes = np.unique(y)
    y_test, proba, fits, seconds = out_of_fold(classifiers(len(classes))[name], X, y)
    accuracy = np.mean(classes[proba.argmax(axis=1)] == y_test)
    expected_accuracy = 1 - expected_error_rate(proba)
    loss = log_loss(y_test, proba)
    return [loss, accuracy, expected_accuracy, worst_r_hat(fits), seconds]


def main(names):
    sets = load_sets("wide")
    two_class = [key for key, (_, y) in sets.items() if len(np.unique(y)) == 2]
    summaries = {}
    for name in names:
        results = {key: scores(name, X, y) for key, (X, y) in sets.items()}
        print_table(name, HEADER, [[key, *row] for key, row in results.items()])
        *means, r_hats, seconds = np.transpose([results[key] for key in two_class])
        summaries[name] = [*np.mean(means, axis=1), r_hats.max(), seconds.sum()]
    l1_seconds = summaries["l1"][-1] if "l1" in summaries else np.nan
    print_table(
        "Two-class sets: mean scores and total time",
        ["classifier", *HEADER[1:], "times L1's"],
        [[name, *row, row[-1] / l1_seconds] for name, row in summaries.items()],
    )


if __name__ == "__main__":
    with threadpool_limits(1):
        main(sys.argv[1:] or list(classifiers(2)))
