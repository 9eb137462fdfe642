"""Small studies of each outcome, and quick models of them."""

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression, Ridge

from sklearn_bayes_hd import AutoBayesSurvival, CompetingRisks


def study(kind, n_rows=90, seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(n_rows, 4)), columns=["age", *"abc"])
    risk = (X["age"] / 2 + X["a"]).to_numpy()
    if kind == "classes":
        return X, np.where(rng.logistic(risk) > 0, "ill", "healthy")
    if kind == "numbers":
        return X, rng.normal(risk)
    ends = rng.exponential([3 + 0 * risk, np.exp(-risk), np.exp(1 + X["b"])])
    ends = ends[: 2 + (kind == "causes")]
    return X, np.column_stack([ends.argmin(axis=0), ends.min(axis=0).round(1) + 0.1])


def model_of(kind):
    survival = AutoBayesSurvival(
        ["ridge"], always_include=["age"], cv=2, random_state=0
    )
    return {
        "classes": LogisticRegression(),
        "numbers": Ridge(),
        "times": survival,
        "causes": CompetingRisks(survival),
    }[kind]


OPTIONS = {
    "classes": {"thresholds": [0.3]},
    "numbers": {},
    "times": {"times": [1]},
    "causes": {"times": [1], "pos_label": 1},
}


def values_of(report, key="value"):
    return dict(zip(report.table["metric"], report.table[key], strict=True))
