"""How often the 90% limits of a validation hold the figure of the whole population.

Name the parts to run: new_rows, cohorts, cross_validation, left_out_cohorts, speed.
With --each, every metric gets a line.
"""

import sys
import warnings
from functools import partial
from unittest import mock

import numpy as np
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.compose import make_column_transformer
from sklearn.linear_model import (
    LinearRegression,
    LogisticRegression,
    LogisticRegressionCV,
    RidgeCV,
)
from sklearn.pipeline import make_pipeline
from threadpoolctl import threadpool_limits

from sklearn_bayes_hd import AutoBayesClassifier, AutoBayesSurvival
from sklearn_bayes_hd._scoring import _limits
from sklearn_bayes_hd.metrics import performance_table
from sklearn_bayes_hd.validation import cross_evaluate, evaluate

from .common import print_table, timed
from .peers import TUNING

LEVEL = 0.9
OPTIONS = {"classes": {"thresholds": 0.4}, "numbers": {}, "times": {"times": 0.7}}
HEADER = ["least", "most", "least of differences", "most of differences"]


class Formula(BaseEstimator):
    """A model whose score is one column of X."""

    def __init__(self, column):
        self.column = column

    def fit(self, X=None, y=None):
        self.classes_ = np.array([False, True])
        return self

    def predict(self, X):
        return X[:, self.column]

    def predict_proba(self, X):
        return expit(np.outer(self.predict(X), [-1, 1]))

    def predict_survival(self, X, times):
        return np.exp(-np.outer(np.exp(self.predict(X)), times))


class ClassFormula(ClassifierMixin, Formula):
    pass


def outcomes(kind, risk, rng):
    if kind == "classes":
        return rng.logistic(risk) > 0
    if kind == "numbers":
        return rng.normal(risk)
    time, end = rng.exponential(np.exp(-risk)), rng.uniform(0, 4, len(risk))
    time[time > 3], end = (
        np.inf,
        np.where(rng.random(len(risk)) < 0.3, 3, end.clip(0, 3)),
    )
    return np.rec.fromarrays([time <= end, np.minimum(time, end)], names="event,time")


def cohort(kind, rng, n_patients, n_rows=1, signal=1.0, mean=0.0, shift=0.0, slope=1.0):
    """Return the scores of a model and of a weaker one, y, and the patients."""
    patients = np.arange(n_patients).repeat(n_rows)
    parts = signal * rng.normal(size=(2, n_patients)) * [[0.8], [0.6]]
    y = outcomes(kind, mean + shift + slope * parts.sum(axis=0), rng)
    parts = parts[:, patients] + 0.2 * rng.normal(size=(2, len(patients)))
    return mean + np.column_stack([parts.sum(axis=0), parts[0]]), y[patients], patients


def report_of(kind, X, y, **given):
    Model = ClassFormula if kind == "classes" else Formula
    given = OPTIONS[kind] | given | {"against": Model(1).fit(), "level": LEVEL}
    return evaluate(Model(0).fit(), X, y, **given)


def with_draws(n_draws):
    """Few draws make the limits noisier, but hardly change how often they cover."""
    return mock.patch.multiple(_limits, _LEAST_DRAWS=n_draws, _MOST_DRAWS=n_draws)


def population(kind, rng, n_patients=400_000, **design):
    with with_draws(1):
        return report_of(kind, *cohort(kind, rng, n_patients, **design)[:2]).table[
            "value"
        ]


def coverage(tables, truths):
    """Return the least and the greatest coverage, of metrics and of differences."""
    lower, upper = (np.array([t[key] for t in tables]) for key in ("lower", "upper"))
    is_known = ~np.isnan(lower + truths)
    shares = np.sum((lower <= truths) & (truths <= upper), 0) / is_known.sum(axis=0)
    if "--each" in sys.argv:
        print_table(
            "", ["metric", "coverage"], zip(tables[0]["metric"], shares, strict=True)
        )
    return [f(half) for half in np.split(shares, 2) for f in (np.min, np.max)]


