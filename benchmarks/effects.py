"""Voting Gibbs's effects and limits, with many forced columns and with tied times.

Usage: python -m benchmarks.effects [forced] [cost] [tall] [age] [visits] [curves]
    [formula] [survey]
"""

import sys
import warnings
from itertools import product

import numpy as np
from scipy.special import expit
from sklearn.metrics import log_loss
from threadpoolctl import threadpool_limits

from sklearn_bayes_hd import (
    AutoBayesSurvival,
    PanelSurvival,
    VotingGibbsClassifier,
    VotingGibbsSurvival,
)

from . import r_peers
from .common import five_folds, load_sets, print_table, timed

MODELS = {"classes": VotingGibbsClassifier, "times": VotingGibbsSurvival}
N_ROWS, N_GENES = 150, 500
TRUE_LOG_ODDS = 0.04
# One chain of a default fit, which leaves time for more data sets.
ONE_CHAIN = {"n_chains": 1, "n_draws": 200}
# Four chains of a fixed length. One chain's rough quantiles would cost coverage.
FIRST_STAGE = {"n_draws": 250}


def outcome(kind, scores, rng):
    if kind == "classes":
        return scores > rng.logistic(size=len(scores))
    time = rng.exponential(np.exp(-scores))
    end = rng.exponential(3, len(scores))
    return np.c_[time < end, np.minimum(time, end)]


def with_covariates(kind, columns, n_forced, seed):
    """Return X, y and the forced effects. The first is 1, and no gene matters.

    The other numbers have no effect. A factor's other levels have N(0, 0.5^2).
    """
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(N_ROWS, n_forced + N_GENES))
    effects = np.eye(1, n_forced)[0]
    if columns == "dummies":
        levels = rng.permutation(N_ROWS) % (n_forced + 1)
        X[:, :n_forced] = levels[:, None] == np.arange(n_forced)
        effects[1:] = rng.normal(0, 0.5, n_forced)[1:]
    return X, outcome(kind, X[:, :n_forced] @ effects, rng), effects


def forced_findings(kind, columns, n_forced, seed):
    X, y, effects = with_covariates(kind, columns, n_forced, seed)
    model = MODELS[kind](always_include=range(n_forced), random_state=seed)
    model.set_params(**FIRST_STAGE).fit(X, y)
    genes = model.inclusion_probabilities_[n_forced:]
    lower, upper = model.coef_interval().reshape(-1, 2)[:n_forced].T
    covers = (lower < effects) & (effects < upper)
    first = [model.coef_draws([0]).mean(), covers[0], upper[0] < 1, covers.mean()]
    return [*first, genes.sum(), np.sum(genes > 0.5)]


def unforced_findings(kind, seed):
    X, y, _ = with_covariates(kind, "numbers", 1, seed)
    model = MODELS[kind](random_state=seed, **FIRST_STAGE).fit(X, y)
    genes = model.inclusion_probabilities_[1:]
    return genes.sum(), np.sum(genes > 0.5)


def forced(n_sets=80):
    rows = []
    for kind in MODELS:
        results = [unforced_findings(kind, seed) for seed in range(n_sets)]
        rows.append([kind, "none", 0, *[""] * 4, *np.mean(results, axis=0)])
        for case in product([kind], ["numbers", "dummies"], [1, 10, 20, 40]):
            results = [forced_findings(*case, seed) for seed in range(n_sets)]
            rows.append([*case, *np.mean(results, axis=0)])
    header = ["effect of 1", "covered", "too low", "all covered", "genes", "selected"]
    print_table(f"Means of {n_sets} sets", ["y", "forced", "count", *header], rows)


def cost(n_sets=12):
    def seconds(kind, columns, n_forced, seed):
        X, y, _ = with_covariates(kind, columns, max(n_forced, 1), seed)
        model = MODELS[kind](always_include=range(n_forced), random_state=seed)
        return timed(lambda: model.fit(X, y))[1]

    rows = []
    for case in product(MODELS, ["numbers", "dummies"]):
        times = [[seconds(*case, n, s) for s in range(n_sets)] for n in (0, 20, 40)]
        for average in (np.median, np.mean):
            none, *others = average(times, axis=1)
            rows.append([*case, average.__name__, none, *(others / none)])
    header = ["y", "forced", "average", "CPU s with none", "20 over that", "40"]
    print_table(f"The time of a default fit, in {n_sets} sets", header, rows)


