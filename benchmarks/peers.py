"""The peers from scikit-learn: tuned logistic regressions, and a forest."""

import inspect

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression, LogisticRegressionCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

# scikit-learn 1.10 takes a penalty alpha in place of its inverse C.
HAS_ALPHA = "alpha" in inspect.signature(LogisticRegression).parameters
TUNING = {"scoring": "neg_log_loss", "max_iter": 500}
if not HAS_ALPHA:
    TUNING["use_legacy_attributes"] = False


def tuned_l2():
    logistic = LogisticRegressionCV(l1_ratios=(0,), **TUNING)
    return make_pipeline(StandardScaler(), logistic)


def tuned_l1(n_classes=2):
    penalties = np.logspace(2, -3, 10)
    path = {"solver": "liblinear", "Cs": 1 / penalties, "random_state": 0}
    if HAS_ALPHA:
        path = {"solver": "newton-cd", "alphas": penalties}
    logistic = LogisticRegressionCV(l1_ratios=(1,), **path, **TUNING)
    if n_classes > 2:
        logistic = OneVsRestClassifier(logistic)
    return make_pipeline(StandardScaler(), logistic)


class CalibratedForest(ClassifierMixin, BaseEstimator):
    """A random forest, with a logistic regression on its logged out-of-bag votes."""

    def fit(self, X, y):
        self.forest_ = RandomForestClassifier(500, oob_score=True, random_state=0)
        votes = self.forest_.fit(X, y).oob_decision_function_
        self.calibration_ = LogisticRegression(max_iter=5000).fit(_logged(votes), y)
        self.classes_ = self.forest_.classes_
        return self

    def predict_proba(self, X):
        return self.calibration_.predict_proba(_logged(self.forest_.predict_proba(X)))


def _logged(votes):
    return np.log(votes + 0.01)
