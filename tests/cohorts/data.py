"""Small studies of several hospitals, whose first three columns matter."""

import numpy as np
import pytest

from sklearn_bayes_hd import AutoBayesClassifier, AutoBayesSurvival

from ..common.estimators import (
    CLASSIFIERS,
    ENSEMBLES,
    SURVIVAL,
    VOTING_GIBBS,
    predictions,
    quick,
)

MODELS = [*VOTING_GIBBS, *ENSEMBLES]
for_each_model = pytest.mark.parametrize("Model", MODELS)
NAMES = np.array(["Leeds", "Lyon", "Oslo", "Turin"])


def outcome_for(Model, scores, rng):
    if Model in SURVIVAL:
        time = rng.exponential(np.exp(-scores))
        return np.column_stack([time < 3, time.clip(max=3)])
    return rng.logistic(scores) > 0 if Model in CLASSIFIERS else rng.normal(scores)


def hospitals(Model, n_rows=160, n_columns=12, *, batch=3.0, seed=0):
    """Return X, y, the hospitals and the true scores. Column 0 is a covariate."""
    rng = np.random.default_rng(seed)
    cohorts, X = np.arange(n_rows) % 4, rng.normal(size=(n_rows, n_columns))
    scores = X[:, :3] @ [0.7, 1.2, -1.2] + np.array([-0.8, 0, 0, 0.8])[cohorts]
    X[:, 1:] += batch * rng.normal(size=(4, n_columns - 1))[cohorts]
    return X, outcome_for(Model, scores, rng), NAMES[cohorts], scores


def model_of(Model, **parameters):
    if Model in (AutoBayesClassifier, AutoBayesSurvival):
        parameters = {"members": ["ridge", "weighted_ridge"], "cv": 3} | parameters
    return quick(Model, always_include=[0], **parameters)


def scores_of(model, X):
    return getattr(model, "decision_function", model.predict)(X)


def answers(model, X):
    """Return numbers that every part of an adaptation has a say in."""
    if type(model) in SURVIVAL:
        return model.predict_survival(X, [0.3, 1])
    return predictions(model, X)
