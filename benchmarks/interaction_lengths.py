"""The interaction model's stopping rule, against long runs and on planted patterns.

A fit's distance from the reference holds the errors of both, added in quadrature.

Usage: python -m benchmarks.interaction_lengths [SET ...] [planted]
"""

import argparse
import warnings
from functools import partial

import numpy as np
from scipy.special import expit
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
REFERENCE = {"n_chains": 12, "n_warmup": 150, "n_draws": 150, "random_state": 100}
RUNS = {
    "auto": {},
    "5 + 10": {"n_warmup": 5, "n_draws": 10},
}
SEEDS = range(3)


def distance(proba, reference):
    """Return the root mean square gap, in standard deviations of a new label."""
    gaps = (proba - reference) ** 2 / ((proba + reference) / 2).clip(1e-300)
    return float(np.sqrt(gaps.sum(axis=1).mean()))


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
                distance(proba, reference),
                log_loss(y_test, proba) - log_loss(y_test, reference),
                not summary["settled"],
            )


def planted_row(seed):
    """Plant three pairs among 15 columns of three levels, in 1,000 rows."""
    rng = np.random.default_rng(seed)
    X = rng.integers(3, size=(1000, 15))
    effects = {(0, 1): 2.5, (2, 3): -2.0, (4, 5): 1.5}
    logits = sum(b * (X[:, pair] == 0).all(axis=1) for pair, b in effects.items())
    model = CompressedInteractionLogistic(random_state=seed)
    table = model.fit(X, rng.random(len(X)) < expit(logits)).top_patterns()
    truth = np.zeros(len(table["pattern"]))
    for (i, j), effect in effects.items():
        truth[table["pattern"] == {f"x{i}": 0, f"x{j}": 0}] = effect
    is_planted = truth != 0
    is_reported = table["lower"] * table["upper"] > 0
    is_covered = (table["lower"] <= truth) & (truth <= table["upper"])
    return [
        np.sum(mask)
        for mask in (
            is_planted,
            is_planted & is_reported,
            is_planted & is_covered,
            ~is_planted & is_reported,
        )
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    every = [*SETS, "planted"]
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(every)}")
    names = parser.parse_args().parts or every
    if unknown := set(names).difference(every):
        parser.error(f"unknown parts {sorted(unknown)}; choose from {every}")
    print_table(
        "Errors of held-out probabilities, for three seeds",
        ["set", "lengths", "draws", "reported", "distance", "extra log loss", "warned"],
        [row for name in names if name in SETS for row in set_rows(name)],
    )
    if "planted" in names:
        print_table(
            "Of 120 planted patterns in 40 sets",
            ["in the top ten", "limits exclude 0", "limits cover", "false reports"],
            [np.sum([planted_row(seed) for seed in range(40)], axis=0)],
        )


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
