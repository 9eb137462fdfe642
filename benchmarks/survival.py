"""Survival curves on real studies, beside glmnet's and a random survival forest's."""

import argparse
from functools import partial
from typing import NamedTuple

import numpy as np
from sklearn.base import clone
from sksurv.ensemble import RandomSurvivalForest
from sksurv.linear_model.coxph import BreslowEstimator
from sksurv.nonparametric import kaplan_meier_estimator
from sksurv.util import Surv
from threadpoolctl import threadpool_limits

from sklearn_bayes_hd import AutoBayesSurvival, PanelSurvival, VotingGibbsSurvival
from sklearn_bayes_hd.metrics import brier_skill, concordance_index

from .common import data_path, five_folds, print_table, timed, warnings_of
from .r_peers import glmnet_cox


class Study(NamedTuple):
    """The covariates are the first columns of X."""

    X: np.ndarray
    y: np.ndarray
    n_covariates: int = 0
    blocks: dict | None = None

    @property
    def horizons(self):
        return np.quantile(self.y["time"][self.y["event"]], np.linspace(0.2, 0.8, 7))


def load(name):
    with np.load(data_path("survival", f"{name}.npz")) as arrays:
        X, labels = arrays["X"], arrays.get("blocks")
        covariates = arrays.get("covariates", X[:, :0])
        y = Surv.from_arrays(arrays["event"], arrays["time"])
    first = covariates.shape[1]
    blocks = None
    if labels is not None:
        blocks = {
            str(k): first + np.flatnonzero(labels == k) for k in np.unique(labels)
        }
    return Study(np.hstack([covariates, X]), y, first, blocks)


def step_values(times, values, at):
    """Read step functions, which begin at 1, along their last axis."""
    padded = np.concatenate([np.ones((*values.shape[:-1], 1)), values], axis=-1)
    return padded[..., np.searchsorted(times, at, side="right")]


def fitted(model, study, splits):
    """Return each split's risks and curves, and the seconds for all."""
    X, y = study.X, study.y
    given = {"always_include": list(range(study.n_covariates)), "blocks": study.blocks}
    model = clone(model).set_params(
        **{k: given[k] for k in given.keys() & model.get_params()}
    )

    def run(train, test):
        model.fit(X[train], y[train])
        curves = model.predict_survival_function(X[test], return_array=True)
        return model.predict(X[test]), step_values(
            model.unique_times_, curves, study.horizons
        )

    return timed(lambda: [run(*split) for split in splits])


def covariates_alone(study, splits):
    alone = study._replace(X=study.X[:, : study.n_covariates], blocks=None)
    return fitted(AutoBayesSurvival(random_state=0), alone, splits)


def glmnet(study, splits, **penalty):
    """The covariates have no penalty, and the baseline is Breslow's."""
    factors = np.arange(study.X.shape[1])[None] >= study.n_covariates
    risks, seconds = glmnet_cox(study.X, study.y, splits, factors=factors, **penalty)
    parts = []
    for (train, _), risk in zip(splits, risks, strict=True):
        y, (known, new) = study.y[train], np.split(risk - risk.mean(), [len(train)])
        baseline = (
            BreslowEstimator().fit(known, y["event"], y["time"]).baseline_survival_
        )
        at_horizons = step_values(baseline.x, baseline.y, study.horizons)
        parts.append((new, at_horizons ** np.exp(new[:, None])))
    return parts, seconds


METHODS = {
    "all": partial(fitted, AutoBayesSurvival(random_state=0)),
    "fast": partial(fitted, AutoBayesSurvival("fast", random_state=0)),
    "voting": partial(fitted, VotingGibbsSurvival(random_state=0)),
    "covariates": covariates_alone,
    "glmnet": partial(glmnet, alpha=0.05),
    "lasso": partial(glmnet, alpha=1),
    "panel": partial(fitted, PanelSurvival(random_state=0)),
    "stopped_lasso": partial(glmnet, most=10),
    "forest": partial(
        fitted, RandomSurvivalForest(200, min_samples_leaf=5, random_state=0)
    ),
}


def evaluate(method, study, splits):
    """Return the pooled Brier skill, the mean concordance and the CPU seconds."""
    y, horizons = study.y, study.horizons
    (parts, seconds), warned = warnings_of(lambda: METHODS[method](study, splits))
    for text in sorted({*warned}):
        print(f"{method}: {text}")
    references, concordances = [], []
    for (train, test), (risks, _) in zip(splits, parts, strict=True):
        curve = kaplan_meier_estimator(y["event"][train], y["time"][train])
        references.append(np.tile(step_values(*curve, horizons), (len(test), 1)))
        concordances.append(concordance_index(y[test], risks))
    tested = np.concatenate([test for _, test in splits])
    curves = np.vstack([curves for _, curves in parts])
    skill = brier_skill(y[tested], curves, horizons, reference=np.vstack(references))
    return skill, np.mean(concordances), seconds


def main(arguments=None):
    names = sorted(path.stem for path in data_path("survival").glob("*.npz"))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("methods", nargs="*", help=f"any of {', '.join(METHODS)}")
    parser.add_argument("--sets", nargs="+", choices=names, default=names)
    options = parser.parse_args(arguments)
    methods = options.methods or list(METHODS)
    results = np.full((len(options.sets), len(methods), 3), np.nan)
    for rows, study in zip(results, map(load, options.sets), strict=True):
        splits = five_folds(study.X, study.y["event"])
        for row, method in zip(rows, methods, strict=True):
            if method != "covariates" or study.n_covariates:
                row[:] = evaluate(method, study, splits)
    titles = ["Brier skill", "Concordance", "CPU seconds for five folds"]
    for title, table in zip(titles, np.moveaxis(results, 2, 0), strict=True):
        rows = zip([*options.sets, "mean"], [*table, table.mean(axis=0)], strict=True)
        print_table(title, ["set", *methods], [[name, *row] for name, row in rows])


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
