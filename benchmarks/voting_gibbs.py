"""Voting Gibbs: its scores and times, its default prior and its automatic lengths.

Usage: python -m benchmarks.voting_gibbs [wide] [stopping] [weak] [pairs]
    [totals] [patients] [copies]
"""

import sys
import warnings
from itertools import product

import numpy as np
from sklearn.datasets import make_classification
from sklearn.metrics import log_loss
from sklearn.model_selection import StratifiedGroupKFold, train_test_split
from threadpoolctl import threadpool_limits

from sklearn_bayes_hd import (
    PanelClassifier,
    VotingGibbsClassifier,
    VotingGibbsRegressor,
)

from .common import data_path, load_sets, print_table, timed
from .interaction_lengths import distance
from .r_peers import has_r
from .wide import evaluate

N_SEEDS = 3
N_LEADING = 10
STOPPING_SETS = ["alon", "gravier", "sorlie"]
SHORT = {"n_warmup": 20, "n_draws": 30}


def fit(X, y, groups=None, **parameters):
    """Return a fit, its CPU seconds, and whether it has not settled."""
    with threadpool_limits(1):
        model = VotingGibbsClassifier(**parameters)
        _, seconds = timed(lambda: model.fit(X, y, groups=groups))
    return model, seconds, not model.diagnostics_["chains"]["settled"]


def leading(inclusion):
    return np.argsort(-inclusion.mean(axis=0))[:N_LEADING]


def spread(inclusion):
    return np.sqrt(inclusion[:, leading(inclusion)].var(axis=0, ddof=1).mean())


def wide():
    """Log losses and seconds are of five folds. The rest is of fits to all rows."""
    rows, peer = {}, "glmnet" if has_r() else "l2"
    for name, (X, y) in load_sets("wide").items():
        ours, theirs = (evaluate(model, X, y, 0) for model in ("voting", peer))
        fits = [fit(X, y, random_state=seed) for seed in range(N_SEEDS)]
        models, _, unsettled = zip(*fits, strict=True)
        inclusion = np.array([model.inclusion_probabilities_ for model in models])
        errors = np.array([model.inclusion_errors_ for model in models])
        stated = np.sqrt(np.mean(errors[:, leading(inclusion)] ** 2))
        rows[name] = [len(models[0].classes_), ours.losses.mean(), theirs.losses.mean()]
        rows[name] += [
            ours.seconds,
            theirs.seconds,
            spread(inclusion),
            stated,
            sum(unsettled),
        ]
    rows["mean"] = np.mean(list(rows.values()), axis=0)
    print_table(
        f"The spread is of the {N_LEADING} leading probabilities, over {N_SEEDS} seeds",
        [
            "set",
            "classes",
            "log loss",
            peer,
            "CPU s",
            peer,
            "spread",
            "stated",
            "unsettled",
        ],
        [[name, *row] for name, row in rows.items()],
    )


def errors_of(model, reference, X):
    """Return the stated and the actual errors, of predictions and of inclusion."""
    top = leading(reference.inclusion_probabilities_[None])
    gaps = model.inclusion_probabilities_ - reference.inclusion_probabilities_
    return [
        model.diagnostics_["chains"]["errors"]["predictions"],
        distance(model.predict_proba(X), reference.predict_proba(X)),
        np.sqrt(np.mean(model.inclusion_errors_[top] ** 2)),
        np.sqrt(np.mean(gaps[top] ** 2)),
    ]


def stopping():
    rows = []
    for name, (X, y) in load_sets("wide", STOPPING_SETS).items():
        X, X_test, y, _ = train_test_split(X, y, stratify=y, random_state=0)
        reference, *_ = fit(X, y, n_warmup=300, n_draws=4000, random_state=100)
        for label, lengths in [("auto", {}), ("20 + 30", SHORT)]:
            fits = [fit(X, y, random_state=seed, **lengths) for seed in range(4)]
            models = [model for model, *_ in fits]
            errors = [errors_of(model, reference, X_test) for model in models]
            n_settled = sum(m.diagnostics_["chains"]["settled"] for m in models)
            rows.append([name, label, *np.mean(errors, axis=0), n_settled])
    print_table(
        "Errors as stated, and against 4 x 4,000 draws; means of four seeds",
        ["set", "steps", "predictions", "actual", "inclusion", "actual", "settled"],
        rows,
    )


def noise(seed):
    rng = np.random.default_rng(seed)
    return rng.normal(size=(100, 2000)), rng.permutation(100) % 2


def five_informative(seed):
    return make_classification(100, 2000, n_informative=5, random_state=seed)


def weak():
    rows = []
    for make in (noise, five_informative):
        fits = [fit(*make(seed), random_state=seed)[1:] for seed in range(16)]
        seconds, unsettled = zip(*fits, strict=True)
        rows.append([make.__name__, np.mean(seconds), sum(unsettled)])
    print_table("16 sets of 100 x 2,000", ["data", "CPU s", "unsettled"], rows)


