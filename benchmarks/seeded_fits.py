"""Guard a refactoring: record seeded fits before it, and compare them after it.

Usage: python -m benchmarks.seeded_fits record|compare FILE [CASE ...]

Chains repeat only on one machine, which is why no test holds these numbers. The
comparison also loads the recorded fits, which must answer as they did.
"""

import argparse
import pickle
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from sklearn_bayes_hd import (
    AutoBayesClassifier,
    AutoBayesSurvival,
    BiasCorrectedGaussianNB,
    BiasCorrectedMixture,
    BiasCorrectedNaiveBayes,
    CompressedInteractionLogistic,
    PanelClassifier,
    PanelRegressor,
    PanelSurvival,
    VotingGibbsClassifier,
    VotingGibbsRegressor,
    VotingGibbsSurvival,
)
from tests.stored.answers import answers_of

from .common import data_path, load_sets, print_table, timed


def real(folder, name):
    return load_sets(folder, [name])[name]


def wide(name):
    return partial(real, "wide", name)


def with_gaps():
    X, y = real("wide", "alon")
    is_gap = np.random.default_rng(0).random(X.shape) < 0.03
    return pd.DataFrame(np.where(is_gap, np.nan, X)).add_prefix("gene"), y


def words():
    X, y = real("wide", "pcmac")
    return sparse.csr_array(X[::2]), y[::2]


def times():
    with np.load(data_path("survival", "mcl.npz")) as study:
        return study["X"], np.column_stack([study["event"], study["time"]])


def tall():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(10_000, 20))
    return X, X[:, :3].sum(axis=1) > rng.logistic(size=len(X))


def symbols():
    X, y = real("categorical", "splice")
    return X[::8, 24:32], y[::8]


votes, regression = partial(real, "categorical", "votes"), partial(real, "regression")
RARE = {"class_prior": [0.9, 0.1]}
FORCED = {"always_include": [3, 5]}
CASES = {
    "voting": (VotingGibbsClassifier(), wide("singh")),
    "voting-classes": (VotingGibbsClassifier(**FORCED), wide("khan")),
    "voting-sparse": (VotingGibbsClassifier(), words),
    "voting-gaps": (VotingGibbsClassifier(standardize=False, **RARE), with_gaps),
    "voting-tall": (VotingGibbsClassifier(25, voting="hard", coef_scale=1), tall),
    "regressor": (VotingGibbsRegressor(), partial(regression, "riboflavin")),
    "regressor-forced": (
        VotingGibbsRegressor(dense_scale=0, **FORCED),
        partial(regression, "wheat"),
    ),
    "regressor-sparse": (VotingGibbsRegressor(), words),
    "auto": (AutoBayesClassifier(), wide("singh")),
    "auto-classes": (AutoBayesClassifier(), wide("sorlie")),
    "auto-gaps": (AutoBayesClassifier(**RARE), with_gaps),
    "auto-sparse": (AutoBayesClassifier("fast"), words),
    "auto-tall": (AutoBayesClassifier("fast"), tall),
    "panel": (PanelClassifier(**FORCED, **RARE), with_gaps),
    "panel-auto": (PanelClassifier(AutoBayesClassifier("fast")), wide("khan")),
    "panel-sparse": (PanelClassifier(LogisticRegression()), words),
    "panel-pipeline": (
        PanelClassifier(make_pipeline(StandardScaler(), VotingGibbsClassifier(**RARE))),
        wide("alon"),
    ),
    "panel-numbers": (PanelRegressor(), partial(regression, "liver")),
    "voting-times": (VotingGibbsSurvival(), times),
    "auto-times": (AutoBayesSurvival(), times),
    "panel-times": (PanelSurvival(), times),
    "binary": (BiasCorrectedNaiveBayes(), wide("singh")),
    "binary-sparse": (BiasCorrectedNaiveBayes(), words),
    "gaussian": (BiasCorrectedGaussianNB(), wide("pbmc")),
    "gaussian-gaps": (BiasCorrectedGaussianNB(), with_gaps),
    "mixture": (BiasCorrectedMixture(), wide("alon")),
    "interactions": (CompressedInteractionLogistic(), votes),
    "sequence": (CompressedInteractionLogistic(8, structure="sequence"), symbols),
}


def fit(name):
    """Return the fit, some of its rows, and the least CPU seconds of three fits."""
    model, load = CASES[name]
    X, y = load()
    model = clone(model)
    if "random_state" in model.get_params():
        model.set_params(random_state=0)
    _, seconds = timed(partial(model.fit, X, y), repeats=3)
    return model, X[:40], seconds


def difference(answers, recorded):
    """Return the largest difference, as a share of each answer's largest value."""

    def of(name):
        new, old = (np.nan_to_num(1.0 * a[name]) for a in (answers, recorded))
        if new.shape != old.shape:
            return np.inf
        return np.abs(new - old).max(initial=0) / (np.abs(old).max(initial=0) or 1)

    return f"{max(map(of, recorded)):.0e}"


def record(path, names):
    records = {}
    for name in names:
        model, X, seconds = fit(name)
        records[name] = pickle.dumps(model), answers_of(model, X), seconds
    path.write_bytes(pickle.dumps(records))


def compare(path, names):
    records, rows = pickle.loads(path.read_bytes()), []
    for name in names:
        stored, recorded, earlier_seconds = records[name]
        model, X, seconds = fit(name)
        models = model, pickle.loads(stored)
        differences = [difference(answers_of(m, X), recorded) for m in models]
        rows.append([name, *differences, seconds, seconds / earlier_seconds])
    print_table(
        "Relative differences from the recorded answers",
        ["case", "fitted again", "loaded", "CPU s", "times the recorded"],
        rows,
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("action", choices=["record", "compare"])
    parser.add_argument("file", type=Path)
    parser.add_argument("cases", nargs="*", help=f"any of {', '.join(CASES)}")
    arguments = parser.parse_args()
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        action = record if arguments.action == "record" else compare
        action(arguments.file, arguments.cases or CASES)
