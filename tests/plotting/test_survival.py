"""Survival curves, and a forest plot of hazard ratios."""

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from numpy.testing import assert_allclose
from scipy import stats
from sklearn.frozen import FrozenEstimator

from sklearn_bayes_hd import VotingGibbsSurvival
from sklearn_bayes_hd.datasets import make_sparse_survival
from sklearn_bayes_hd.metrics import brier_skill_scorer
from sklearn_bayes_hd.plotting import EffectDisplay, SurvivalDisplay

from ..validation.data import model_of, study

X, Y = make_sparse_survival(90, 6, random_state=0)


@pytest.fixture(scope="module")
def model():
    return VotingGibbsSurvival(random_state=0).fit(X, Y)


def test_each_risk_group_has_its_two_curves_and_its_numbers(model):
    display = SurvivalDisplay.from_estimator(model, X, Y)
    highest = np.argsort(model.predict(X))[-30:]
    times, drawn = display.lines_[-1].get_data()
    assert_allclose(drawn, model.predict_survival(X[highest], times).mean(axis=0))
    data = stats.CensoredData.right_censored(Y["time"][highest], ~Y["event"][highest])
    times, curve = Y["time"][highest], stats.ecdf(data).sf.evaluate(Y["time"][highest])
    steps, drawn = display.observed_lines_[-1].get_data()
    assert_allclose(
        drawn[np.searchsorted(steps, times, side="right") - 1], curve, atol=1e-12
    )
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


def test_cutoffs_from_training_make_the_groups(model):
    risk = model.predict(X)
    cutoffs = [risk.min() - 1, np.sort(risk)[19]]
    display = SurvivalDisplay.from_estimator(model, X, Y, cutoffs=cutoffs)
    assert [len(time) for time, _ in display.observed] == [20, 70]
    assert display.names == ["Middle", "High risk"]


def test_the_groups_have_their_hazard_ratio():
    rng, events = np.random.default_rng(0), np.ones(2000, dtype=bool)
    observed = [(rng.exponential(1 / rate, 2000), events) for rate in (1, 1.5)]
    display = SurvivalDisplay([0, 1], np.ones((2, 2)), observed=observed, level=0.999)
    ((ratio, lower, upper),) = display.plot().hazard_ratios_
    assert lower < 1.5 < upper
    assert_allclose(np.log(upper / ratio), 3.29 * np.sqrt(2 / 2000), rtol=0.05)


def test_the_numbers_at_risk_show_in_a_plain_grid(model):
    figure, axes = pyplot.subplots(2, 2)
    for ax in axes.flat:
        SurvivalDisplay.from_estimator(model, X, Y, ax=ax)
    figure.draw_without_rendering()
    for ax in axes.flat:
        for box in (text.get_window_extent() for text in ax.texts):
            assert min(box.x0, box.y0) >= 0
            assert not any(
                box.overlaps(other.bbox) for other in axes.flat if other is not ax
            )


def test_a_competing_cause_has_its_incidence():
    X, y = study("causes")
    X, y = X[y[:, 0] > 0], y[y[:, 0] > 0]
    model = model_of("causes").fit(X, y)
    display = SurvivalDisplay.from_estimator(model, X, y, n_groups=1, pos_label=2)
    assert_allclose(display.observed_lines_[0].get_ydata()[-1], np.mean(y[:, 0] == 2))
    expected = model.predict_incidence(X, display.times)[:, 1].mean(axis=0)
    assert_allclose(display.lines_[0].get_ydata(), expected)


@pytest.mark.parametrize("judge", [SurvivalDisplay.from_estimator, brier_skill_scorer])
def test_a_frozen_model_is_judged_and_a_reordered_y_warns(model, judge):
    with pytest.warns(UserWarning, match="same index in different orders"):
        judge(FrozenEstimator(model), pd.DataFrame(X), pd.DataFrame(Y)[::-1])
