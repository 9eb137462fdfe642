"""The interaction model's time, size and mixing, beside the first release's.

Usage: python -m benchmarks.interaction_speed [CASE ...] [--seeds N] [--cache FOLDER]
"""

import argparse
import pickle
import warnings
from functools import partial
from pathlib import Path

import numpy as np
from joblib import Memory
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import log_loss
from sklearn.model_selection import StratifiedKFold
from threadpoolctl import threadpool_limits

from sklearn_bayes_hd import CompressedInteractionLogistic

from .common import data_path, load_sets, print_table, timed
from .release import in_release

ORDER = 20
N_TEST = 2_910
N_PREDICTED = 10_000
TEXT = {"order": ORDER, "structure": "sequence"}
RELEASED_LENGTHS = {"n_warmup": 200, "n_draws": 500}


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


DATA = {
    "splice": partial(first_fold, "splice"),
    "text": partial(text_split, 10_000),
    "short-text": partial(text_split, 1_000),
    "long-text": partial(text_split, 99_980 - N_TEST),
}
# On the long text, a short chain's time is scaled up to the release's four long ones.
# It stores as many draws as they do.
SHORT_CHAIN = {"n_chains": 1, "n_warmup": 50, "n_draws": 64}
# By case: the data, our parameters and the release's.
CASES = {
    "splice": ("splice", {}, {}),
    "text": ("text", TEXT, TEXT),
    "mixing": ("text", TEXT | RELEASED_LENGTHS, TEXT),
    "short-text": ("short-text", TEXT, TEXT),
    "long-text": ("long-text", TEXT, TEXT | SHORT_CHAIN),
}


def measure(data, parameters, seed):
    X, y, X_test, y_test = DATA[data]()
    model = CompressedInteractionLogistic(**parameters, random_state=seed)
    with threadpool_limits(1), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", ConvergenceWarning)
        _, seconds = timed(partial(model.fit, X, y))
        if parameters.items() >= SHORT_CHAIN.items():
            n_steps = model.n_warmup + model.n_draws
            seconds *= 4 * sum(RELEASED_LENGTHS.values()) / n_steps
        rows = X_test if data == "splice" else text_split(10_000, N_PREDICTED)[2]
        _, predict_seconds = timed(partial(model.predict_proba, rows), repeats=3)
    scales = [v for k, v in model.diagnostics_.items() if k.startswith("log_scale")]
    return {
        "fit s": seconds,
        "log loss": log_loss(y_test, model.predict_proba(X_test)),
        "MB": len(pickle.dumps(model)) / 1e6,
        "predict s": predict_seconds,
        "worst ESS/s": min(scale["ess"] for scale in scales) / seconds,
        "worst R-hat": max(scale["r_hat"] for scale in scales),
        "draws": model._traces_["log_likelihood"].shape[1],
        "warned": bool(caught),
    }


def measure_release(data, parameters):
    return in_release(measure, data, parameters, 0)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("cases", nargs="*", help=f"any of {', '.join(CASES)}")
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--cache", type=Path, help="keeps the release's results")
    arguments = parser.parse_args()
    if unknown := set(arguments.cases).difference(CASES):
        parser.error(f"unknown cases {sorted(unknown)}; choose from {list(CASES)}")
    cached = Memory(arguments.cache, verbose=0).cache(measure_release)
    for name in arguments.cases or CASES:
        data, ours, theirs = CASES[name]
        released = cached(data, theirs)
        rows = [["release", *released.values(), "", "", ""]]
        for seed in range(arguments.seeds):
            result = measure(data, ours, seed)
            ratios = [
                result[k] / released[k] for k in ("fit s", "predict s", "worst ESS/s")
            ]
            rows.append([f"seed {seed}", *result.values(), *ratios])
        for row in rows:
            row[2] = f"{row[2]:.4f}"
        header = ["", *released, "fit ratio", "predict ratio", "ESS/s ratio"]
        print_table(name, header, rows)


if __name__ == "__main__":
    main()
