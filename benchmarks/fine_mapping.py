"""Credible sets on real genotypes with simulated two-class traits, beside susieR's."""

from typing import NamedTuple

import numpy as np
from sklearn.base import clone
from threadpoolctl import threadpool_limits

from sklearn_bayes_hd import VotingGibbsClassifier

from .common import data_path, print_table, timed
from .r_peers import has_r, susie_fine_mapping

HEADER = ["method", "sets", "coverage", "power", "mean size", "Brier", "CPU s a trait"]
N_TWO_CLASS_TRAITS = 60


class Mapped(NamedTuple):
    """What a method found for one trait."""

    inclusion_probabilities: np.ndarray
    credible_sets: list[np.ndarray]
    seconds: float


def load_genotypes():
    """Return the genotypes, a row for each trait, and a mask of its causal markers."""
    with np.load(data_path("genotypes", "n3.npz")) as arrays:
        return arrays["X"], arrays["Y"], arrays["coef"] != 0


def fine_map(estimator, X, y):
    """Fit a Voting Gibbs estimator to one trait, and find its 95% sets."""

    def run():
        fit = clone(estimator).fit(X, y)
        sets = [found["features"] for found in fit.credible_sets(X)]
        return fit.inclusion_probabilities_, sets

    found, seconds = timed(run)
    return Mapped(*found, seconds)


def score(results, is_causal):
    """Return a row under HEADER, less the method, for one result a trait."""
    hits, sizes, n_found, brier = [], [], 0, []
    for result, truth in zip(results, is_causal, strict=True):
        sets = result.credible_sets
        hits += [truth[members].any() for members in sets]
        sizes += map(len, sets)
        n_found += sum(truth[j] for j in set().union(*sets))
        brier.append(np.sum((result.inclusion_probabilities - truth) ** 2))
    power = n_found / is_causal.sum()
    seconds = np.mean([result.seconds for result in results])
    return [len(hits), np.mean(hits), power, np.mean(sizes), np.mean(brier), seconds]


def compare(title, estimators, X, traits, is_causal):
    """Print the scores of the named estimators, and susieR's if R is found."""
    results = {
        name: [fine_map(estimator, X, y) for y in traits]
        for name, estimator in estimators.items()
    }
    if has_r():
        results["susieR"] = susie_fine_mapping(X, traits)
    rows = [[name, *score(found, is_causal)] for name, found in results.items()]
    print_table(title, HEADER, rows)


def main():
    X, traits, is_causal = load_genotypes()
    compare(
        "95% credible sets of the two-class traits",
        {"Voting Gibbs": VotingGibbsClassifier(random_state=0)},
        X,
        traits[:N_TWO_CLASS_TRAITS] > 0,
        is_causal[:N_TWO_CLASS_TRAITS],
    )


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
