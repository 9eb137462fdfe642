"""The tuned logistic regressions that the classifiers are compared with."""

import numpy as np
from sklearn.linear_model import LogisticRegressionCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

TUNING = {"scoring": "neg_log_loss", "max_iter": 500, "use_legacy_attributes": False}


def tuned_l2():
    logistic = LogisticRegressionCV(l1_ratios=(0,), **TUNING)
    return make_pipeline(StandardScaler(), logistic)


def tuned_l1(n_classes=2):
    logistic = LogisticRegressionCV(
        Cs=np.logspace(-2, 3, 10),
        l1_ratios=(1,),
        solver="liblinear",
        random_state=0,
        **TUNING,
    )
    if n_classes > 2:
        logistic = OneVsRestClassifier(logistic)
    return make_pipeline(StandardScaler(), logistic)
