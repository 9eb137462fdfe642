"""Whether the mixture's chains stop on good answers, and warn on bad ones.

Each fit is compared with a long reference run, on rows that neither has seen.

Usage: python -m benchmarks.mixture_lengths
"""

import warnings
from functools import partial

import numpy as np
from sklearn.datasets import load_digits
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import train_test_split
from threadpoolctl import threadpool_limits

from sklearn_bayes_hd import BiasCorrectedMixture
from sklearn_bayes_hd.datasets import make_mixture

from .common import load_sets, print_table, timed
from .interaction_lengths import distance

REFERENCE = {"n_chains": 4, "n_warmup": 200, "n_draws": 600}
RUNS = {
    "default": {},
    "0 + 8 steps": {"n_warmup": 0, "n_draws": 8},
}
N_SEEDS = 2


def cases():
    """Yield a name, the data, the number of training rows, and k."""
    simulated = make_mixture(400, 10_000, random_state=0)
    yield "simulation", simulated, 200, 100
    yield "simulation, k = 250", simulated, 60, 250
    rng, y = np.random.default_rng(9), np.arange(200) % 3 > 0
    yield "noise", (rng.normal(size=(200, 4000)), y), 48, 100
    factors = np.column_stack([y, rng.normal(size=(200, 3))])
    X = factors @ rng.normal(scale=0.5, size=(4, 4000)) + rng.normal(size=(200, 4000))
    yield "hidden factors", (X, y), 48, 100
    u, v = rng.integers(2, size=(2, 200))
    X = np.repeat([u, v], 30, axis=0).T ^ (rng.random((200, 60)) < 0.05)
    yield "two equal splits", (X, u & v), 80, "all"
    X, y = load_digits(return_X_y=True)
    yield "digits", (X[:800], y[:800] < 5), 400, "all"
    for name, (X, y) in load_sets("wide", ["alon", "gravier"]).items():
        yield name, (X, y), 2 * len(y) // 3, 100


def root_mean_square_gap(first, second):
    return float(np.sqrt(np.mean((first - second) ** 2)))


def compare(data, n_train, k):
    X, X_new, y, _ = train_test_split(*data, train_size=n_train, random_state=0)
    reference = BiasCorrectedMixture(k, **REFERENCE, random_state=N_SEEDS).fit(X, y)
    expected = reference.predict_proba(X_new)
    for run, lengths in RUNS.items():
        for seed in range(N_SEEDS):
            model = BiasCorrectedMixture(k, **lengths, random_state=seed)
            _, seconds = timed(partial(model.fit, X, y))
            chains = model.diagnostics_["chains"]
            yield (
                run,
                model.n_draws_,
                seconds,
                chains["errors"]["predictions"],
                distance(model.predict_proba(X_new), expected),
                chains["errors"]["memberships"],
                root_mean_square_gap(model.memberships_, reference.memberships_),
                "" if chains["settled"] else "unsettled",
            )


def main():
    warnings.simplefilter("ignore", ConvergenceWarning)  # The table shows them.
    errors = ["predictions: reported", "actual", "memberships: reported", "actual"]
    print("The limits are 0.2 standard deviations, and 0.1 for memberships.")
    for name, *case in cases():
        print_table(name, ["run", "draws", "CPU s", *errors, ""], compare(*case))


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
