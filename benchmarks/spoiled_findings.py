"""Credible sets on real genotypes, spoiled as real studies are, beside susieR's.

susieR gets what a geneticist would give it: means in the gaps, one row a person, and
the covariates regressed out of X and y.
"""

import argparse
import warnings
from dataclasses import dataclass, replace

import numpy as np
from threadpoolctl import threadpool_limits

from sklearn_bayes_hd import VotingGibbsClassifier, VotingGibbsRegressor

from .common import data_path, print_table, timed
from .fine_mapping import Mapped, score
from .r_peers import has_r, susie_fine_mapping

N_COVARIATES, N_COMPONENTS, N_LCT_TRAITS = 40, 10, 32
MODELS = {
    "sparse": VotingGibbsRegressor(dense_scale=0, random_state=0),
    "default": VotingGibbsRegressor(random_state=0),
    "classifier": VotingGibbsClassifier(random_state=0),
}


@dataclass
class Study:
    """A trait is a row of `signal` plus one of `noise`, which has a variance of 1."""

    X: np.ndarray
    covariates: np.ndarray
    signal: np.ndarray
    noise: np.ndarray
    is_causal: np.ndarray
    person: np.ndarray
    announces_people: bool = True


def standardized(X):
    return (X - X.mean(axis=0)) / X.std(axis=0)


def n3(rng):
    with np.load(data_path("genotypes", "n3.npz")) as arrays:
        X, traits, coef = arrays["X"], arrays["Y"], arrays["coef"]
    signal = coef @ standardized(X).T
    spread = (traits - signal).std(axis=1, keepdims=True)
    parts = signal / spread, (traits - signal) / spread
    return Study(X.astype(float), X[:, :0], *parts, coef != 0, np.arange(len(X)))


def lct(rng):
    """Ancestry is forced. It explains 15% of a trait, and the causes 15% beyond it."""
    with np.load(data_path("genotypes", "lct.npz")) as arrays:
        X = arrays["X"].astype(float)
    Z = standardized(X)
    components = standardized(
        np.linalg.svd(Z, full_matrices=False)[0][:, :N_COMPONENTS]
    )
    coef = np.zeros((N_LCT_TRAITS, X.shape[1]))
    for row, size in zip(coef, np.resize([1, 2, 3, 5], N_LCT_TRAITS), strict=True):
        row[rng.choice(len(row), size, replace=False)] = rng.normal(size=size)
    ancestry = components @ rng.normal(size=(N_COMPONENTS, N_LCT_TRAITS))
    genetic = Z @ coef.T
    beyond = genetic - components @ (components.T @ genetic) / len(X)
    signal = (genetic / beyond.std(axis=0) + standardized(ancestry)).T * (
        0.15 / 0.7
    ) ** 0.5
    noise = rng.normal(size=signal.shape)
    return Study(X, components, signal, noise, coef != 0, np.arange(len(X)))


def covariates(study, rng):
    """Forty in all. Two have an effect, and the others that are added have none."""
    more = rng.normal(size=(len(study.X), N_COVARIATES - study.covariates.shape[1]))
    signal = study.signal + more[:, :2] @ [1.0, 0.3]
    return replace(study, covariates=np.hstack([study.covariates, more]), signal=signal)


def heavy_tails(study, rng):
    return replace(study, noise=rng.standard_t(3, study.noise.shape) / 3**0.5)


def skew(study, rng):
    return replace(study, noise=standardized(rng.lognormal(size=study.noise.T.shape)).T)


def wild_outcomes(study, rng):
    """One outcome in fifty is off by 5 to 30 standard deviations."""
    shape = study.noise.shape
    errors = rng.uniform(5, 30, shape) * rng.choice(
        [-1, 0, 1], shape, p=[0.01, 0.98, 0.01]
    )
    return replace(study, noise=study.noise + errors)


def gaps(study, rng):
    return replace(study, X=np.where(rng.random(study.X.shape) < 0.05, np.nan, study.X))


def copies(study, rng):
    """A tenth of the markers are typed five more times, with one error in a hundred."""
    again = study.X[:, np.repeat(np.arange(0, study.X.shape[1], 10), 5)]
    again = np.where(rng.random(again.shape) < 0.01, rng.permuted(again, axis=0), again)
    return with_markers(study, again, np.zeros((len(study.signal), again.shape[1])))


