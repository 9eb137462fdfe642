"""The interaction model's stopping rule and warning, against long reference runs.

A fit's distance from the reference holds the errors of both, added in quadrature.

Usage: python -m benchmarks.interaction_lengths [SET ...]
"""

import argparse
import warnings
from functools import partial

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import log_loss
from threadpoolctl import threadpool_limits

from sklearn_bayes_hd import CompressedInteractionLogistic

from .common import print_table
from .interaction_speed import TEXT, first_fold, text_split

SETS = {
    "car": (partial(first_fold, "car"), {"order": 3}),
    "tictactoe": (partial(first_fold, "tictactoe"), {"order": 3}),
    "votes": (partial(first_fold, "votes"), {"order": 3}),
    "text": (partial(text_split, 1_000), TEXT),
}
# Chains can keep to rival patterns, so many chains beat a few long ones.
REFERENCE = {"n_chains": 12, "n_warmup": 200, "n_draws": 250, "random_state": 100}
RUNS = {
    "auto": {},
    "20 + 20": {"n_warmup": 20, "n_draws": 20},
    "5 + 10": {"n_warmup": 5, "n_draws": 10},
}
SEEDS = range(2)


def set_rows(name):
    load, parameters = SETS[name]
    X, y, X_test, y_test = load()

    def run(**chains):
        model = CompressedInteractionLogistic(**parameters, **chains)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            return model.fit(X, y), model.predict_proba(X_test)

    model, reference = run(**REFERENCE)
    own_error = model.diagnostics_["chains"]["errors"]["predictions"]
    yield name, "reference", model.n_draws_, own_error, "", "", ""
    for lengths, chains in RUNS.items():
        for seed in SEEDS:
            model, proba = run(**chains, random_state=seed)
            summary = model.diagnostics_["chains"]
            yield (
                name,
                lengths,
                model.n_draws_,
                summary["errors"]["predictions"],
                np.sqrt(np.sum((proba - reference) ** 2, axis=1).mean() / 2),
                log_loss(y_test, proba) - log_loss(y_test, reference),
                not summary["settled"],
            )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("sets", nargs="*", help=f"any of {', '.join(SETS)}")
    names = parser.parse_args().sets or SETS
    if unknown := set(names).difference(SETS):
        parser.error(f"unknown sets {sorted(unknown)}; choose from {list(SETS)}")
    print_table(
        "Errors of held-out probabilities, for two seeds",
        ["set", "lengths", "draws", "reported", "distance", "extra log loss", "warned"],
        [row for name in names for row in set_rows(name)],
    )


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
