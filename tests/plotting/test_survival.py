"""Survival curves, and a forest plot of hazard ratios."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sksurv.nonparametric import kaplan_meier_estimator

from sklearn_bayes_hd import VotingGibbsSurvival
from sklearn_bayes_hd.datasets import make_sparse_survival
from sklearn_bayes_hd.plotting import EffectDisplay, SurvivalDisplay

X, Y = make_sparse_survival(90, 6, random_state=0)


@pytest.fixture(scope="module")
def model():
    return VotingGibbsSurvival(random_state=0).fit(X, Y)


def test_each_risk_group_has_its_two_curves_and_its_numbers(model):
    display = SurvivalDisplay.from_estimator(model, X, Y)
    highest = np.argsort(model.predict(X))[-30:]
    times, drawn = display.lines_[-1].get_data()
    assert_allclose(drawn, model.predict_survival(X[highest], times).mean(axis=0))
    times, curve = kaplan_meier_estimator(Y["event"][highest], Y["time"][highest])
    steps, drawn = display.observed_lines_[-1].get_data()
    assert_allclose(drawn[np.searchsorted(steps, times, side="right") - 1], curve)
    texts, ticks = (
        [text.get_text() for text in display.ax_.texts],
        display.ax_.get_xticks(),
    )
    numbers = texts[texts.index("High risk") + 1 :]
    assert numbers == [str(np.sum(Y["time"][highest] >= tick)) for tick in ticks]


def test_one_patient_has_a_band(model):
    display = SurvivalDisplay.from_estimator(model, X[:1], level=0.8)
    assert_allclose(
        display.limits, model.predict_interval(X[:1], display.times, 0.8)[0]
    )
    assert len(display.ax_.collections) == 1
    with pytest.raises(ValueError, match="one patient's row"):
        SurvivalDisplay.from_estimator(model, X[:2])


def test_rows_of_equal_risk_are_one_group(model):
    assert len(SurvivalDisplay.from_estimator(model, 0 * X, Y).lines_) == 1


def test_hazard_ratios(model):
    display = EffectDisplay.from_estimator(model, max_features=3, odds_ratios=True)
    assert_allclose(
        display.scatter_.get_offsets()[:, 0], np.exp(model.summary(3)["coef"])
    )
    assert display.ax_.get_xlabel().startswith("Hazard ratio")