def rare_variants(study, rng):
    """300 with 2 to 12 carriers. In every other trait one is a strong cause."""
    counts, n_traits = rng.integers(2, 13, 300), len(study.signal)
    rare = rng.permuted(np.arange(len(study.X))[:, None] < counts, axis=0)
    coef = np.zeros((n_traits, len(counts)))
    coef[np.arange(0, n_traits, 2), rng.choice(len(counts), -(-n_traits // 2))] = 4
    return with_markers(study, rare, coef)


def with_markers(study, markers, coef):
    return replace(
        study,
        X=np.hstack([study.X, markers]),
        signal=study.signal + coef @ markers.T,
        is_causal=np.hstack([study.is_causal, coef != 0]),
    )


def visits(study, rng):
    """People come one to three times, and keep half the variance of their noise."""
    person = np.repeat(study.person, rng.integers(1, 4, len(study.person)))
    noise = study.noise[:, person] + rng.normal(size=(len(study.noise), len(person)))
    parts = study.X[person], study.covariates[person], study.signal[:, person]
    return Study(*parts, noise / 2**0.5, study.is_causal, person)


def unannounced(study, rng):
    return replace(visits(study, rng), announces_people=False)


SPOILERS = {
    "clean": [],
    "covariates": [covariates],
    "t(3)": [heavy_tails],
    "gaps": [gaps],
    "all-three": [covariates, heavy_tails, gaps],
    "wild": [wild_outcomes],
    "copies": [copies],
    "rare": [rare_variants],
    "rare-skewed": [rare_variants, skew],
    "visits": [visits],
    "unannounced": [unannounced],
    "everything": [
        covariates,
        heavy_tails,
        rare_variants,
        copies,
        gaps,
        visits,
        wild_outcomes,
    ],
}


def fine_map(model, study, y):
    """Return what one fit found, and whether it warned."""
    n_markers = study.X.shape[1]
    X = np.hstack([study.X, study.covariates])
    is_grouped = study.announces_people and study.person[-1] < len(X) - 1
    model.set_params(always_include=list(range(n_markers, X.shape[1])))

    def run():
        model.fit(X, y, groups=study.person if is_grouped else None)
        sets = [found["features"] for found in model.credible_sets(X)]
        return model.inclusion_probabilities_[:n_markers], sets

    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        found, seconds = timed(run)
    return Mapped(*found, seconds), bool(caught)


def susie(study, traits):
    X = np.where(np.isnan(study.X), np.nanmean(study.X, axis=0), study.X)
    known = np.column_stack([np.ones(len(X)), study.covariates])
    parts = [X, traits.T, known]
    if study.announces_people:
        starts, counts = np.unique(study.person, return_index=True, return_counts=True)[
            1:
        ]
        parts = [
            np.add.reduceat(1.0 * part, starts) / counts[:, None] for part in parts
        ]
    X, Y = (part - parts[2] @ np.linalg.lstsq(parts[2], part)[0] for part in parts[:2])
    return susie_fine_mapping(X, Y.T)


def measure(panel, spoilers, options):
    rng = np.random.default_rng(options.seed)
    study = panel(rng)
    for spoil in spoilers:
        study = spoil(study, rng)
    traits = (study.signal + study.noise)[: options.traits]
    is_causal = study.is_causal[: options.traits]
    if options.model == "classifier":
        traits = traits > np.median(traits, axis=1, keepdims=True)
    fits = [fine_map(MODELS[options.model], study, y) for y in traits]
    n_sets, coverage, power, size, _, seconds = score(
        [fit for fit, _ in fits], is_causal
    )
    silent = [
        truth[members].any()
        for (fit, warned), truth in zip(fits, is_causal, strict=True)
        for members in fit.credible_sets
        if not warned
    ]
    row = [n_sets, coverage, power, size, np.mean([warned for _, warned in fits])]
    row += [np.mean(silent) if silent else np.nan, seconds]
    if options.alone or not has_r():
        return [*row, np.nan, np.nan]
    return row + score(susie(study, traits), is_causal)[1:3]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", help=f"any of: {', '.join(SPOILERS)}")
    parser.add_argument("--panel", choices=["n3", "lct"], action="append")
    parser.add_argument("--model", choices=MODELS, default="sparse")
    parser.add_argument("--traits", type=int, help="use only the first so many")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--alone", action="store_true", help="leave out susieR")
    options = parser.parse_args()
    header = ["case", "sets", "coverage", "power", "mean size", "warned"]
    header += ["coverage if not", "CPU s", "susieR coverage", "susieR power"]
    for panel in (n3, lct):
        if options.panel is None or panel.__name__ in options.panel:
            rows = [
                [name, *measure(panel, SPOILERS[name], options)]
                for name in options.cases or SPOILERS
            ]
            print_table(f"95% credible sets on {panel.__name__}", header, rows)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
