"""Loading data, timing and printing, for all benchmarks."""

import os
import sys
import time
import warnings
from pathlib import Path

import numpy as np
from sklearn.base import clone
from sklearn.model_selection import StratifiedKFold

DATA = Path(
    os.environ.get("BAYES_HD_DATA", Path(__file__).parents[2] / "shared" / "data")
)


def data_path(*parts):
    path = DATA.joinpath(*parts)
    if not path.exists():
        sys.exit(f"{path} is missing. Set BAYES_HD_DATA to the benchmark data folder.")
    return path


def load_sets(folder, names=None):
    """Return {name: (X, y)} for the sets in a folder, or for those named."""
    sets = {}
    for name in names or sorted(p.stem for p in data_path(folder).glob("*.npz")):
        with np.load(data_path(folder, f"{name}.npz")) as arrays:
            sets[name] = arrays["X"], arrays["y"]
    return sets


def load_study(name):
    """Return a study's arrays by name."""
    with np.load(data_path("studies", f"{name}.npz")) as arrays:
        return dict(arrays)


def warnings_of(function):
    """Return the function's result, and the texts of its warnings."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        return function(), [str(warning.message) for warning in caught]


def timed(function, *, repeats=1, clock=time.process_time):
    """Return the function's result, and the least time it took."""
    times = []
    for _ in range(repeats):
        began = clock()
        result = function()
        times.append(clock() - began)
    return result, min(times)


def five_folds(X, y):
    return list(StratifiedKFold(5, shuffle=True, random_state=0).split(X, y))


def out_of_fold(estimator, X, y, *, n_folds=5):
    """Cross-validate on the first `n_folds` of five folds.

    Return the test rows' labels, their probabilities, the fitted estimators and the
    CPU seconds of fitting and predicting.
    """
    folds = five_folds(X, y)[:n_folds]

    def run():
        fits = [clone(estimator).fit(X[train], y[train]) for train, _ in folds]
        pairs = zip(fits, folds, strict=True)
        return fits, np.vstack([fit.predict_proba(X[test]) for fit, (_, test) in pairs])

    (fits, proba), seconds = timed(run)
    return np.concatenate([y[test] for _, test in folds]), proba, fits, seconds


def print_table(title, header, rows):
    """Print rows in aligned columns, with floats to three decimals."""
    cells = [
        [f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in row]
        for row in [header, *rows]
    ]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    print(f"\n{title}")
    for first, *rest in cells:
        print(first.ljust(widths[0]), *map(str.rjust, rest, widths[1:]), sep="  ")
    sys.stdout.flush()
