"""The displays of credible sets, effects and panels."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.feature_selection import SelectKBest
from sklearn.pipeline import make_pipeline

from sklearn_bayes_hd import PanelClassifier, VotingGibbsClassifier
from sklearn_bayes_hd.plotting import (
    CredibleSetDisplay,
    EffectDisplay,
    PanelDisplay,
)

from ..common.estimators import (
    quick,
    short_chains,
)
from .data import X, labels, y

pytestmark = short_chains


@pytest.fixture(scope="module")
def model():
    return quick(VotingGibbsClassifier, always_include=["a"], n_draws=200).fit(X, y)


def test_sets_are_marked_at_their_positions(model, ax):
    positions = pd.Series({"BRCA1": 50, "$1_$2": 40, "c": 30, "b": 20})
    display = CredibleSetDisplay.from_estimator(model, X, positions=positions, ax=ax)
    points = np.column_stack([[0, 20, 30, 40, 50], model.inclusion_probabilities_])
    assert_array_equal(np.ma.compress_rows(display.scatter_.get_offsets()), points[1:])
    sets = model.credible_sets(X)
    assert sets
    for found, marks in zip(sets, display.set_scatters_, strict=True):
        assert_array_equal(marks.get_offsets(), points[found["features"]])
        assert found["names"][0] in marks.get_label()
    with pytest.raises(ValueError, match="positions must hold 5 numbers"):
        CredibleSetDisplay.from_estimator(model, X, positions=[1, 2], ax=ax)
    with pytest.raises(ValueError, match="no entry for 'b'"):
        CredibleSetDisplay.from_estimator(model, X, positions=positions[:3], ax=ax)


@pytest.mark.parametrize("odds_ratios", [False, True])
def test_the_forest_is_the_summary(model, odds_ratios, ax):
    display = EffectDisplay.from_estimator(
        model, max_features=2, level=0.5, odds_ratios=odds_ratios, ax=ax
    )
    table = pd.DataFrame(model.summary(3, level=0.5))
    effects = table[["coef", "lower", "upper"]].to_numpy()
    effects = np.exp(effects) if odds_ratios else effects
    assert labels(display) == list(table["feature"])
    assert_allclose(display.scatter_.get_offsets()[:, 0], effects[:, 0])
    assert_allclose(np.array(display.intervals_.get_segments())[..., 0], effects[:, 1:])
    assert ax.get_xscale() == ("log" if odds_ratios else "linear")
    assert {"forced", "Estimate (50% limits)"} < {t.get_text() for t in ax.texts}


def test_the_forest_takes_chosen_rows_of_a_frame(model, ax):
    table = pd.DataFrame(model.summary()).query("feature == 'BRCA1'")
    assert labels(EffectDisplay(table).plot(ax)) == ["BRCA1"]
    with pytest.raises(ValueError, match="effects of a classifier"):
        EffectDisplay(table.drop(columns="class")).plot(ax, odds_ratios=True)
    with pytest.raises(ValueError, match="too large to draw"):
        EffectDisplay(table.assign(upper=1e4)).plot(ax, odds_ratios=True)


def test_the_forest_prints_three_digits(model, ax):
    table = pd.DataFrame(model.summary(1)).assign(coef=3.1, lower=-0.05, upper=1234)
    EffectDisplay(table).plot(ax)
    assert "3.10 (\N{MINUS SIGN}0.0500 to 1,230)" in [t.get_text() for t in ax.texts]


def test_names_reach_the_displays_through_a_pipeline():
    steps = make_pipeline(SelectKBest(k=2), quick(VotingGibbsClassifier)).fit(X, y)
    left, right = Figure().subplots(2)
    kept = {"$1_$2", "BRCA1"}
    assert set(labels(EffectDisplay.from_estimator(steps, ax=left))) == kept
    display = CredibleSetDisplay.from_estimator(steps, X, ax=right)
    assert display.set_scatters_[0].get_label().split()[2].rstrip(",") in kept


def test_the_panel_curve_starts_at_the_forced_columns(model, ax):
    panel = PanelClassifier(model, 2, always_include=["a", "b"], random_state=0)
    display = PanelDisplay.from_estimator(panel.fit(X, y), ax=ax)
    assert_array_equal(display.line_.get_data(), [[0, 1, 2], panel.path_["share"][1:]])
    names = [label.get_text() for label in ax.child_axes[0].get_xticklabels()]
    assert names == list(panel.path_["feature"][2:])
