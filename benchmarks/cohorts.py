"""Training on several hospitals, and predicting in the next.

Usage: python -m benchmarks.cohorts [PART ...], of classes, finders, peer, times,
arbitrary, few_rows, hospitals, strata and speed. peer and strata need R.
"""

import sys
import warnings
from functools import partial

import numpy as np
from sklearn.base import clone
from sklearn.metrics import log_loss
from sklearn.model_selection import LeaveOneGroupOut, train_test_split
from sklearn.preprocessing import scale
from threadpoolctl import threadpool_limits

from sklearn_bayes_hd import (
    AutoBayesClassifier,
    AutoBayesSurvival,
    PanelClassifier,
    VotingGibbsClassifier,
    VotingGibbsRegressor,
    VotingGibbsSurvival,
)
from sklearn_bayes_hd.metrics import brier_skill_scorer

from .common import data_path, five_folds, load_sets, print_table, timed
from .r_peers import coxph, glmnet_classifier

AUTO = AutoBayesClassifier(random_state=0)
LARGER_SETS = ["singh", "gravier", "arcene", "cirrhosis", "pcmac"]
FINDERS = VotingGibbsClassifier, VotingGibbsRegressor, VotingGibbsSurvival
COLLECTIONS = [
    "cohorts/crohn4",
    "cohorts/glioma6",
    "cohorts/icb_response7",
    "studies/prostate",
]


def load(name):
    with np.load(data_path(f"{name}.npz")) as study:
        y = study["y"] if "y" in study else np.c_[study["event"], study["time"]]
        X, cohorts = study["X"], study.get("cohort", study.get("groups"))
    return X, y, cohorts, list(LeaveOneGroupOut().split(X, y, cohorts))


def shares_of(y):
    return np.bincount(y) / len(y)


def loss(model, X, y):
    return log_loss(y, model.predict_proba(X), labels=model.classes_)


def print_by_collection(title, header, figures_of):
    """`figures_of` gives a row for each cohort of a collection."""
    means = [np.mean(figures_of(*load(name)), axis=0) for name in COLLECTIONS]
    names = [*(name.split("/")[1] for name in COLLECTIONS), "mean"]
    rows = zip(names, [*means, np.mean(means, axis=0)], strict=True)
    print_table(
        f"{title}, each cohort left out", ["", *header], [[n, *r] for n, r in rows]
    )


def classes():
    def of_cohort(X, y, cohorts, train, test):
        plain = clone(AUTO).fit(X[train], y[train])
        model = clone(AUTO).fit(X[train], y[train], cohorts=cohorts[train])
        X, shares, guess = X[test], shares_of(y[test]), shares_of(y[train])
        rng = np.random.default_rng(0)
        known = [model.for_new_cohort(X, class_prior=shares)] + [
            model.for_new_cohort(rng.permutation(X)[:n_rows], class_prior=shares)
            for n_rows in (5, 10, 30)
        ]
        losses = [loss(each, X, y[test]) for each in (plain, model, *known)]
        return [log_loss(y[test], [guess] * len(test)), *losses]

    print_by_collection(
        "Log loss of AutoBayes",
        ["frequencies", "no cohorts", "unknown", "new", "5 rows", "10", "30"],
        lambda *study: [of_cohort(*study[:3], *split) for split in study[3]],
    )


def finders():
    def of_cohort(X, y, cohorts, train, test):
        panels = [
            PanelClassifier(random_state=0).fit(X[train], y[train], cohorts=given)
            for given in (None, cohorts[train])
        ]
        return [
            loss(m, X[test], y[test]) for m in [p.estimator_ for p in panels] + panels
        ]

    print_by_collection(
        "Log loss",
        ["Voting Gibbs", "with cohorts", "panel", "with cohorts"],
        lambda *study: [of_cohort(*study[:3], *split) for split in study[3]],
    )


