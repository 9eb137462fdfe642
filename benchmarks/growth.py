"""How time and peak memory grow with the data, and whether large problems fit.

Usage: python -m benchmarks.growth [ESTIMATOR ...] [--only growth|large]

Each task, by default a fit and a prediction of 100 rows, has a process of its
own. Peak memory comes from `resource`, so this needs Linux or macOS.
"""

import argparse
import resource
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import NamedTuple

import joblib
import numpy as np
import pandas as pd
from scipy import sparse
from threadpoolctl import threadpool_limits

import sklearn_bayes_hd
from sklearn_bayes_hd import datasets
from sklearn_bayes_hd.validation import cross_evaluate

from .common import data_path, print_table, timed

# What ten times the data may cost.
MEMORY_GROWTH = 12
TIME_GROWTH = 15
OVER_BARE_PRODUCT = 1.2  # where X falls out of cache, relative to X.T @ v


def dense(n_samples, n_features, dtype=np.float64):
    """Normal features, of which five matter."""
    rng = np.random.default_rng(0)
    X = rng.standard_normal((n_samples, n_features), dtype)
    return X, 1.5 * X[:, :5].sum(axis=1) > rng.logistic(size=n_samples)


def times(n_samples, n_features):
    return datasets.make_sparse_survival(n_samples, n_features, random_state=0)


