"""`feature_contributions` beside permutation SHAP, and its time on wide data.

It needs the shap package.
"""

import numpy as np
import shap
from threadpoolctl import threadpool_limits

import sklearn_bayes_hd as package

from .common import print_table, timed

NAMES = [
    name for name in package.__all__ if name.startswith(("Auto", "Voting", "Panel"))
]


def fitted(name, n_features):
    """Fit 150 correlated rows, in which six features matter, and return 20 more."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(170, n_features)) + 0.6 * rng.normal(size=(170, 1))
    y = rng.logistic(X[:150, :6] @ [2, -2, 1, 1, -0.5, 0.5])
    if name.endswith("Classifier"):
        y = y > 1
    elif name.endswith("Survival"):
        y = np.column_stack([rng.random(150) < 0.7, np.exp(-y / 2)])
    return getattr(package, name)(random_state=0).fit(X[:150], y), X[:150], X[150:]


def correlation(name):
    model, X, rows = fitted(name, 20)
    score = getattr(model, "decision_function", model.predict)
    explainer = shap.PermutationExplainer(score, X[:100], seed=0)
    values = explainer(rows, max_evals=200, silent=True).values
    return np.corrcoef(values.ravel(), model.feature_contributions(rows).ravel())[0, 1]


def seconds(name):
    model, _, rows = fitted(name, 20_000)
    return timed(lambda: model.feature_contributions(rows[:1]))[1]


if __name__ == "__main__":
    with threadpool_limits(1):
        rows = [[name, correlation(name), seconds(name)] for name in NAMES]
    header = ["estimator", "correlation, 20 features", "CPU s, a row of 20,000"]
    print_table("Contributions", header, rows)