def finds_pair(n_features, correlation, seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(150, n_features))
    i, j = rng.choice(n_features, size=2, replace=False)
    X[:, j] = correlation * X[:, i] + np.sqrt(1 - correlation**2) * X[:, j]
    y = 4 * (X[:, i] - X[:, j]) / np.sqrt(2 - 2 * correlation) > rng.logistic(size=150)
    model, *_ = fit(X, y, random_state=seed)
    return model.inclusion_probabilities_[[i, j]].min() > 0.9


def pairs():
    correlations = np.linspace(0.7, 0.95, 20)
    print_table(
        "Pairs that work only together, in 150 rows",
        ["features", "found, of 20"],
        [
            [p, sum(finds_pair(p, rho, seed) for seed, rho in enumerate(correlations))]
            for p in (2_000, 10_000)
        ],
    )


def finds_parts(n_parts, n_rows, noise, seed):
    """The sum has the variance of two parts, and the log odds are three times it."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, 2000))
    total = X[:, :n_parts].sum(axis=1) * np.sqrt(2 / n_parts)
    X[:, n_parts] = total + noise * X[:, n_parts]
    model, *_ = fit(X, 3 * total > rng.logistic(size=n_rows), random_state=seed)
    is_found = model.get_support()[: n_parts + 1]
    return is_found[:-1].all() and not is_found[-1]


def totals():
    cases = [(2, 1000, 0.25), (3, 1000, 0.35), (5, 1000, 0.5), (10, 2000, 0.55)]
    print_table(
        "A noisy total beside its parts, among 2,000 features",
        ["parts", "rows", "noise", "found, of 20"],
        [[*case, sum(finds_parts(*case, s) for s in range(20))] for case in cases],
    )


def biopsies(n_patients, n_rows, shift, seed):
    """A patient's rows are correlated 0.7, and the class shifts five of 1,000 means."""
    rng = np.random.default_rng(seed)
    groups = np.arange(n_patients).repeat(n_rows)
    shared = rng.normal(size=(n_patients, 1000))[groups]
    shared[:, :5] += shift * (groups[:, None] % 2 - 0.5)
    X = np.sqrt(0.7) * shared + np.sqrt(0.3) * rng.normal(size=shared.shape)
    return X, groups % 2, groups


def on_new_patients(shift, seed):
    X, y, groups = biopsies(40, 3, shift, seed)
    X_new, y_new, _ = biopsies(500, 1, shift, 100 + seed)
    given = (X[::3], y[::3]), (X, y), (X, y, groups)
    models = [fit(*data, random_state=seed)[0] for data in given]
    models.append(PanelClassifier(random_state=seed).fit(X, y, groups=groups))
    losses = [log_loss(y_new, model.predict_proba(X_new)) for model in models]
    return [*losses, bool(models[2].credible_sets(X))]


def patients():
    print_table(
        "40 patients of three rows: log loss on new patients, in 20 sets",
        ["shift", "one row each", "no groups", "groups", "its panel", "has a set"],
        [
            [shift, *np.mean([on_new_patients(shift, s) for s in range(20)], axis=0)]
            for shift in (0.0, 1.2, 2.0)
        ],
    )
    with np.load(data_path("studies", "kostic.npz")) as arrays:
        X, y, groups = arrays["X"], arrays["y"], arrays["groups"]
    proba = np.zeros((2, len(y)))
    folds = StratifiedGroupKFold(5, shuffle=True, random_state=0)
    for train, test in folds.split(X, y, groups):
        for row, given in zip(proba, (None, groups[train]), strict=True):
            model = fit(X[train], y[train], given, random_state=0)[0]
            row[test] = model.predict_proba(X[test])[:, 1]
    losses = [log_loss(y, row) for row in proba]
    print_table("kostic's pairs: log loss", ["no groups", "groups"], [losses])


def stated_and_actual(model, noise, seed):
    """Return the set's size, its probability, and that in a long, independent run."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(200, 800))
    X[:, :300] = rng.normal(size=(200, 1)) + noise * X[:, :300]
    y = 2 * X[:, 0] + rng.logistic(size=200)
    y = y > 0 if isinstance(model, VotingGibbsClassifier) else y
    model.set_params(n_draws="auto", random_state=seed).fit(X, y)
    found = model.credible_sets(X)[0]
    model.set_params(n_draws=3000, random_state=100 + seed).fit(X, y)
    actual = model.group_inclusion_probability(found["features"])
    return len(found["features"]), found["probability"], actual


def copies():
    models = VotingGibbsClassifier(), VotingGibbsRegressor(dense_scale=0)
    rows = []
    for model, noise in product(models, (0.02, 0.1)):
        results = [stated_and_actual(model, noise, seed) for seed in range(6)]
        rows.append([type(model).__name__, noise, *np.mean(results, axis=0)])
    print_table(
        "The 95% set among 300 near-copies of the cause; means of six sets",
        ["model", "noise", "size", "stated", "in another run"],
        rows,
    )


if __name__ == "__main__":
    every = wide, stopping, weak, pairs, totals, patients, copies
    parts = {part.__name__: part for part in every}
    warnings.simplefilter("ignore")  # The tables show what has not settled.
    with threadpool_limits(1):
        for name in sys.argv[1:] or parts:
            parts[name]()