def words(n_samples, n_features, per_row):
    """Sparse indicators of words with Zipf's frequencies, of which twenty matter."""
    rng = np.random.default_rng(0)
    indices = np.empty((n_samples, per_row), dtype=np.int32)
    for row in indices:
        draws = (n_features ** rng.random(4 * per_row)).astype(int)
        row[:] = sorted(list(dict.fromkeys(draws.tolist()))[:per_row])
    indptr = per_row * np.arange(n_samples + 1, dtype=np.int32)
    X = sparse.csr_array(
        (np.ones(indices.size), indices.ravel(), indptr), (n_samples, n_features)
    )
    logits = X[:, per_row // 4 :][:, :20] @ np.tile([2.0, -2.0], 10)
    return X, logits > rng.logistic(size=n_samples)


def letters(n_samples, n_features):
    """Windows of English text, in 26 letters and the space."""
    return datasets.make_windows(_english()[: n_samples + n_features], n_features)


def vowels(n_samples, n_features):
    """Windows of English text, coded as vowel, consonant or space."""
    symbols = np.array(list(_english()[: n_samples + n_features]))
    codes = np.select([np.isin(symbols, list("aeiou")), symbols == " "], [0, 2], 1)
    return datasets.make_windows(codes, n_features)


def _english():
    return data_path("sequence", "time_machine.txt").read_text()


binary = partial(datasets.make_naive_bayes, random_state=0)
mixed = partial(datasets.make_mixture, random_state=0)
levels = partial(datasets.make_interactions, coef_prior="gaussian", random_state=0)


def causes(n_samples, n_features):
    X, y = times(n_samples, n_features)
    return X, np.column_stack([y["event"] * (1 + np.arange(len(y)) % 2), y["time"]])


def with_stage(n_samples, n_features):
    """A frame whose first column is text."""
    X, y = dense(n_samples, n_features)
    table = pd.DataFrame(X)
    table[0] = np.resize(["I", "II", "III", "IV"], n_samples)
    return table, y


def predict(model, X, y):
    model.fit(X, y).predict(X[:100])


def travel(model, X, y):
    model.fit(X, y, cohorts=np.arange(len(y)) % 4).for_new_cohort(X, y).predict(X[:100])


def incidence(model, X, y):
    model.fit(X, y).predict_incidence(X, np.median(y[:, 1]))


def validate(model, X, y):
    cross_evaluate(model, X, y, random_state=0)


class Case(NamedTuple):
    estimator: str
    data_name: str
    make_data: Callable
    shape: tuple[int, int]
    params: dict | None = None
    limit_mb: int | None = None  # None is twice the input plus 500 MB
    task: Callable = predict


VOTING = "VotingGibbsClassifier"
BINARY_NB = "BiasCorrectedNaiveBayes"
GAUSSIAN_NB = "BiasCorrectedGaussianNB"
MIXTURE = "BiasCorrectedMixture"
REGRESSOR = "VotingGibbsRegressor"
AUTO = "AutoBayesClassifier"
INTERACTIONS = "CompressedInteractionLogistic"


def sequence(order):
    return {"structure": "sequence", "order": order}


# Each of these runs at its shape, with ten times the rows, and with ten times the
# columns. An order is capped at the number of columns.
GROWTH = [
    Case(AUTO, "dense", dense, (100, 2_000)),
    Case(VOTING, "dense", dense, (100, 2_000)),
    Case(REGRESSOR, "dense", dense, (100, 2_000)),
    Case("PanelClassifier", "dense", dense, (100, 2_000)),
    Case("PanelRegressor", "dense", dense, (100, 2_000)),
    *(
        Case(f"{name}Survival", "times", times, (100, 2_000))
        for name in ("AutoBayes", "VotingGibbs", "Panel")
    ),
    Case(AUTO, "4 cohorts", dense, (100, 2_000), task=travel),
    Case(VOTING, "4 cohorts", dense, (100, 2_000), task=travel),
    Case(AUTO, "text", with_stage, (100, 2_000), {"always_include": [0]}),
    Case("CompetingRisks", "causes", causes, (100, 2_000), task=incidence),
    Case(GAUSSIAN_NB, "cross_evaluate", dense, (100, 2_000), task=validate),
    Case(BINARY_NB, "binary", binary, (500, 4_000)),
    Case(BINARY_NB, "dense", dense, (500, 4_000)),
    Case(GAUSSIAN_NB, "dense", dense, (500, 4_000)),
    Case(MIXTURE, "binary", mixed, (100, 2_000)),
    Case(INTERACTIONS, "vowels, all orders", vowels, (500, 10), sequence(100)),
    Case(INTERACTIONS, "levels, order 1", levels, (200, 20), {"order": 1}),
    Case(INTERACTIONS, "levels, order 2", levels, (200, 5)),
]
FAST = {"members": "fast"}
LARGE = [
    Case(
        AUTO, "float32", partial(dense, dtype=np.float32), (500, 200_000), FAST, 1_800
    ),
    Case(AUTO, "dense", dense, (100_000, 50), FAST, 1_080),
    Case(AUTO, "sparse", partial(words, per_row=100), (20_000, 100_000), FAST, 1_048),
    Case(VOTING, "dense", dense, (100_000, 50)),
    Case(MIXTURE, "binary", mixed, (10_000, 300)),
    Case(VOTING, "float32", partial(dense, dtype=np.float32), (500, 200_000)),
    Case(VOTING, "sparse", partial(words, per_row=100), (10_000, 1_000_000)),
    Case(BINARY_NB, "sparse", partial(words, per_row=5_000), (1_000, 1_000_000)),
    Case(GAUSSIAN_NB, "sparse", partial(words, per_row=5_000), (1_000, 1_000_000)),
    Case(INTERACTIONS, "vowels, order 20", vowels, (99_980, 20), sequence(20), 1_000),
    Case(INTERACTIONS, "letters, order 5", letters, (10_000, 5), sequence(5), 1_000),
]


class Cost(NamedTuple):
    seconds: float
    product_seconds: float  # of a bare X.T @ v; NaN if X is not numeric
    input_mb: float
    imports_mb: float
    peak_mb: float  # the whole process, with its imports and input
    chains: str  # their verdict and R-hat; empty if there are none

    @property
    def net_mb(self):
        return max(self.peak_mb - self.imports_mb, 1.0)


def peak_mb():
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6


def size_mb(X):
    arrays = (X.data, X.indices, X.indptr) if sparse.issparse(X) else (np.asarray(X),)
    return sum(array.nbytes for array in arrays) / 1e6


def save_data(case, path):
    joblib.dump(case.make_data(*case.shape), path)


def fit_saved_data(case, path):
    model = getattr(sklearn_bayes_hd, case.estimator)(**case.params or {})
    if "random_state" in model.get_params():
        model.set_params(random_state=0)
    imports_mb = peak_mb()
    X, y = joblib.load(path)

    run = partial(case.task, model, X, y)
    with threadpool_limits(1):
        _, seconds = timed(run)
        peak = peak_mb()
        if seconds < 2:
            seconds = min(seconds, timed(run, repeats=3)[1])
        product_seconds = np.nan
        if np.dtype(getattr(X, "dtype", object)).kind == "f":
            v = np.ones(len(y), X.dtype)
            _, product_seconds = timed(lambda: X.T @ v, repeats=5)
    chains = describe_chains(model)
    return Cost(seconds, product_seconds, size_mb(X), imports_mb, peak, chains)


def describe_chains(model):
    if not hasattr(model, "diagnostics_"):
        return ""
    chains = model.diagnostics_["chains"]
    state = "settled" if chains["settled"] else "warned"
    return f"{state}, R-hat {chains['r_hat']:.2f}"


def in_new_process(function, *arguments):
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def measure(case):
    """Make the data in one process and fit in another, so each has its own peak."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "data.joblib"
        in_new_process(save_data, case, path)
        return in_new_process(fit_saved_data, case, path)


def describe(case):
    return case.estimator, case.data_name, "{:,} x {:,}".format(*case.shape)


def verdict(is_within):
    return "within" if is_within else "above"


def growth_rows(case):
    n_samples, n_features = case.shape
    base = measure(case)
    yield *describe(case), base.seconds, round(base.net_mb), "", "", "", "", base.chains
    for shape in (10 * n_samples, n_features), (n_samples, 10 * n_features):
        larger = case._replace(shape=shape)
        cost = measure(larger)
        time, memory = cost.seconds / base.seconds, cost.net_mb / base.net_mb
        product = cost.product_seconds / base.product_seconds
        allowed = np.fmax(TIME_GROWTH, OVER_BARE_PRODUCT * product)
        yield (
            *describe(larger),
            cost.seconds,
            round(cost.net_mb),
            *(f"{ratio:.1f}" for ratio in (time, allowed, memory)),
            verdict(time <= allowed and memory <= MEMORY_GROWTH),
            cost.chains,
        )


def large_row(case):
    cost = measure(case)
    limit = case.limit_mb or 2 * cost.input_mb + 500
    sizes = map(round, (cost.input_mb, cost.peak_mb, limit))
    return (
        *describe(case),
        cost.seconds,
        *sizes,
        verdict(cost.peak_mb < limit),
        cost.chains,
    )


def main():
    names = list(dict.fromkeys(case.estimator for case in GROWTH))
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("estimators", nargs="*", help=f"any of {', '.join(names)}")
    parser.add_argument("--only", choices=["growth", "large"])
    arguments = parser.parse_args()
    chosen = set(arguments.estimators or names)
    if unknown := chosen.difference(names):
        parser.error(f"unknown estimators {sorted(unknown)}; choose from {names}")

    header = ["estimator", "data", "shape", "CPU s"]
    if arguments.only != "large":
        print_table(
            "Growth: MB above the imports, and ratios to the first shape "
            f"(memory may grow {MEMORY_GROWTH} times)",
            [*header, "MB", "time", "allowed", "memory", "limits", "chains"],
            [row for c in GROWTH if c.estimator in chosen for row in growth_rows(c)],
        )
    if arguments.only != "growth":
        print_table(
            "Large problems: peak memory of the whole process",
            [*header, "input MB", "peak MB", "limit MB", "limit", "chains"],
            [large_row(case) for case in LARGE if case.estimator in chosen],
        )


if __name__ == "__main__":
    main()
