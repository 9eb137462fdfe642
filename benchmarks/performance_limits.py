"""How often `performance_table`'s 90% limits hold the figure of the whole population.

Name the parts to run: cohorts, cross_validation.
"""

import sys

import numpy as np
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import brier_score_loss, log_loss, roc_auc_score
from threadpoolctl import threadpool_limits

from sklearn_bayes_hd import AutoBayesClassifier
from sklearn_bayes_hd.metrics import performance_table

from .common import print_table

HEADER = ["AUC", "log loss", "Brier", "slope", "AUC diff.", "loss diff.", "AUC width"]
# Patients, rows of each, the spread and the mean of the true log odds, overconfidence.
COHORTS = {
    "200 patients": (200, 1, 1.5, 0, 1),
    "50 patients": (50, 1, 1.5, 0, 1),
    "100, overconfident": (100, 1, 1.5, 0, 2.5),
    "100, AUC 0.95": (100, 1, 4, 0, 1),
    "100, nearly noise": (100, 1, 0.3, 0, 1),
    "60 of 3 rows": (60, 3, 1.5, 0, 1),
    "25 of 4 rows": (25, 4, 1.5, 0, 1),
    "100, 10 cases": (100, 1, 1.5, -2.9, 1),
    "40, 4 cases": (40, 1, 1.5, -2.9, 1),
}


def cohort(rng, n_patients, n_rows, spread, mean, factor):
    """Return y, a model's and a weaker model's probabilities, and the patients."""
    patients = np.arange(n_patients).repeat(n_rows)
    parts = spread * rng.normal(size=(2, n_patients)) * [[0.8], [0.6]]
    y = rng.logistic(mean + parts.sum(axis=0)) > 0
    parts = parts[:, patients] + 0.2 * rng.normal(size=(2, len(patients)))
    proba = expit(mean + factor * parts.sum(axis=0)), expit(mean + parts[0])
    return y[patients], *proba, patients


def true_figures(y, proba, against):
    def figures(p):
        log_odds = np.log(p / (1 - p))[:, None]
        slope = LogisticRegression(C=np.inf).fit(log_odds, y).coef_.item()
        return [roc_auc_score(y, p), log_loss(y, p), brier_score_loss(y, p), slope]

    own = figures(proba)
    return np.append(own, np.subtract(own, figures(against))[:2])


def judged(table, truth):
    lower, upper = table["lower"][:6], table["upper"][:6]
    return [*((lower <= truth) & (truth <= upper)), upper[0] - lower[0]]


def cohorts(n_repeats=400):
    rng, rows = np.random.default_rng(0), []
    for name, (n_patients, *model) in COHORTS.items():
        truth, results = true_figures(*cohort(rng, 400_000, *model)[:3]), []
        while len(results) < n_repeats:
            y, proba, against, groups = cohort(rng, n_patients, *model)
            if y.any():
                given = {"against": against, "groups": groups, "random_state": rng}
                results.append(judged(performance_table(y, proba, **given), truth))
        rows.append([name, *np.mean(results, axis=0)])
    print_table("Coverage on a validation cohort", ["cohort", *HEADER], rows)


def cross_validation(n_repeats=100):
    """The truth is what the fit to all 100 rows gives on new ones."""
    rng, rows = np.random.default_rng(0), []
    for name, effect in {"noise": 0, "weak": 0.25, "strong": 0.5}.items():
        results = []
        for _ in range(n_repeats):
            y = np.arange(5100) % 2
            shifts = np.append([0.7], effect * (np.arange(200) < 20))
            X = rng.normal(np.outer(y, shifts))
            model, alone = (
                AutoBayesClassifier("fast", always_include=[0], random_state=rng)
                for _ in range(2)
            )
            proba = model.fit(X[:100], y[:100]).predict_proba(X[100:])[:, 1]
            against = alone.fit(X[:100, :1], y[:100]).predict_proba(X[100:, :1])[:, 1]
            given = {"against": model.covariate_cv_proba_, "random_state": rng}
            table = performance_table(y[:100], model.cv_proba_, **given)
            results.append(judged(table, true_figures(y[100:], proba, against)))
        rows.append([name, *np.mean(results, axis=0)])
    print_table("Coverage from cv_proba_", ["genes", *HEADER], rows)


if __name__ == "__main__":
    with threadpool_limits(1):
        for part in sys.argv[1:] or ["cohorts", "cross_validation"]:
            {"cohorts": cohorts, "cross_validation": cross_validation}[part]()
