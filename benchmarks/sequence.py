"""The sequence model on English text: log loss, and effective samples per second.

Usage: python -m benchmarks.sequence [--only loss|mixing]
"""

import argparse
from collections import defaultdict
from functools import cache, partial

import numpy as np
from scipy.special import gammaln
from sklearn.metrics import log_loss
from threadpoolctl import threadpool_limits

from sklearn_bayes_hd import CompressedInteractionLogistic

from .common import print_table, timed
from .interaction_speed import ORDER, text_split

N_SYMBOLS = 3
SEEDS = range(3)


def context_tree_weighting(X, y, X_test):
    """Average over all pruned trees of contexts, with Jeffreys' prior at each leaf."""
    counts = defaultdict(lambda: np.zeros(N_SYMBOLS))
    for row, symbol in zip(X[:, ::-1].tolist(), y, strict=True):
        for depth in range(ORDER + 1):
            counts[tuple(row[:depth])][symbol] += 1

    @cache
    def log_evidence(context):
        """Return that of the context as a leaf, and over all trees below it."""
        if context not in counts:
            return 0.0, 0.0
        seen, prior = counts[context] + 0.5, N_SYMBOLS / 2
        leaf = np.sum(gammaln(seen) - gammaln(0.5)) + gammaln(prior)
        leaf -= gammaln(seen.sum())
        if len(context) == ORDER:
            return leaf, leaf
        split = sum(log_evidence((*context, s))[1] for s in range(N_SYMBOLS))
        return leaf, np.logaddexp(leaf, split) - np.log(2)

    def predict(row):
        proba = np.full(N_SYMBOLS, 1 / N_SYMBOLS)
        for depth in range(ORDER, -1, -1):
            if (context := tuple(row[:depth])) in counts:
                leaf, mixed = log_evidence(context)
                stop = 1 if depth == ORDER else np.exp(leaf - mixed) / 2
                seen = counts[context] + 0.5
                proba = stop * seen / seen.sum() + (1 - stop) * proba
        return proba

    return np.array([predict(row) for row in X_test[:, ::-1].tolist()])


def fit(X, y, **parameters):
    model = CompressedInteractionLogistic(ORDER, structure="sequence", **parameters)
    return timed(partial(model.fit, X, y))


def loss_rows(n_train):
    X, y, X_test, y_test = text_split(n_train)
    peer = log_loss(y_test, context_tree_weighting(X, y, X_test))
    for coef_prior in ("cauchy", "gaussian"):
        model, seconds = fit(X, y, coef_prior=coef_prior, random_state=0)
        loss = log_loss(y_test, model.predict_proba(X_test))
        error = model.diagnostics_["chains"]["errors"]["predictions"]
        sizes = n_train, model.n_patterns_, model.n_groups_
        yield coef_prior, *sizes, loss, peer, model.n_draws_, error, seconds


def mixing(compress, seed):
    """Return the CPU seconds, the worst log scale's ESS, and their ratio."""
    X, y, _, _ = text_split(1_000)
    model, seconds = fit(X, y, compress=compress, n_draws=500, random_state=seed)
    worst = min(model.diagnostics_[f"log_scale_{o + 1}"]["ess"] for o in range(ORDER))
    return seconds, worst, worst / seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--only", choices=["loss", "mixing"])
    only = parser.parse_args().only
    if only != "mixing":
        header = ["prior", "windows", "patterns", "groups", "log loss", "CTW's"]
        print_table(
            f"Order {ORDER}, beside context-tree weighting (CTW)",
            [*header, "draws", "error", "CPU s"],
            [row for n_train in (1_000, 10_000) for row in loss_rows(n_train)],
        )
    if only != "loss":
        merged, plain = (
            np.mean([mixing(compress, seed) for seed in SEEDS], axis=0)
            for compress in (True, False)
        )
        print_table(
            f"The worst log scale from 1,000 windows: means of {len(SEEDS)} seeds",
            ["", "CPU s", "ESS", "ESS per CPU s"],
            [
                ["compressed", *merged],
                ["uncompressed", *plain],
                ["ratio", *merged / plain],
            ],
        )


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
