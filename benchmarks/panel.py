"""Panels of ten on the two-class wide sets, beside their full models and a lasso.

Every choice is made inside the folds. Name "voting" or "auto" on the command line to
run only that full model.
"""

import sys

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import l1_min_c
from threadpoolctl import threadpool_limits

from sklearn_bayes_hd import AutoBayesClassifier, PanelClassifier

from .common import five_folds, load_sets, out_of_fold, print_table

N_FEATURES = 10
# A large intercept_scaling all but frees the intercept from the penalty.
LASSO = {
    "l1_ratio": 1,
    "solver": "liblinear",
    "intercept_scaling": 100,
    "random_state": 0,
}
FULL_MODELS = {"voting": None, "auto": AutoBayesClassifier()}


class StoppedLasso(ClassifierMixin, BaseEstimator):
    """The lasso at the weakest penalty that keeps at most `N_FEATURES` features."""

    def fit(self, X, y):
        low = l1_min_c(X, y, loss="log")
        high = 100 * low
        for _ in range(8):
            C = np.sqrt(low * high)
            model = LogisticRegression(C=C, **LASSO).fit(X, y)
            if np.count_nonzero(model.coef_) <= N_FEATURES:
                low, self.model_ = C, model
            else:
                high = C
        return self

    def predict_proba(self, X):
        return self.model_.predict_proba(X)


def peer_losses(X, y):
    peers = DummyClassifier(), make_pipeline(StandardScaler(), StoppedLasso())
    return [log_loss(*out_of_fold(peer, X, y)[:2]) for peer in peers]


def panel_scores(estimator, X, y):
    """Return the full model's and the panel's log loss, and the seconds of a fit."""
    panel = PanelClassifier(estimator, N_FEATURES, random_state=0)
    y_test, proba, fits, seconds = out_of_fold(panel, X, y)
    full = [
        fit.estimator_.predict_proba(X[test])
        for fit, (_, test) in zip(fits, five_folds(X, y), strict=True)
    ]
    return [log_loss(y_test, np.vstack(full)), log_loss(y_test, proba), seconds / 5]


def main(names):
    header = ["set", "frequencies", "lasso"]
    for name in names:
        header += [name, "its panel", "CPU s"]
    results = {}
    for key, (X, y) in load_sets("wide").items():
        if len(np.unique(y)) == 2:
            results[key] = peer_losses(X, y)
            for name in names:
                results[key] += panel_scores(FULL_MODELS[name], X, y)
    results["mean"] = np.mean(list(results.values()), axis=0)
    rows = [[key, *row] for key, row in results.items()]
    print_table(f"Log loss with {N_FEATURES} features", header, rows)


if __name__ == "__main__":
    with threadpool_limits(1):
        main(sys.argv[1:] or list(FULL_MODELS))