def peer():
    def figures(X, y, cohorts, splits):
        scaled = X.astype(float)
        for _, own in splits:
            scaled[own] = scale(scaled[own])
        fits = [glmnet_classifier(Z, y, splits, alpha=0.05)[0] for Z in (X, scaled)]
        return [
            [log_loss(y[s[1]], p) for p in both]
            for s, *both in zip(splits, *fits, strict=True)
        ]

    print_by_collection("Log loss of glmnet", ["as it is", "standardized"], figures)


def times():
    X, y, cohorts, splits = load("cohorts/icb_survival8")
    figures = []
    for train, test in splits:
        plain = AutoBayesSurvival(random_state=0).fit(X[train], y[train])
        model = clone(plain).fit(X[train], y[train], cohorts=cohorts[train])
        halves = test[::2], test[1::2]
        known = [
            brier_skill_scorer(model.for_new_cohort(X[seen], y[seen]), X[new], y[new])
            for seen, new in (halves, halves[::-1])
        ]
        skills = [
            np.mean([brier_skill_scorer(m, X[h], y[h]) for h in halves])
            for m in (plain, model)
        ]
        figures.append(
            [
                *skills,
                np.mean(known),
                *(m.score(X[test], y[test]) for m in (plain, model)),
            ]
        )
    print_table(
        "icb_survival8: Brier skill on each half of a cohort, and concordance",
        [
            "",
            "no cohorts",
            "unknown",
            "given the other half",
            "C: no cohorts",
            "unknown",
        ],
        [["mean", *np.mean(figures, axis=0)]],
    )


def arbitrary():
    rows, model = [], clone(AUTO).set_params(members="fast")
    for name, (X, y) in load_sets("wide").items():
        labels, proba = (
            np.random.default_rng(0).permutation(len(y)) % 4,
            np.zeros((2, len(y), len(set(y)))),
        )
        for train, test in five_folds(X, y):
            for table, given in zip(proba, (None, labels[train]), strict=True):
                table[test] = model.fit(
                    X[train], y[train], cohorts=given
                ).predict_proba(X[test])
        rows.append([name, *(log_loss(y, table) for table in proba)])
    rows.append(["mean", *np.mean([row[1:] for row in rows], axis=0)])
    print_table(
        'Log loss of "fast", with four arbitrary labels',
        ["", "no cohorts", "cohorts"],
        rows,
    )


def few_rows(n_repeats=10):
    """A cohort with 10% cases and no batch effect, of which some rows are seen."""
    rows, prior = [], [0.9, 0.1]
    for name, (X, y) in load_sets("wide", LARGER_SETS).items():
        y = np.unique(y, return_inverse=True)[1]
        X, X_new, y, y_new = train_test_split(
            X, y, test_size=0.5, stratify=y, random_state=0
        )
        model = clone(AUTO).set_params(class_prior=prior).fit(X, y)
        rows.append([name, *losses_after_few_rows(model, X_new, y_new, n_repeats)])
    rows.append(["mean", *np.mean([row[1:] for row in rows], axis=0)])
    print_table(
        "Log loss at 10% cases", ["", "class_prior", "5 rows", "10", "30", "100"], rows
    )


def losses_after_few_rows(model, X, y, n_repeats):
    rng, prior = np.random.default_rng(0), model.class_prior

    def weighted_loss(model):
        weights = (prior / np.bincount(y))[y]
        return log_loss(y, model.predict_proba(X), sample_weight=weights)

    def adapted(n_rows):
        counts = rng.multinomial(min(n_rows, np.sum(y == 0)), prior)
        seen = [rng.permutation(X[y == k])[:count] for k, count in enumerate(counts)]
        return model.for_new_cohort(np.vstack(seen), class_prior=prior)

    sizes = 5, 10, 30, 100
    losses = [[weighted_loss(adapted(n)) for _ in range(n_repeats)] for n in sizes]
    return weighted_loss(model), *np.mean(losses, axis=1)


