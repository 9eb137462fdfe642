"""The interaction model's time, size and mixing.

Usage: python -m benchmarks.interaction_speed [CASE ...] [--seeds N]
"""

import argparse
import pickle
import warnings
from functools import partial

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import log_loss
from sklearn.model_selection import StratifiedKFold
from threadpoolctl import threadpool_limits

from sklearn_bayes_hd import CompressedInteractionLogistic

from .common import data_path, load_sets, print_table, timed

ORDER = 20
N_TEST = 2_910
N_PREDICTED = 10_000
TEXT = {"order": ORDER, "structure": "sequence"}


def text_split(n_train, n_test=N_TEST):
    """Return X and y of the first windows, then of the test windows after them."""
    symbols = np.array(list(data_path("sequence", "time_machine.txt").read_text()))
    codes = np.select([np.isin(symbols, list("aeiou")), symbols == " "], [0, 2], 1)
    windows = np.lib.stride_tricks.sliding_window_view(codes, ORDER + 1)
    train, test = windows[:n_train], windows[n_train : n_train + n_test]
    return train[:, :-1], train[:, -1], test[:, :-1], test[:, -1]


def first_fold(name):
    X, y = load_sets("categorical", [name])[name]
    train, test = next(StratifiedKFold(5, shuffle=True, random_state=0).split(X, y))
    return X[train], y[train], X[test], y[test]


CASES = {
    "splice": (partial(first_fold, "splice"), {}),
    "short-text": (partial(text_split, 1_000), TEXT),
    "text": (partial(text_split, 10_000), TEXT),
    "long-text": (partial(text_split, 99_980 - N_TEST), TEXT),
}


def measure(name, seed):
    load, parameters = CASES[name]
    X, y, X_test, y_test = load()
    model = CompressedInteractionLogistic(**parameters, random_state=seed)
    with threadpool_limits(1), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", ConvergenceWarning)
        _, seconds = timed(partial(model.fit, X, y))
        rows = X_test if name == "splice" else text_split(10_000, N_PREDICTED)[2]
        _, predict_seconds = timed(partial(model.predict_proba, rows), repeats=3)
    scales = [v for k, v in model.diagnostics_.items() if k.startswith("log_scale")]
    return {
        "fit s": seconds,
        "log loss": f"{log_loss(y_test, model.predict_proba(X_test)):.4f}",
        "MB": len(pickle.dumps(model)) / 1e6,
        "predict s": predict_seconds,
        "worst ESS/s": min(scale["ess"] for scale in scales) / seconds,
        "worst R-hat": max(scale["r_hat"] for scale in scales),
        "draws": model.n_draws_,
        "warned": bool(caught),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("cases", nargs="*", help=f"any of {', '.join(CASES)}")
    parser.add_argument("--seeds", type=int, default=1)
    arguments = parser.parse_args()
    if unknown := set(arguments.cases).difference(CASES):
        parser.error(f"unknown cases {sorted(unknown)}; choose from {list(CASES)}")
    for name in arguments.cases or CASES:
        results = [measure(name, seed) for seed in range(arguments.seeds)]
        rows = [[seed, *result.values()] for seed, result in enumerate(results)]
        print_table(name, ["seed", *results[0]], rows)


if __name__ == "__main__":
    main()
