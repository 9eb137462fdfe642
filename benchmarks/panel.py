"""Panels of ten, beside their full models and a lasso that is stopped at ten.

Every choice is made inside the folds. Name the parts to run: classes, numbers, times.
"""

import sys

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression, lars_path
from sklearn.metrics import log_loss
from sklearn.model_selection import KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import l1_min_c
from threadpoolctl import threadpool_limits

from sklearn_bayes_hd import AutoBayesClassifier, PanelClassifier, PanelRegressor

from . import survival
from .common import five_folds, load_sets, out_of_fold, print_table
from .peers import HAS_ALPHA

N_FEATURES = 10
# A large intercept_scaling all but frees the intercept from the penalty.
LIBLINEAR = {"solver": "liblinear", "intercept_scaling": 100, "random_state": 0}
FULL_MODELS = {"voting": None, "auto": AutoBayesClassifier()}


class StoppedLasso(ClassifierMixin, BaseEstimator):
    """The lasso at the weakest penalty that keeps at most `N_FEATURES` features."""

    def fit(self, X, y):
        low = l1_min_c(X, y, loss="log")
        high = 100 * low
        for _ in range(8):
            C = np.sqrt(low * high)
            penalty = {"alpha": 1 / C, "solver": "newton-cd"}
            options = penalty if HAS_ALPHA else {"C": C, **LIBLINEAR}
            model = LogisticRegression(l1_ratio=1, **options).fit(X, y)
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


def print_with_mean(title, header, results):
    results["mean"] = np.mean(list(results.values()), axis=0)
    print_table(title, ["set", *header], [[key, *row] for key, row in results.items()])


def classes():
    header = ["frequencies", "lasso"]
    for name in FULL_MODELS:
        header += [name, "its panel", "CPU s"]
    results = {}
    for key, (X, y) in load_sets("wide").items():
        if len(np.unique(y)) == 2:
            results[key] = peer_losses(X, y)
            for estimator in FULL_MODELS.values():
                results[key] += panel_scores(estimator, X, y)
    print_with_mean(f"Log loss with {N_FEATURES} features", header, results)


def stopped_least_squares(X, y, X_new):
    scaler = StandardScaler().fit(X.astype(float))
    path = lars_path(scaler.transform(X), y - y.mean(), method="lasso", max_iter=100)[2]
    is_too_long = np.append(np.count_nonzero(path, axis=0) > N_FEATURES, True)
    return y.mean() + scaler.transform(X_new) @ path[:, is_too_long.argmax() - 1]


def numbers():
    results = {}
    for key, (X, y) in load_sets("regression").items():
        predictions = np.empty((3, len(y)))
        for train, test in KFold(5, shuffle=True, random_state=0).split(X):
            model = PanelRegressor(None, N_FEATURES, random_state=0)
            model.fit(X[train], y[train])
            predictions[:, test] = [
                stopped_least_squares(X[train], y[train], X[test]),
                model.panel_.predict(X[test][:, model.get_support()]),
                model.estimator_.predict(X[test]),
            ]
        results[key] = np.mean((predictions - y) ** 2, axis=1) / y.var()
    title = "Squared error over the variance of y"
    print_with_mean(title, ["lasso", "panel", "full model"], results)


def times():
    survival.main(["panel", "stopped_lasso"])


if __name__ == "__main__":
    with threadpool_limits(1):
        for part in sys.argv[1:] or ["classes", "numbers", "times"]:
            {"classes": classes, "numbers": numbers, "times": times}[part]()
