"""The real wide sets, spoiled as users spoil them.

Usage: python -m benchmarks.spoiled [all|fast]

Two thirds of each set are for training. The table gives what a fault adds to the log
loss, in all sets and in those where no warning names its cause.
"""

import re
import sys
from functools import partial

import numpy as np
from sklearn.base import clone
from sklearn.metrics import log_loss
from sklearn.model_selection import StratifiedKFold
from threadpoolctl import threadpool_limits

from sklearn_bayes_hd import AutoBayesClassifier

from .common import load_sets, print_table, warnings_of


def unlogged(X):
    """Undo a logarithm, and keep zeros. Values that are not logs stay finite."""
    return 2 ** X.clip(max=20) - 1


def with_row(change):
    def spoil(X, y, new, rng):
        X, row = X.copy(), rng.integers(len(X))
        X[row] = change(X[row])
        return X, y, new

    return spoil


def with_codes(X, rng):
    return np.where(rng.random(X.shape) < 0.02, np.float32(-999), X)


def near_copies(X, y, new, rng):
    noise = 0.1 * X.std(axis=0) * rng.normal(size=(2, *X.shape)) * (X != 0)
    return np.vstack([X, *(X + noise)]), np.tile(y, 3), new


def one_wild_value(X, y, new, rng):
    """In each new row, move the column that best tells the classes by 100 sds."""
    means = np.array([X[y == k].mean(axis=0) for k in np.unique(y)])
    column = np.argmax(means.std(axis=0) / (X.std(axis=0) + 1e-9))
    new = new.copy()
    new[:, column] += 100 * X[:, column].std() * rng.choice([-1, 1], len(new))
    return X, y, new


def standardized(X):
    return (X - X.mean(axis=0)) / (X.std(axis=0) + 1e-9)


ROW, CODE, UNITS = "training rows at", "stray value -999", "same units"
# How each spoils the training rows, their labels and the new rows; and its warning.
SPOILERS = {
    "clean": (lambda X, y, new, rng: (X, y, new), "."),
    "a row of -999": (with_row(lambda row: -999), ROW),
    "an unlogged row": (with_row(unlogged), ROW),
    "-999 in 2% of cells": (
        lambda X, y, new, rng: (with_codes(X, rng), y, with_codes(new, rng)),
        CODE,
    ),
    "near-copies of rows": (near_copies, "copies"),
    "one wild new value": (one_wild_value, UNITS),
    "new rows unlogged": (lambda X, y, new, rng: (X, y, unlogged(new)), UNITS),
    "new rows standardized": (lambda X, y, new, rng: (X, y, standardized(new)), UNITS),
    "new rows times 10": (lambda X, y, new, rng: (X, y, 10 * new), UNITS),
}


def results_of(members, X, y):
    """Return each spoiler's log loss, and whether it was warned of."""
    rng, results = np.random.default_rng(0), []
    train, test = next(StratifiedKFold(3, shuffle=True, random_state=0).split(X, y))
    X_train, model = X[train], AutoBayesClassifier(members, random_state=0)
    clean = warnings_of(lambda: clone(model).fit(X_train, y[train]))
    for spoil, cause in SPOILERS.values():
        rows, labels, new = spoil(X_train, y[train], X[test], rng)
        fit, of_fit = (
            clean if rows is X_train else warnings_of(partial(model.fit, rows, labels))
        )
        proba, of_prediction = warnings_of(partial(fit.predict_proba, new))
        is_named = any(re.search(cause, text) for text in of_fit + of_prediction)
        results.append([log_loss(y[test], proba, labels=fit.classes_), is_named])
    return results


def main(members="all"):
    sets = load_sets("wide")
    losses, is_named = np.transpose([results_of(members, *s) for s in sets.values()])
    rows = []
    for name, own, named in zip(SPOILERS, losses, is_named > 0, strict=True):
        gaps = own - losses[0]
        silent = (
            [gaps[~named].mean(), gaps[~named].max()] if not named.all() else ["", ""]
        )
        rows.append([name, own.mean(), gaps.mean(), named.sum(), *silent])
    print_table(
        f"members={members!r}: log loss on a third of each of {len(sets)} sets",
        ["", "mean", "loss", "sets warned", "loss if silent", "worst if silent"],
        rows,
    )


if __name__ == "__main__":
    with threadpool_limits(1):
        main(*sys.argv[1:])
