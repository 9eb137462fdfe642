"""The estimators with short chains, and small data that suit them all."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator
from sklearn.linear_model import LogisticRegression

from sklearn_bayes_hd import (
    AutoBayesClassifier,
    AutoBayesSurvival,
    BiasCorrectedGaussianNB,
    BiasCorrectedMixture,
    BiasCorrectedNaiveBayes,
    CompressedInteractionLogistic,
    PanelClassifier,
    PanelRegressor,
    PanelSurvival,
    VotingGibbsClassifier,
    VotingGibbsRegressor,
    VotingGibbsSurvival,
)

SURVIVAL = [VotingGibbsSurvival, AutoBayesSurvival, PanelSurvival]
VOTING_GIBBS = [VotingGibbsClassifier, VotingGibbsRegressor, VotingGibbsSurvival]
SCREENED = [BiasCorrectedNaiveBayes, BiasCorrectedGaussianNB, BiasCorrectedMixture]
PANELS = [PanelClassifier, PanelRegressor, PanelSurvival]
ENSEMBLES = [AutoBayesClassifier, AutoBayesSurvival, *PANELS]
WIDE = [*VOTING_GIBBS, *SCREENED, *ENSEMBLES]
ALL = [*WIDE, CompressedInteractionLogistic]

SAMPLED = [*VOTING_GIBBS, BiasCorrectedMixture, CompressedInteractionLogistic]
CLASSIFIERS = [Estimator for Estimator in ALL if hasattr(Estimator, "predict_proba")]
SAMPLED_CLASSIFIERS = [Estimator for Estimator in SAMPLED if Estimator in CLASSIFIERS]
TWO_CLASS = [BiasCorrectedNaiveBayes, BiasCorrectedMixture]
TAKES_NAN = [Estimator for Estimator in WIDE if Estimator not in TWO_CLASS]
# One estimator for each way of reading X: as numbers, and as levels.
READERS = [BiasCorrectedGaussianNB, CompressedInteractionLogistic]
OWN_READER = [CompressedInteractionLogistic]

short_chains = pytest.mark.filterwarnings(
    "ignore:The chains disagree:sklearn.exceptions.ConvergenceWarning"
)


def for_each(classes):
    """Run a test once for each class, which it receives as `Estimator`."""
    return pytest.mark.parametrize("Estimator", classes)


def in_turn(name, cases, classes, *, always=()):
    """Run a test for each case and each class at least once, but not for each pair.

    That suffices for what all classes do in shared code. Those in `always` have code
    of their own, and get every case. A dict's keys name its cases.
    """
    if not isinstance(cases, dict):
        cases = {getattr(case, "__name__", str(case)): case for case in cases}
    ids, others = list(cases), [E for E in classes if E not in always]
    pairs = [(E, case) for E in always for case in ids] + [
        (others[i % len(others)], ids[i % len(ids)])
        for i in range(max(len(others), len(ids)))
    ]
    return pytest.mark.parametrize(
        ("Estimator", name),
        [pytest.param(E, cases[case], id=f"{E.__name__}-{case}") for E, case in pairs],
    )


def quick(Estimator, **parameters):
    """Return a seeded estimator that fits small data in milliseconds."""
    if Estimator in SAMPLED:
        chains = {"n_chains": 2, "n_warmup": 10, "n_draws": 20, "random_state": 0}
        parameters = chains | parameters
    elif Estimator in (AutoBayesClassifier, AutoBayesSurvival):
        members = ["naive_bayes", "ridge", "rank_weighted_ridge"][
            Estimator in SURVIVAL :
        ]
        parameters = {"members": members, "cv": 2, "random_state": 0} | parameters
    elif Estimator in PANELS:
        full = quick(VOTING_GIBBS[PANELS.index(Estimator)], n_chains=1)
        parameters = {
            "estimator": full,
            "n_features": 2,
            "random_state": 0,
        } | parameters
    return Estimator(**parameters)


def logistic(penalty, **parameters):
    """Return a logistic regression. scikit-learn 1.10 replaces `C` by `alpha`."""
    has_alpha = "alpha" in LogisticRegression().get_params()
    strength = {"alpha": penalty} if has_alpha else {"C": 1 / penalty}
    return LogisticRegression(**strength, **parameters)


def make_data(n_samples=40, n_features=5, *, n_classes=2, seed=0):
    """Return continuous X and a y that its first two columns predict.

    The values are multiples of 1/64, so that float32 and offsets keep them exact.
    """
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.arange(n_samples) % n_classes)
    X = rng.normal(size=(n_samples, n_features))
    X[:, :2] += 2 * (y[:, None] - (n_classes - 1) / 2)
    return np.round(64 * X) / 64, y


def predictions(model, X):
    """Return the probabilities of classes or of an early event, or else the means."""
    if type(model) in SURVIVAL:
        return 1 - model.predict_survival(X, model.unique_times_[0])[:, 0]
    return getattr(model, "predict_proba", model.predict)(X)


def limits_of(model, X):
    """Return `predict_interval`, which for survival is at the first time."""
    times = [model.unique_times_[0]] if type(model) in SURVIVAL else []
    return model.predict_interval(X, *times)


def as_times(y):
    """Return events and times for labels or numbers. Higher values end sooner."""
    order = np.unique(y, return_inverse=True)[1]
    top = order.max(initial=0)
    return np.column_stack([(order > 0) | (top == 0), 2 + top - order])


def fit_to(model, X, y, **by_row):
    """Fit to labels or numbers, or a survival model to the times they stand for."""
    if type(model) in SURVIVAL:
        is_indexed = isinstance(y, pd.Series)
        y = pd.DataFrame(as_times(y), index=y.index) if is_indexed else as_times(y)
    return model.fit(X, y, **by_row)


def fitted_predictions(Estimator, X, y, **parameters):
    """Fit, and return the predictions for the training rows."""
    return predictions(fit_to(quick(Estimator, **parameters), X, y), X)


def accuracy(model, X, y):
    """Return the share of 0/1 labels that a model gets right."""
    if type(model) in SURVIVAL:
        return np.mean((model.predict(X) > 0) == y)
    return np.mean((model.predict(X) > 0.5) == y)


def assert_same_state(model, other):
    """Assert that two estimators have bitwise equal fitted attributes."""
    np.testing.assert_equal(fitted_state(model), fitted_state(other))


def fitted_state(model):
    """Return the fitted attributes, with those of an inner estimator in its place."""
    return {
        name: fitted_state(value) if isinstance(value, BaseEstimator) else value
        for name, value in vars(model).items()
        if name.endswith("_")
    }
