"""Prediction time of the sampled estimators, beside a forest of 100 trees.

Usage: python -m benchmarks.speed_prediction [ESTIMATOR ...]
"""

import argparse
from functools import partial

from sklearn.ensemble import RandomForestClassifier
from threadpoolctl import threadpool_limits

import sklearn_bayes_hd

from .common import print_table, timed
from .growth import INTERACTIONS, MIXTURE, VOTING, dense, mixed, sequence, vowels

N_TEST = 10_000
# By estimator: parameters, data, training shape, and the most time over the forest's.
CASES = {
    VOTING: ({}, dense, (200, 10_000), 1),
    MIXTURE: ({}, mixed, (200, 10_000), 2),
    INTERACTIONS: (sequence(20), vowels, (1_000, 20), None),
}


def compare(name):
    params, make_data, (n_train, n_features), target = CASES[name]
    X, y = make_data(n_train + N_TEST, n_features)
    models = [
        model.fit(X[:n_train], y[:n_train])
        for model in (
            getattr(sklearn_bayes_hd, name)(**params, random_state=0),
            RandomForestClassifier(100, random_state=0),
        )
    ]
    for n_rows, repeats in (1, 50), (N_TEST, 3):
        rows = X[n_train : n_train + n_rows]
        ours, forest = (
            1000 * timed(partial(model.predict_proba, rows), repeats=repeats)[1]
            for model in models
        )
        yield name, f"{n_rows:,}", ours, forest, ours / forest, target or "none"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("estimators", nargs="*", help=f"any of {', '.join(CASES)}")
    names = parser.parse_args().estimators or CASES
    if unknown := set(names).difference(CASES):
        parser.error(f"unknown estimators {sorted(unknown)}; choose from {list(CASES)}")
    with threadpool_limits(1):
        print_table(
            "predict_proba with default fits, in CPU milliseconds on one thread",
            ["estimator", "rows", "ours", "forest", "ratio", "target"],
            [row for name in names for row in compare(name)],
        )


if __name__ == "__main__":
    main()
