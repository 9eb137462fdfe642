"""Cross-validated scores on categorical data, beside one-hot L2 and boosting.

Usage: python -m benchmarks.categorical [--splice-folds N]
"""

import argparse

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegressionCV
from sklearn.metrics import log_loss
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from threadpoolctl import threadpool_limits

from sklearn_bayes_hd import CompressedInteractionLogistic

from .common import load_sets, out_of_fold, print_table
from .peers import TUNING


def peers():
    l2 = LogisticRegressionCV(l1_ratios=(0,), **TUNING)
    boosting = HistGradientBoostingClassifier(
        max_iter=500, early_stopping=True, random_state=0
    )
    one_hot = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    return make_pipeline(one_hot, l2), make_pipeline(one_hot, boosting)


def scores(X, y, order, n_folds):
    """Return our log loss, the peers', our worst diagnostics, and seconds a fold."""
    model = CompressedInteractionLogistic(order, random_state=0)
    results = [out_of_fold(m, X, y, n_folds=n_folds) for m in (model, *peers())]
    losses = [log_loss(y_test, proba) for y_test, proba, _, _ in results]
    fits = results[0][2]
    error = max(fit.diagnostics_["chains"]["errors"]["predictions"] for fit in fits)
    names = [f"log_scale_{o + 1}" for o in range(order)]
    r_hat = max(fit.diagnostics_[name]["r_hat"] for fit in fits for name in names)
    return *losses, error, r_hat, *(seconds / n_folds for *_, seconds in results)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--splice-folds", type=int, choices=range(1, 6), default=1)
    splice_folds = parser.parse_args().splice_folds
    rows = []
    for name, (X, y) in load_sets("categorical").items():
        order, n_folds = (2, splice_folds) if name == "splice" else (3, 5)
        rows.append([name, order, n_folds, *scores(X, y, order, n_folds)])
    means = np.mean([row[3:6] for row in rows], axis=0)
    header = ["set", "order", "folds", "ours", "L2", "boosting"]
    print_table(
        "Log loss",
        [
            *header,
            "worst error",
            "scales' worst R-hat",
            "CPU s a fold",
            "L2",
            "boosting",
        ],
        [*rows, ["mean", "", "", *means, *[""] * 5]],
    )


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
