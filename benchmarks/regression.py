"""The regressor's predictions beside glmnet's, and its credible sets beside susieR's.

Name the parts to run: predictions, outlier, fine_mapping, lengths, size, very_wide.
The default is all.
"""

import sys
import tracemalloc
import warnings
from functools import partial

import numpy as np
from sklearn.base import clone
from sklearn.model_selection import KFold
from threadpoolctl import threadpool_limits

from sklearn_bayes_hd import VotingGibbsClassifier, VotingGibbsRegressor
from sklearn_bayes_hd.datasets import make_sparse_regression

from .common import load_sets, print_table, timed
from .fine_mapping import compare, load_genotypes
from .r_peers import glmnet_regressor, has_r

N_HELD_OUT = 12
DEFAULT = VotingGibbsRegressor(random_state=0)
MODELS = {"dense_scale=0": clone(DEFAULT).set_params(dense_scale=0), "default": DEFAULT}


def cross_validate(X, y):
    """Return the relative error, coverage and seconds, then glmnet's two figures."""
    folds = list(KFold(5, shuffle=True, random_state=0).split(X))
    observed = np.concatenate([y[test] for _, test in folds])

    def run():
        fits = [
            (clone(DEFAULT).fit(X[train], y[train]), X[test]) for train, test in folds
        ]
        return fits, [fit.predict(rows) for fit, rows in fits]

    def error(predictions):
        return float(np.mean((np.concatenate(predictions) - observed) ** 2) / y.var())

    (fits, predictions), seconds = timed(run)
    lower, upper = np.vstack([fit.predict_interval(rows) for fit, rows in fits]).T
    scores = [error(predictions), np.mean((lower < observed) & (observed < upper))]
    if not has_r():
        return [*scores, seconds, np.nan, np.nan]
    predictions, peer_seconds = glmnet_regressor(X, y, folds, alpha=0.05)
    return [*scores, seconds, error(predictions), peer_seconds]


def predictions():
    rows = {
        name: cross_validate(*data) for name, data in load_sets("regression").items()
    }
    rows["mean"] = np.mean(list(rows.values()), axis=0)
    print_table(
        "Five-fold squared error over the variance of y; glmnet at alpha 0.05",
        ["set", "error", "90% coverage", "CPU s", "glmnet error", "glmnet CPU s"],
        [[name, *row] for name, row in rows.items()],
    )


def outlier():
    rows = []
    for name, (X, y) in load_sets("regression").items():
        errors = np.empty(len(y))
        for train, test in KFold(5, shuffle=True, random_state=0).split(X):
            is_raised = np.arange(len(train)) == len(train) // 2
            with warnings.catch_warnings(action="ignore"):
                fit = clone(DEFAULT).fit(X[train], y[train] + 10 * y.std() * is_raised)
            errors[test] = fit.predict(X[test]) - y[test]
        rows.append([name, np.mean(errors**2) / y.var()])
    title = "With one training outcome raised by 10 standard deviations"
    print_table(title, ["set", "error"], rows)


def fine_mapping():
    compare("95% credible sets of the continuous traits", MODELS, *load_genotypes())


def very_wide():
    rng, rows = np.random.default_rng(0), []
    X = rng.standard_normal((200, 450_000), dtype=np.float32)
    for name, coef in {
        "clear": [1, 1, 1],
        "doubtful": [1, 0.7, 0.55, 0.45, 0.4],
    }.items():
        y = rng.normal(X[:, : len(coef)] @ coef)
        own = timed(partial(clone(DEFAULT).fit, X, y))[1]
        peer = timed(partial(VotingGibbsClassifier(random_state=0).fit, X, y > 0))[1]
        rows.append([name, own, peer, own / peer])
    header = ["effects", "regressor", "classifier", "ratio"]
    print_table("CPU seconds for 200 x 450,000", header, rows)


def against_reference(model, X, y, reference):
    """Return the draws, whether the fit settled, and its true and its stated errors."""
    fit = model.fit(X[N_HELD_OUT:], y[N_HELD_OUT:])
    means, spreads = reference.predict(X[:N_HELD_OUT], return_std=True)
    errors = fit.inclusion_probabilities_ - reference.inclusion_probabilities_
    leading = np.argsort(reference.inclusion_probabilities_)[-10:]
    squares = [
        np.mean(((fit.predict(X[:N_HELD_OUT]) - means) / spreads) ** 2),
        np.mean(errors[leading] ** 2),
        np.mean(fit.inclusion_errors_[leading] ** 2),
    ]
    return [fit.n_draws_, fit.diagnostics_["chains"]["settled"], *squares]


def lengths():
    sets = load_sets("regression", ["cookie", "liver", "riboflavin"])
    problems = [(DEFAULT, X, y) for X, y in sets.values()]
    X, traits, _ = load_genotypes()
    problems += [(MODELS["dense_scale=0"], X, y) for y in traits[3:12:4]]
    runs = {"auto": [], 16: []}
    for model, X, y in problems:
        reference = clone(model).set_params(n_warmup=500, n_draws=6000)
        reference.fit(X[N_HELD_OUT:], y[N_HELD_OUT:])
        for n_draws, results in runs.items():
            for seed in range(1, 5):
                run = clone(model).set_params(n_draws=n_draws, random_state=seed)
                with warnings.catch_warnings(action="ignore"):
                    results.append(against_reference(run, X, y, reference))
    rows = []
    for n_draws, results in runs.items():
        for verdict, is_settled in [("settled", True), ("unsettled", False)]:
            if alike := [result for result in results if result[1] == is_settled]:
                draws, _, *squares = np.mean(alike, axis=0)
                rows.append(
                    [n_draws, verdict, len(alike), round(draws), *np.sqrt(squares)]
                )
    print_table(
        "Root mean square errors, against chains of 6,000 draws",
        ["n_draws", "verdict", "fits", "draws", "predictions", "inclusion", "stated"],
        rows,
    )


def size():
    X, y, truth = make_sparse_regression(
        2000,
        10_000,
        n_informative=10,
        sparse_share=0.3,
        dense_share=0.2,
        correlation=0.97,
        genotypes=True,
        return_params=True,
        random_state=0,
    )
    X, rows = X.astype(np.int8), []
    for name, model in MODELS.items():
        tracemalloc.start()
        fit, seconds = timed(lambda model=model: clone(model).fit(X, y))
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        in_sets = [j for found in fit.credible_sets(X) for j in found["features"]]
        n_found = np.isin(truth.support, in_sets).sum()
        rows.append([name, fit.n_draws_, n_found, seconds, round(peak / 1e6)])
    print_table(
        f"2,000 x 10,000 genotypes in {X.nbytes / 1e6:.0f} MB, with ten causes",
        ["model", "draws", "causes in a set", "CPU s", "peak MB"],
        rows,
    )


if __name__ == "__main__":
    every = predictions, outlier, fine_mapping, lengths, size, very_wide
    parts = {part.__name__: part for part in every}
    with threadpool_limits(1):
        for name in sys.argv[1:] or parts:
            parts[name]()
