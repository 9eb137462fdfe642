"""Voting Gibbs's automatic lengths: their time, and whether their verdicts hold.

Usage: python -m benchmarks.voting_gibbs [wide] [large] [stopping]
"""

import sys
import warnings
from functools import partial

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import train_test_split
from threadpoolctl import threadpool_limits

from sklearn_bayes_hd import VotingGibbsClassifier

from .common import load_sets, print_table, timed
from .growth import dense, words
from .release import in_release

N_SEEDS = 3
N_LEADING = 10
RELEASE_STEPS = 4 * 1300
LARGE = {
    "500 x 200,000": partial(dense, 500, 200_000, np.float32),
    "10,000 x 1,000,000, sparse": partial(words, 10_000, 1_000_000, 100),
    "100,000 x 50": partial(dense, 100_000, 50),
}
STOPPING_SETS = ["alon", "gravier", "sorlie"]
SHORT = {"n_warmup": 20, "n_draws": 30}


def fit(X, y, **parameters):
    """Return a fit, its CPU seconds, and whether it warned."""
    with warnings.catch_warnings(record=True) as caught, threadpool_limits(1):
        warnings.simplefilter("always")
        model, seconds = timed(lambda: VotingGibbsClassifier(**parameters).fit(X, y))
    return model, seconds, any(w.category is ConvergenceWarning for w in caught)


def over_seeds(name):
    """Return the mean time, each seed's inclusion probabilities, errors and warning."""
    X, y = load_sets("wide", [name])[name]
    fits = [fit(X, y, random_state=seed) for seed in range(N_SEEDS)]
    models, seconds, warned = zip(*fits, strict=True)
    inclusion = np.array([model.inclusion_probabilities_ for model in models])
    errors = [getattr(model, "inclusion_errors_", None) for model in models]
    return np.mean(seconds), inclusion, errors, warned


def leading(inclusion):
    return np.argsort(-inclusion.mean(axis=0))[:N_LEADING]


def spread(inclusion):
    return np.sqrt(inclusion[:, leading(inclusion)].var(axis=0, ddof=1).mean())


def wide():
    rows = []
    for name in load_sets("wide"):
        old_seconds, old, _, old_warned = in_release(over_seeds, name)
        seconds, new, errors, warned = over_seeds(name)
        stated = np.sqrt(np.mean(np.array(errors)[:, leading(new)] ** 2))
        figures = [seconds, old_seconds, spread(new), stated, spread(old)]
        rows.append([name, *figures, sum(warned), sum(old_warned)])
    means = np.mean([row[1:] for row in rows], axis=0)
    table = [[r[0], r[1] / r[2], *r[1:]] for r in [*rows, ["mean", *means]]]
    print_table(
        f"Spread of the {N_LEADING} leading inclusion probabilities, {N_SEEDS} seeds",
        [
            *("set", "ratio", "CPU s", "release", "spread", "stated", "release"),
            *("warnings", "release"),
        ],
        table,
    )


def large_fit(name, parameters):
    return fit(*LARGE[name](), random_state=0, **parameters)[1:]


def large():
    """The release runs one of its four chains, and on tall data 50 of its steps."""
    rows = []
    for name in LARGE:
        n_warmup, n_draws = (12, 38) if name == "100,000 x 50" else (300, 1000)
        part = {"n_chains": 1, "n_warmup": n_warmup, "n_draws": n_draws}
        set_up, _ = in_release(large_fit, name, part | {"n_warmup": 0, "n_draws": 1})
        seconds, _ = in_release(large_fit, name, part)
        old = set_up + (seconds - set_up) * RELEASE_STEPS / (n_warmup + n_draws)
        new, warned = large_fit(name, {})
        rows.append([name, new, old, new / old, warned])
    print_table("Large problems", ["data", "CPU s", "release", "ratio", "warned"], rows)


def distance(model, reference, X):
    """Return the errors that the stopping rule estimates, but against a long run."""
    gaps = model.predict_proba(X) - reference.predict_proba(X)
    top = leading(reference.inclusion_probabilities_[None])
    inclusion = (model.inclusion_probabilities_ - reference.inclusion_probabilities_)[
        top
    ]
    worst = np.sort(inclusion**2)[-3:]
    return np.sqrt(np.mean(gaps**2) * gaps.shape[1] / 2), np.sqrt(worst.mean())


def stopping():
    rows = []
    for name, (X, y) in load_sets("wide", STOPPING_SETS).items():
        X, X_test, y, _ = train_test_split(X, y, stratify=y, random_state=0)
        reference, *_ = fit(X, y, n_warmup=300, n_draws=4000, random_state=100)
        for label, lengths in [("auto", {}), ("20 + 30", SHORT)]:
            fits = [fit(X, y, random_state=seed, **lengths) for seed in range(4)]
            models, _, warned = zip(*fits, strict=True)
            actual = [distance(model, reference, X_test) for model in models]
            stated = [[*m.diagnostics_["chains"]["errors"].values()] for m in models]
            errors = np.column_stack([np.mean(stated, 0), np.mean(actual, 0)]).ravel()
            rows.append([name, label, *errors, sum(warned)])
    print_table(
        "Errors as stated, and against 4 x 4,000 draws; means of four seeds",
        ["set", "steps", "predictions", "actual", "inclusion", "actual", "warnings"],
        rows,
    )


if __name__ == "__main__":
    parts = {"wide": wide, "large": large, "stopping": stopping}
    for part in sys.argv[1:] or parts:
        parts[part]()
