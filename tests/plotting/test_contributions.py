"""One row explained, and the caller's choice of the case."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from sklearn_bayes_hd import PanelRegressor, VotingGibbsClassifier
from sklearn_bayes_hd.plotting import (
    ContributionDisplay,
    EffectDisplay,
    InclusionDisplay,
)

from ..common.estimators import make_data, quick, short_chains
from .data import X, labels, y

pytestmark = short_chains


@pytest.fixture
def model():
    return quick(VotingGibbsClassifier).fit(X, np.where(y, "CD", "no"))


def ends(display):
    first, last = display.bars_[0], display.bars_[-1]
    return first.get_x(), last.get_x() + last.get_width()


@pytest.mark.parametrize(("pos_label", "sign"), [(None, 1), ("no", 1), ("CD", -1)])
def test_the_steps_lead_from_no_knowledge_to_the_prediction(model, pos_label, sign):
    row = X[:1]
    display = ContributionDisplay.from_estimator(
        model, row, max_features=1, pos_label=pos_label
    )
    expected = [model.decision_function(rows)[0] for rows in (row * np.nan, row)]
    assert_allclose(ends(display), sign * np.array(expected))
    leader, rest = labels(display)
    assert leader == X.columns[np.abs(model.feature_contributions(row)).argmax()]
    assert rest.endswith(" more")
    case, control = ["no", "CD"][::sign]
    assert display.ax_.get_xlabel() == f"Log odds of {case} against {control}"


def test_one_of_several_classes_is_explained():
    X, y = make_data(60, n_classes=3)
    model = quick(VotingGibbsClassifier).fit(X, y)
    scores = model.decision_function(X[:1])[0]
    for pos_label, expected in [(None, scores.max()), *enumerate(scores)]:
        display = ContributionDisplay.from_estimator(model, X[:1], pos_label=pos_label)
        assert_allclose(ends(display)[1], expected)
    with pytest.raises(ValueError, match="pos_label must be one of"):
        ContributionDisplay.from_estimator(model, X[:1], pos_label=7)


def test_only_a_panels_features_have_steps():
    model = quick(PanelRegressor).fit(X, y)
    display = ContributionDisplay.from_estimator(model, X[:1])
    assert sorted(labels(display)) == sorted(model.panel_.feature_names_in_)
    assert_allclose(ends(display)[1], model.predict(X[:1]))


@pytest.mark.parametrize("rows", [X, X.iloc[0]])
def test_it_takes_one_row(model, rows):
    with pytest.raises(ValueError, match="a table of one row"):
        ContributionDisplay.from_estimator(model, rows)


def test_the_caller_chooses_the_case_of_the_effects(model):
    usual, other = (
        EffectDisplay.from_estimator(model, odds_ratios=True, pos_label=label)
        for label in (None, "CD")
    )
    assert usual.ax_.get_xlabel().startswith("Odds ratio of no against CD")
    assert other.ax_.get_xlabel().startswith("Odds ratio of CD against no")
    for ours, theirs in zip(
        usual.intervals_.get_segments(), other.intervals_.get_segments(), strict=True
    ):
        assert_allclose(ours[::-1, 0], 1 / theirs[:, 0])
    bars = InclusionDisplay.from_estimator(model, pos_label="CD")
    assert bars.ax_.texts[0].get_text() == "+ CD"
    with pytest.raises(ValueError, match=r"pos_label must be one of .* got 'UC'"):
        EffectDisplay.from_estimator(model, pos_label="UC")
