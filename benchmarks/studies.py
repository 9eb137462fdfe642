"""`AutoBayesClassifier` with covariates, blocks, patients and cohorts, beside glmnet.

Usage: python -m benchmarks.studies [simulated] [real] [patients]
"""

import sys

import numpy as np
from sklearn.base import clone
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.model_selection import StratifiedGroupKFold
from threadpoolctl import threadpool_limits

from sklearn_bayes_hd import AutoBayesClassifier

from .common import data_path, five_folds, load_study, print_table
from .peers import CalibratedForest
from .r_peers import glmnet_classifier

N_TRAIN, N_TEST, N_REPLICATES = 200, 1000, 4
AUTO = AutoBayesClassifier(random_state=0)


def loss_of(parts, y, splits):
    return log_loss(np.concatenate([y[test] for _, test in splits]), np.vstack(parts))


def loss(model, X, y, splits):
    parts = [clone(model).fit(X[a], y[a]).predict_proba(X[b]) for a, b in splits]
    return loss_of(parts, y, splits)


def glmnet_loss(X, y, splits, factors=None):
    parts, _ = glmnet_classifier(X, y, splits, alpha=0.05, factors=factors)
    return loss_of(parts, y, splits)


def with_covariates(n_covariates, n_columns):
    """Return Auto's parameters, and glmnet's factors: covariates have no penalty."""
    return {"always_include": range(n_covariates)}, [
        np.arange(n_columns) >= n_covariates
    ]


def with_blocks(labels):
    """The same. glmnet chooses between equal penalties and a tenth on any one block."""
    blocks = {name: labels == name for name in np.unique(labels).tolist()}
    favours = [np.where(mask, 0.1, 1) for mask in blocks.values()]
    return {"blocks": blocks}, [np.ones(len(labels)), *favours]


def covariates_beside_noise(rng):
    X = rng.normal(size=(N_TRAIN + N_TEST, 5008))
    y = 0.6 * X[:, :8].sum(axis=1) > rng.logistic(size=len(X))
    return X, y, 8, with_covariates(8, 5008)


def covariates_that_genes_repeat(rng):
    """Three covariates and 200 of the genes measure one cause, the genes far better."""
    X, cause = (
        rng.normal(size=(N_TRAIN + N_TEST, 2003)),
        rng.normal(size=N_TRAIN + N_TEST),
    )
    X[:, :203] += 0.7 * cause[:, None]
    return X, 2 * cause > rng.logistic(size=len(X)), 3, with_covariates(3, 2003)


def block_beside_noise(rng):
    X, y = (
        rng.normal(size=(N_TRAIN + N_TEST, 10_050)),
        rng.random(N_TRAIN + N_TEST) < 0.5,
    )
    X[y, :50] += 0.25
    return X, y, 50, with_blocks(np.where(np.arange(10_050) < 50, "signal", "noise"))


def simulated():
    splits = [(np.arange(N_TRAIN), N_TRAIN + np.arange(N_TEST))]

    def replicate(problem, seed):
        X, y, n_first, (named, factors) = problem(np.random.default_rng(seed))
        alone = {"always_include": range(n_first)} if "always_include" in named else {}
        return [
            loss(clone(AUTO).set_params(**alone), X[:, :n_first], y, splits),
            loss(AUTO, X, y, splits),
            loss(clone(AUTO).set_params(**named), X, y, splits),
            loss(clone(AUTO).set_params(members="fast", **named), X, y, splits),
            glmnet_loss(X, y, splits, factors),
        ]

    problems = covariates_beside_noise, covariates_that_genes_repeat, block_beside_noise
    print_table(
        f"Log loss on new rows, from {N_TRAIN}; means of {N_REPLICATES} replicates",
        ["", "those alone", "not named", "named", "named, fast", "glmnet, named"],
        [
            [p.__name__, *np.mean([replicate(p, s) for s in range(N_REPLICATES)], 0)]
            for p in problems
        ],
    )


def real():
    plain, structured = [], []
    for name in sorted(path.stem for path in data_path("studies").glob("*.npz")):
        study = load_study(name)
        X, y = study["X"], study["y"]
        splits = five_folds(X, y)
        models = CalibratedForest(), AUTO, clone(AUTO).set_params(members="fast")
        losses = [glmnet_loss(X, y, splits), *(loss(m, X, y, splits) for m in models)]
        plain.append([name, *losses, losses[2] - min(losses[:2])])
        if "covariates" in study:
            X = np.hstack([study["covariates"], X])
            named, factors = with_covariates(study["covariates"].shape[1], X.shape[1])
            unnamed = loss(AUTO, X, y, splits)
        elif "blocks" in study:
            (named, factors), unnamed = with_blocks(study["blocks"]), losses[2]
        else:
            continue
        own = loss(clone(AUTO).set_params(**named), X, y, splits)
        structured.append([name, unnamed, own, glmnet_loss(X, y, splits, factors)])
    header = ["study", "glmnet", "forest", "all", "fast", "all - better peer"]
    print_table("Log loss from the features alone", header, plain)
    means = np.mean([row[1:] for row in structured], axis=0)
    print_table(
        "Log loss with the covariates or the blocks",
        ["study", "not named", "named", "glmnet, named"],
        [*structured, ["mean", *means]],
    )


def patients():
    """Labels that are noise, where guessing scores 0.693."""

    def repeated(seed):
        rng, groups = np.random.default_rng(seed), np.arange(40).repeat(3)
        X = np.sqrt(0.7) * rng.normal(size=(40, 1000))[groups]
        X += np.sqrt(0.3) * rng.normal(size=X.shape)
        y = groups % 2
        return loss(AUTO, X, y, list(StratifiedGroupKFold().split(X, y, groups)))

    def few(n_cases, n_rows, seed):
        X = np.random.default_rng(seed).normal(size=(5 * n_rows, 1000))
        y = np.arange(len(X)) % n_rows < n_cases
        model = AutoBayesClassifier("fast", random_state=seed).fit(
            X[:n_rows], y[:n_rows]
        )
        return [
            roc_auc_score(y[:n_rows], model.cv_proba_[:, 1]),
            log_loss(y[:n_rows], model.cv_proba_),
            log_loss(y[n_rows:], model.predict_proba(X[n_rows:])),
        ]

    losses = [repeated(seed) for seed in range(N_REPLICATES)]
    print(f"\n40 unannounced patients of three rows, on noise: {np.round(losses, 3)}")
    print_table(
        'Few cases on noise, with "fast"; means of 30 replicates',
        ["cases", "AUC of cv_proba_", "its log loss", "log loss on new rows"],
        [
            [
                "{} in {}".format(*sizes),
                *np.mean([few(*sizes, s) for s in range(30)], 0),
            ]
            for sizes in [(5, 200), (10, 20)]
        ],
    )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (simulated, real, patients)}
    if set(sys.argv[1:]) - set(parts):
        sys.exit(__doc__)
    with threadpool_limits(1):
        for name in sys.argv[1:] or parts:
            parts[name]()
