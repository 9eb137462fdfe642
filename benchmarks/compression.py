"""What compression saves on English text, and where it reaches its limit.

Usage: python -m benchmarks.compression [--only orders|limits]
"""

import argparse
import signal
import time
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

from sklearn_bayes_hd import CompressedInteractionLogistic

from .common import print_table, timed
from .growth import in_new_process, peak_mb
from .interaction_speed import ORDER, text_split

# Rows, binary columns and order.
LIMITS = [(100, 20, 20), (100, 60, 20), (10_000, 60, 20), (5_000, 40, 3)]
CHAIN = {"n_chains": 1, "n_warmup": 200, "n_draws": 500, "random_state": 0}


def order_row(order):
    X, y, X_test, _ = text_split(1_000)
    sizes, fit_seconds, predict_seconds = [], [], []
    for compress in (False, True):
        model = CompressedInteractionLogistic(
            order, structure="sequence", compress=compress, **CHAIN
        )
        fit_seconds.append(timed(partial(model.fit, X, y))[1])
        predict_seconds.append(timed(partial(model.predict_proba, X_test))[1])
        sizes.append(model.n_groups_)
    return order, *sizes, *fit_seconds, *predict_seconds


def longest_wait(function):
    """Return the result, and the most CPU seconds that Ctrl-C would have waited."""
    heard = [time.process_time()]
    signal.signal(signal.SIGPROF, lambda *_: heard.append(time.process_time()))
    signal.setitimer(signal.ITIMER_PROF, 0.01, 0.01)
    result = function()
    signal.setitimer(signal.ITIMER_PROF, 0)
    return result, np.diff([*heard, time.process_time()]).max()


def limit_row(n_rows, n_columns, order):
    """Compress, take a few steps and predict a few rows, or be refused."""
    X = np.random.default_rng(0).integers(2, size=(n_rows, n_columns))
    model = CompressedInteractionLogistic(
        order, n_chains=1, n_warmup=3, n_draws=3, random_state=0
    )

    def attempt():
        try:
            model.fit(X, X[:, 0]).predict(1 - X[:3])
        except ValueError as refusal:
            return "refused: " + str(refusal).split(". ")[1].lower()
        return f"{model.n_patterns_:,} patterns in {model.n_groups_:,} groups"

    (outcome, wait), seconds = timed(partial(longest_wait, attempt))
    return f"{n_rows:,} x {n_columns}", order, outcome, seconds, round(peak_mb()), wait


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--only", choices=["orders", "limits"])
    only = parser.parse_args().only
    if only != "orders":
        print_table(
            'Random binary columns under structure="all", with a chain of six steps',
            ["shape", "order", "outcome", "CPU s", "peak MB", "Ctrl-C waits"],
            [in_new_process(limit_row, *limit) for limit in LIMITS],
        )
    if only != "limits":
        times = ["fit", "compressed", "predict", "compressed"]
        print_table(
            "1,000 training and 2,910 test windows: CPU seconds with one chain",
            ["order", "patterns", "groups", *times],
            [order_row(order) for order in (5, 10, ORDER)],
        )


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