def outcome_for(Model, scores, rng):
    if Model in (VotingGibbsSurvival, AutoBayesSurvival):
        time, end = (
            rng.exponential(np.exp(-scores / 1.6)),
            rng.exponential(3, len(scores)),
        )
        return np.c_[time < end, np.minimum(time, end)]
    return (
        rng.normal(scores, 2)
        if Model is VotingGibbsRegressor
        else rng.logistic(scores) > 0
    )


def hospitals(n_studies=12):
    """Thirty hospitals of ten patients, and six of 300 genes that matter."""
    rows, cohorts = [], np.arange(300) // 10
    for Model in FINDERS:
        for difference in (0, 1):
            counts = np.zeros((2, 4), dtype=int)
            for seed in range(n_studies):
                rng = np.random.default_rng(seed)
                X, levels = (
                    rng.normal(size=(300, 300)),
                    difference * rng.normal(size=30),
                )
                y = outcome_for(
                    Model, 0.65 * X[:, :6].sum(axis=1) + levels[cohorts], rng
                )
                shifts = rng.normal(size=(30, 300)) * np.where(
                    np.arange(300) < 6, 0.3, 1
                )
                X += difference * shifts[cohorts]
                for own, given in zip(counts, (None, cohorts), strict=True):
                    model = Model(n_chains=2, random_state=seed).fit(
                        X, y, cohorts=given
                    )
                    found, sets = model.get_support(), model.credible_sets(X)
                    n_right = sum(s["features"].min() < 6 for s in sets)
                    own += [found[:6].sum(), found[6:].sum(), n_right, len(sets)]
            rows.append(
                [
                    f"{Model.__name__}, {'unlike' if difference else 'alike'}",
                    *counts.ravel(),
                ]
            )
    header = ["found", "false", "right sets", "sets"]
    print_table(
        f"Of {6 * n_studies} genes: ignoring the hospitals, and with them",
        ["", *2 * header],
        rows,
    )


def strata():
    rng = np.random.default_rng(0)
    cohorts = np.arange(3000) % 4
    X = rng.normal(cohorts[:, None] / 2, size=(3000, 3))
    time = rng.exponential(np.exp(X @ [-0.7, 0.4, 0] + cohorts)) ** (0.5 + cohorts / 2)
    y = np.rec.fromarrays([time < 5, time.clip(max=5)], names="event,time")
    model = VotingGibbsSurvival(always_include=[0, 1, 2], random_state=0)
    ours = np.c_[model.fit(X, y, cohorts=cohorts).coef_, model.coef_interval()]
    rows = [[f"x{j}", *row] for j, row in enumerate(np.c_[ours, coxph(X, y, cohorts)])]
    print_table(
        "Ours, and coxph with strata", ["", *2 * ["effect", "lower", "upper"]], rows
    )


def speed():
    rows, rng = [], np.random.default_rng(0)
    X = rng.normal(size=(500, 3000))
    for Model in (AutoBayesClassifier, AutoBayesSurvival, *FINDERS, PanelClassifier):
        y = outcome_for(Model, X[:, :4].sum(axis=1), rng)
        fit = partial(Model(random_state=0).fit, y=y)
        plain, ratios = timed(partial(fit, X))[1], []
        for n_cohorts in (3, 100):
            cohorts = np.arange(500) % n_cohorts
            shifted = X + rng.normal(size=(n_cohorts, 3000))[cohorts]
            ratios.append(timed(partial(fit, shifted, cohorts=cohorts))[1] / plain)
        rows.append([Model.__name__, plain, *ratios])
    print_table(
        "CPU s at 500 x 3,000, and ratios to it", ["", "no cohorts", "3", "100"], rows
    )


if __name__ == "__main__":
    every = classes, finders, peer, times, arbitrary, few_rows, hospitals, strata, speed
    parts = {part.__name__: part for part in every}
    if set(sys.argv[1:]) - set(parts):
        sys.exit(__doc__)
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        for name in sys.argv[1:] or parts:
            parts[name]()