@with_draws(300)
def new_rows(n_studies=400):
    designs = {
        "50 patients": (50, {}),
        "40 of 3 rows": (40, {"n_rows": 3}),
        "100, strong": (100, {"signal": 2.5}),
        "100, overconfident": (100, {"signal": 2, "slope": 0.3}),
    }
    rng, rows = np.random.default_rng(0), []
    for kind in OPTIONS:
        for name, (n_patients, design) in designs.items():
            truth, tables = population(kind, rng, **design | {"n_rows": 1}), []
            for _ in range(n_studies):
                X, y, groups = cohort(kind, rng, n_patients, **design)
                tables.append(
                    report_of(kind, X, y, groups=groups, random_state=rng).table
                )
            rows.append([f"{kind}, {name}", *coverage(tables, truth)])
    print_table("Coverage on new rows", ["", *HEADER], rows)


@with_draws(200)
def cohorts(n_studies=300):
    """Cohorts differ in their mean risk, and in how well the score works."""
    designs = {"4 of 100": [100] * 4, "8 of 30 to 240": range(30, 241, 30)}
    rng, rows = np.random.default_rng(0), []
    kinds_of_cohort = [
        {"shift": shift, "slope": slope}
        for shift, slope in rng.normal([0, 1], [0.4, 0.3], (100, 2))
    ]
    for kind in OPTIONS:
        truths = [population(kind, rng, 20_000, **each) for each in kinds_of_cohort]
        for name, sizes in designs.items():
            tables, names = [], np.repeat(range(len(sizes)), sizes)
            for _ in range(n_studies):
                parts = [
                    cohort(kind, rng, n, **rng.choice(kinds_of_cohort)) for n in sizes
                ]
                X, y, _ = map(np.concatenate, zip(*parts, strict=True))
                report = report_of(kind, X, y, cohorts=names, random_state=rng)
                tables.append(report.table)
            rows.append([f"{kind}, {name}", *coverage(tables, np.mean(truths, axis=0))])
    print_table("Coverage of the mean over cohorts", ["", *HEADER], rows)


def of_covariate(estimator):
    return make_pipeline(make_column_transformer(("passthrough", [0])), estimator)


TUNED = LogisticRegressionCV(Cs=np.logspace(-3, 1, 5), cv=3, l1_ratios=(0,), **TUNING)
OURS = {"members": ["ridge"], "always_include": [0]}
# The outcome, the estimator, its rival, and the number of studies
ESTIMATORS = {
    "Auto, classes": ("classes", AutoBayesClassifier(**OURS), "covariates", 19),
    "Auto, times": ("times", AutoBayesSurvival(**OURS), "covariates", 100),
    "tuned logistic": ("classes", TUNED, of_covariate(LogisticRegression()), 22),
    "tuned ridge": (
        "numbers",
        RidgeCV(np.logspace(-1, 4, 11)),
        of_covariate(LinearRegression()),
        100,
    ),
}
SIGNALS = {"noise": 0.0, "weak": 1.0, "strong": 2.0}


def study(kind, signal, seed, n_rows=5100):
    """Return a covariate and 60 genes, of which 15 share the signal, and y."""
    rng = np.random.default_rng(seed)
    X, effects = rng.normal(size=(n_rows, 61)), signal / 15**0.5 * (np.arange(60) < 15)
    if kind != "classes":
        return X, outcomes(kind, X @ np.append([0.7], effects / 1.5), rng)
    y = rng.random(n_rows) < 0.5
    return X + np.outer(y - 0.5, np.append([0.7], effects)), y


def of_the_whole_fit(name, signal, seed):
    """Return what the fit to a study's 100 rows scores on 5,000 new ones."""
    kind, estimator, against, _ = ESTIMATORS[name]
    X, y = study(kind, signal, seed)
    if against == "covariates":
        against = of_covariate(type(estimator)(always_include=[0], random_state=0))
        estimator = clone(estimator).set_params(random_state=0)
    model, rival = (clone(each).fit(X[:100], y[:100]) for each in (estimator, against))
    with with_draws(1):
        report = evaluate(model, X[100:], y[100:], against=rival, **OPTIONS[kind])
    return report.table["value"]


def cross_validated(name, signal, seed):
    kind, estimator, against, _ = ESTIMATORS[name]
    X, y = (each[:100] for each in study(kind, signal, seed))
    given = OPTIONS[kind] | {"against": against, "level": LEVEL, "random_state": seed}
    return cross_evaluate(estimator, X, y, **given), y


