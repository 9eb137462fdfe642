"""The bars of inclusion probabilities."""

import numpy as np
import pandas as pd
import pytest
from sklearn.feature_selection import SelectKBest
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from sklearn_bayes_hd import (
    VotingGibbsClassifier,
)
from sklearn_bayes_hd.plotting import (
    InclusionDisplay,
)

from ..common.estimators import (
    quick,
    short_chains,
)
from .data import X, labels, y

pytestmark = short_chains


def test_inclusion_bars_are_the_highest_probabilities(ax):
    model = quick(VotingGibbsClassifier).fit(X, y)
    display = InclusionDisplay.from_estimator(model, max_features=3, ax=ax)
    expected = pd.Series(model.inclusion_probabilities_, X.columns).nlargest(3)
    assert labels(display) == list(expected.index)
    assert [bar.get_width() for bar in display.bars_] == list(expected)
    assert ax.yaxis_inverted()


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ([StandardScaler(), "passthrough", SelectKBest(k=3)], {"$1_$2", "BRCA1"}),
        ([FunctionTransformer(np.asarray)], {"x3", "x4"}),
    ],
)
def test_names_pass_through_searches_and_pipelines(steps, expected, ax):
    pipeline = make_pipeline(*steps, quick(VotingGibbsClassifier))
    search = GridSearchCV(pipeline, {}, cv=2).fit(X, y)
    display = InclusionDisplay.from_estimator(search, max_features=2, ax=ax)
    assert set(labels(display)) == expected


def test_names_can_be_given(ax):
    display = InclusionDisplay([0.1, 0.9], feature_names=["low", "high"]).plot(ax)
    assert labels(display) == ["high", "low"]
    with pytest.raises(ValueError, match="feature_names must hold 2 names"):
        InclusionDisplay([0.1, 0.9], feature_names=["one"]).plot(ax)


def test_forced_columns_stand_apart(ax):
    model = quick(VotingGibbsClassifier, always_include=["a", "b"]).fit(X, y)
    display = InclusionDisplay.from_estimator(model, max_features=2, ax=ax)
    assert labels(display)[:2] == ["a", "b"]
    assert set(labels(display)[2:]) == {"$1_$2", "BRCA1"}
    assert [bar.get_hatch() for bar in display.bars_] == [None, None]
    assert all(bar.get_hatch() for bar in display.forced_bars_)
    assert np.diff(ax.get_yticks()).argmax() == 1


def test_bars_show_sign_and_class(ax):
    values = np.random.default_rng(0).normal(size=(120, 3))
    outcome = np.where(values[:, 0] > values[:, 1], "ill", "healthy")
    model = quick(VotingGibbsClassifier).fit(values, outcome)
    display = InclusionDisplay.from_estimator(model, max_features=2, ax=ax)
    notes = dict(zip(labels(display), [t.get_text() for t in ax.texts], strict=True))
    assert notes == {"x0": "+ ill", "x1": "\N{MINUS SIGN} ill"}
    assert len({bar.get_facecolor() for bar in display.bars_}) == 2


def test_a_bar_lists_the_classes_of_each_sign(ax):
    InclusionDisplay([1], signs=[[1], [0], [-1], [1]], classes=[*"abcd"]).plot(ax)
    assert ax.texts[0].get_text() == "+ a, d  \N{MINUS SIGN} c"
