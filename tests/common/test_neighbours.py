"""The estimators inside scikit-learn's meta-estimators and tools."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.calibration import CalibratedClassifierCV, CalibrationDisplay
from sklearn.compose import ColumnTransformer
from sklearn.ensemble import VotingClassifier
from sklearn.feature_selection import SelectFromModel
from sklearn.inspection import permutation_importance
from sklearn.metrics import make_scorer, recall_score
from sklearn.model_selection import TunedThresholdClassifierCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from sklearn_bayes_hd import VotingGibbsClassifier

from .estimators import CLASSIFIERS, SCREENED, for_each, make_data, quick, short_chains

pytestmark = short_chains


def make_frame(n_samples=80, **options):
    X, y = make_data(n_samples, **options)
    labels = np.array(["healthy", "ill", "worse"])[y]
    return pd.DataFrame(X, columns=list("abcde")), pd.Series(labels)


X, y = make_frame()
X_new, y_new = make_frame(200, seed=1)


@for_each([VotingGibbsClassifier, *SCREENED])
def test_select_from_model(Estimator):
    if Estimator is VotingGibbsClassifier:
        model, threshold = quick(Estimator), 0.5
    else:
        model, threshold = quick(Estimator, k=2), 1e-12
    selector = SelectFromModel(
        model, importance_getter="feature_importances_", threshold=threshold
    )
    selected = selector.set_output(transform="pandas").fit_transform(X, y)
    assert list(selected) == ["a", "b"]
    assert_array_equal(selector.get_support(), selector.estimator_.get_support())


@for_each(CLASSIFIERS)
def test_column_transformer(Estimator):
    def with_text(frame):
        return frame.assign(a=np.where(frame["a"] > 0, "high", "low"))

    columns = ColumnTransformer(
        [("text", OneHotEncoder(sparse_output=False), ["a"])],
        remainder=StandardScaler(),
        verbose_feature_names_out=False,
    ).set_output(transform="pandas")
    pipeline = make_pipeline(columns, quick(Estimator)).fit(with_text(X), y)
    assert list(pipeline[-1].feature_names_in_) == ["a_high", "a_low", *"bcde"]
    assert pipeline.score(with_text(X_new), y_new) > 0.75


@for_each(CLASSIFIERS)
def test_one_vs_rest(Estimator):
    X, y = make_frame(90, n_classes=3)
    model = OneVsRestClassifier(quick(Estimator)).fit(X, y)
    each = [quick(Estimator).fit(X, y == c).predict_proba(X) for c in model.classes_]
    expected = np.array(each)[:, :, 1].T
    assert_allclose(model.predict_proba(X), expected / expected.sum(axis=1)[:, None])


@for_each(CLASSIFIERS)
def test_calibrated_classifier(Estimator):
    model = CalibratedClassifierCV(quick(Estimator), cv=2).fit(X, y)
    assert model.score(X_new, y_new) > 0.75


@for_each(CLASSIFIERS)
def test_tuned_threshold(Estimator):
    recall = make_scorer(recall_score, pos_label="ill")
    model = TunedThresholdClassifierCV(
        quick(Estimator), scoring=recall, cv=2, thresholds=8
    ).fit(X, y)
    assert model.best_threshold_ < 0.5
    assert recall(model, X_new, y_new) > recall(model.estimator_, X_new, y_new)


def test_voting_classifier():
    members = [(Estimator.__name__, quick(Estimator)) for Estimator in CLASSIFIERS]
    model = VotingClassifier(members, voting="soft").fit(X, y)
    each = [
        quick(Estimator).fit(X, y).predict_proba(X_new) for Estimator in CLASSIFIERS
    ]
    assert_allclose(model.predict_proba(X_new), np.mean(each, axis=0))


@for_each(CLASSIFIERS)
def test_permutation_importance(Estimator):
    model = quick(Estimator).fit(X, y)
    importances = permutation_importance(
        model, X_new, y_new, scoring="neg_log_loss", n_repeats=1, random_state=0
    ).importances_mean
    assert importances[:2].min() > importances[2:].max()


@for_each(CLASSIFIERS)
def test_calibration_display(Estimator):
    model = quick(Estimator).fit(X, y)
    display = CalibrationDisplay.from_estimator(
        model, X_new, y_new, n_bins=2, strategy="uniform", ax=Figure().add_subplot()
    )
    assert_array_equal(display.y_prob, model.predict_proba(X_new)[:, 1])
    assert display.prob_true == pytest.approx(display.prob_pred, abs=0.2)