def claims_a_gain(table):
    """Tell for the AUC or its like, and for the loss, whether the limits claim one."""
    _, lower, upper = (np.split(table[k], 2)[1] for k in ("value", "lower", "upper"))
    is_loss = table["metric"][1] in ("log loss", "RMSE")
    return lower[0] > 0, upper[1] < 0 if is_loss else lower[3] > 0


@with_draws(400)
def cross_validation():
    rows = []
    for name, (kind, *_, n_studies) in ESTIMATORS.items():
        for label, signal in SIGNALS.items():
            tables, truths, widths = [], [], []
            for seed in range(n_studies):
                report, y = cross_validated(name, signal, seed)
                tables.append(report.table)
                truths.append(of_the_whole_fit(name, signal, seed))
                if kind == "classes":  # The first repeat, as if its rows were new
                    (risks,) = report.curves()["calibration"]["rows"]
                    plain = performance_table(y, risks, random_state=0)
                    both = report.table, plain
                    widths.append([t["upper"][0] - t["lower"][0] for t in both])
            ratio = np.divide(*np.mean(widths, axis=0)) if widths else ""
            gains = np.mean([claims_a_gain(table) for table in tables], axis=0)
            shares = coverage(tables, np.array(truths))
            rows.append([f"{name}, {label}", *shares, *gains, ratio])
    header = ["", *HEADER, "gain in ranking", "gain in loss", "width for the AUC"]
    print_table("Coverage by cross-validation", header, rows)


@with_draws(200)
def left_out_cohorts(n_studies=100, labels=("noise", "strong")):
    """The truth is the mean of what the fit to all cohorts scores in new ones."""
    rows = []
    for label in labels:
        rng, signal, tables, truths = np.random.default_rng(0), SIGNALS[label], [], []
        for _ in range(n_studies):
            names = np.append(np.arange(4).repeat(50), np.arange(4, 44).repeat(200))
            X = rng.normal(size=(len(names), 61))
            shift, slope = rng.normal([0, 1], [0.4, 0.3], (44, 2))[names].T
            risk = 0.7 * X[:, 0] + slope * signal / 1.5 * X[:, 1:16].sum(1) / 15**0.5
            y, fits = rng.normal(shift + risk), ESTIMATORS["tuned ridge"][1:3]
            given = {"against": fits[1], "cohorts": names[:200], "level": LEVEL}
            report = cross_evaluate(
                fits[0], X[:200], y[:200], **given, random_state=rng
            )
            model, rival = (clone(each).fit(X[:200], y[:200]) for each in fits)
            with with_draws(1):
                given = {"against": rival, "cohorts": names[200:]}
                values = evaluate(model, X[200:], y[200:], **given).by_cohort["value"]
            tables.append(report.table)
            truths.append(values.reshape(40, -1).mean(axis=0))
        rows.append([label, *coverage(tables, np.array(truths))])
    print_table("Coverage with four cohorts, each left out", ["", *HEADER], rows)


def speed():
    rng, rows = np.random.default_rng(0), []
    for kind in OPTIONS:
        studies = [cohort(kind, rng, n)[:2] for n in (1000, 50_000)]
        seconds = [timed(lambda s=s, k=kind: report_of(k, *s))[1] for s in studies]
        rows.append([f"evaluate, {kind}", *seconds])
        model = (ClassFormula if kind == "classes" else Formula)(0)
        run = partial(cross_evaluate, model, against=model, **OPTIONS[kind])
        seconds = [timed(partial(run, *each))[1] for each in studies]
        rows.append([f"cross_evaluate, {kind}", *seconds])
    studies = [cohort("classes", rng, n)[:2] for n in (1000, 50_000)]
    tables = [lambda X=X, y=y: performance_table(y, expit(X[:, 0])) for X, y in studies]
    rows.append(["performance_table", *(timed(table)[1] for table in tables)])
    print_table("CPU seconds", ["", "1,000 rows", "50,000 rows"], rows)


if __name__ == "__main__":
    warnings.simplefilter("ignore", UserWarning)
    parts = [new_rows, cohorts, cross_validation, left_out_cohorts, speed]
    with threadpool_limits(1):
        for part in [p for p in parts if p.__name__ in sys.argv] or parts:
            part()