def tall():
    """Force three correlated numbers, a common flag and a rare one, in 3,000 rows."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(3000, 5)) + rng.normal(size=(3000, 1))
    X[:, 3:] = X[:, 3:] > [0, 2]
    rows = []
    for kind, Model in MODELS.items():
        y = outcome(kind, X @ [0.5, -0.5, 0, -1, 1], rng)
        model = Model(always_include=range(5), random_state=0).fit(X, y)
        limits = model.coef_interval().reshape(-1, 2)
        ours = np.c_[model.coef_draws(range(5)).reshape(-1, 5).mean(axis=0), limits]
        if kind == "classes":
            theirs = r_peers.glm(X, y)
        else:
            theirs = r_peers.coxph(X, {"event": y[:, 0], "time": y[:, 1]})
        errors = np.ptp(theirs, axis=1, keepdims=True) / (2 * 1.645)
        rows.append([kind, *np.abs((ours - theirs) / errors).max(axis=0)])
    print_table(
        "The largest difference from R's glm or coxph, in its standard errors",
        ["y", "effect", "lower", "upper"],
        rows,
    )


def age():
    """Ages of N(58 + 4 y, 10^2) have a log odds ratio of 4 / 10^2 a year."""
    X, y = load_sets("wide", ["gravier"])["gravier"]
    y = np.unique(y, return_inverse=True)[1]
    results = []
    for seed in range(20):
        ages = np.random.default_rng(seed).normal(58 + 4 * y, 10)
        model = VotingGibbsClassifier(always_include=[0], random_state=seed)
        lower, upper = model.fit(np.c_[ages, X], y).coef_interval()[0, 0]
        results.append([model.coef_draws([0]).mean(), lower < TRUE_LOG_ODDS < upper])
    print_table(
        "Age forced into gravier, 20 replicates",
        ["truth", "mean estimate", "90% intervals that cover"],
        [[TRUE_LOG_ODDS, *np.mean(results, axis=0)]],
    )


def at_visits(n_visits, seed):
    """The hazard is exp(x0). Events are seen at the next visit, up to time 2."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(400, 50))
    time = rng.exponential(np.exp(-X[:, 0]))
    seen = np.ceil(time * n_visits / 2) * 2 / n_visits if n_visits else time
    return X, np.c_[time <= 2, np.minimum(seen, 2)]


def visits(n_sets=40):
    def effect(n_visits, seed):
        model = VotingGibbsSurvival(random_state=seed, **ONE_CHAIN)
        _, seconds = timed(lambda: model.fit(*at_visits(n_visits, seed)))
        lower, upper = model.coef_interval()[0]
        least, most = model.predict_interval(-np.eye(1, 50), [2])[0, 0]
        covers = lower < 1 < upper, least < np.exp(-2 * np.exp(-1)) < most
        return model.coef_[0], *covers, seconds

    print_table(
        f"A log hazard ratio of 1, in {n_sets} sets; no visits means exact times",
        ["visits", "estimate", "covered", "a survival covered", "CPU s"],
        [
            [n, *np.mean([effect(n, seed) for seed in range(n_sets)], axis=0)]
            for n in (0, 10, 5, 2)
        ],
    )


def curves(n_sets=10):
    new = np.outer([-1, 0, 1], np.eye(1, 50))

    def errors(Model, n_visits, seed):
        X, y = at_visits(n_visits, seed)
        times = np.unique(y[:, 1]) if n_visits else [1, 2]
        survival = Model(random_state=seed).fit(X, y).predict_survival(new, times)
        return survival - np.exp(-np.outer(np.exp(new[:, 0]), times))

    def worst(*case):
        return np.abs(np.mean([errors(*case, s) for s in range(n_sets)], axis=0)).max()

    print_table(
        f"The worst bias of a survival, at x of -1, 0 and 1, over {n_sets} sets",
        ["visits", "exact", 10, 5, 2],
        [
            [Model.__name__, *(worst(Model, n) for n in (0, 10, 5, 2))]
            for Model in (VotingGibbsSurvival, AutoBayesSurvival, PanelSurvival)
        ],
    )


def formula():
    rows = []
    for name, (X, y) in load_sets(
        "wide", ["alon", "golub", "gravier", "singh"]
    ).items():
        voted, linear = np.zeros((2, len(y)))
        for train, test in five_folds(X, y):
            model = VotingGibbsClassifier(random_state=0).fit(X[train], y[train])
            voted[test] = model.decision_function(X[test])
            linear[test] = X[test] @ model.coef_[0] + model.intercept_
        losses = [log_loss(y, expit(logits)) for logits in (voted, linear)]
        rows.append([name, np.polyfit(linear, voted, 1)[0], *losses])
    print_table(
        "decision_function against the linear formula, on held-out rows",
        ["set", "slope", "log loss", "the formula's"],
        rows,
    )


def survey(n_sets=20):
    scalings = {
        "none": np.ones_like,
        "mean of 1": lambda w: w / w.mean(),
        "Kish": lambda w: w * w.sum() / (w @ w),
    }

    def selects(kind, scaled, seed):
        rng = np.random.default_rng(seed)
        X, y = rng.normal(size=(N_ROWS, N_GENES)), outcome(kind, np.zeros(N_ROWS), rng)
        model = MODELS[kind](random_state=seed, **ONE_CHAIN)
        model.fit(X, y, sample_weight=scaled(rng.lognormal(size=N_ROWS)))
        return model.get_support().any()

    def count(*case):
        return sum(selects(*case, seed) for seed in range(n_sets))

    print_table(
        f"Fits to noise that select a gene, of {n_sets}, by the weights' scaling",
        ["y", *scalings],
        [[kind, *(count(kind, f) for f in scalings.values())] for kind in MODELS],
    )


if __name__ == "__main__":
    every = forced, cost, tall, age, visits, curves, formula, survey
    parts = {part.__name__: part for part in every}
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        for name in sys.argv[1:] or parts:
            parts[name]()
