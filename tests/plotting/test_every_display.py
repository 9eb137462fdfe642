"""What every display must do."""

import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib import pyplot
from sklearn.base import BaseEstimator, clone
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from sklearn_bayes_hd import (
    AutoBayesClassifier,
    BiasCorrectedNaiveBayes,
    CompressedInteractionLogistic,
    PanelClassifier,
    VotingGibbsClassifier,
    VotingGibbsSurvival,
    plotting,
)
from sklearn_bayes_hd.plotting import (
    ContributionDisplay,
    CredibleSetDisplay,
    EffectDisplay,
    InclusionDisplay,
    InteractionScalesDisplay,
    MembersDisplay,
    PanelDisplay,
    SelectionBiasDisplay,
    SurvivalDisplay,
    TraceDisplay,
)
from sklearn_bayes_hd.plotting._names import shortened

from ..common.estimators import as_times, make_data, quick, short_chains
from .data import X, y

pytestmark = short_chains

VOTING = quick(VotingGibbsClassifier, always_include=[2])
MODEL_OF = {
    ContributionDisplay: VOTING,
    CredibleSetDisplay: VOTING,
    EffectDisplay: VOTING,
    InclusionDisplay: VOTING,
    InteractionScalesDisplay: quick(CompressedInteractionLogistic),
    MembersDisplay: quick(AutoBayesClassifier, blocks={"METHYLATION_" * 9: [0, 1]}),
    PanelDisplay: PanelClassifier(VOTING, random_state=0),
    SelectionBiasDisplay: quick(BiasCorrectedNaiveBayes),
    SurvivalDisplay: quick(VotingGibbsSurvival),
    TraceDisplay: VOTING,
}
LONG_NAMES = [
    "k__Bacteria|p__Firmicutes|c__Clostridia|o__Clostridiales|f__Lachnospiraceae|"
    "g__Roseburia|s__intestinalis",
    *(f"WAVELET-HHH_GLSZM_{'MEAN_' * 7}{k}{'_EMPHASIS' * 6}" for k in "ABCD"),
]


class Resampler(BaseEstimator):
    """As one of imbalanced-learn's, it cannot transform or name any columns."""

    def fit_resample(self, X, y):
        return X, y


def fitted(Display, X=X, y=y):
    y = as_times(y) if Display is SurvivalDisplay else y
    return clone(MODEL_OF[Display]).fit(X, y)


def draw(Display, model, X=X):
    data = {
        CredibleSetDisplay: [X],
        ContributionDisplay: [X[:1]],
        SurvivalDisplay: [X, as_times(y)],
    }
    return Display.from_estimator(model, *data.get(Display, []))


def test_no_display_is_left_out():
    names = sorted(Display.__name__ for Display in MODEL_OF)
    assert [*names, "ValidationDisplay"] == plotting.__all__  # That draws no model.


@pytest.mark.parametrize("Display", MODEL_OF)
@pytest.mark.parametrize("n_classes", [pytest.param(2, marks=pytest.mark.slow), 3])
def test_a_display_with_long_names_stays_inside_its_figure(Display, n_classes):
    values, classes = make_data(n_classes=n_classes)
    X = pd.DataFrame(values, columns=LONG_NAMES)
    labels = np.array([f"{k} {'ADENOCARCINOMA, ' * 6}" for k in "ABC"])[classes]
    model = fitted(Display, X, y if Display is SelectionBiasDisplay else labels)
    figure = draw(Display, model, X).figure_
    figure.draw_without_rendering()
    drawn, (width, height) = figure.get_tightbbox(), figure.get_size_inches()
    assert 0 <= drawn.x0 < drawn.x1 <= width
    assert 0 <= drawn.y0 < drawn.y1 <= height
    assert figure.axes[0].get_position().width * width > 2
    names = [label.get_text() for label in figure.axes[0].get_yticklabels()]
    assert len(set(names)) == len(names)


@given(st.lists(st.text("ab", max_size=3), max_size=6), st.integers(0, 80))
def test_short_labels_differ_as_their_names_do(middles, before):
    names = [f"{'x' * before}{m}{'y' * 30}{m[::-1]}{'z' * 30}" for m in middles]
    labels = shortened(names)
    assert (
        len(set(labels)) == len(set(names)) == len({*zip(names, labels, strict=True)})
    )
    assert all(len(label) <= 36 for label in labels)


def test_a_short_label_keeps_the_part_that_matters():
    taxon, first, second, *_ = shortened(LONG_NAMES)
    assert taxon.endswith("s__intestinalis")
    assert "_A_" in first
    assert "_B_" in second


@pytest.mark.parametrize("Display", MODEL_OF)
def test_a_pipeline_may_resample(Display):
    scaler = StandardScaler().fit(X)
    model = fitted(Display, scaler.transform(X))
    figure = draw(Display, make_pipeline(scaler, Resampler(), model)).figure_
    if Display in (ContributionDisplay, EffectDisplay, InclusionDisplay):
        names = {label.get_text() for label in figure.axes[0].get_yticklabels()}
        assert "BRCA1" in names


@pytest.mark.parametrize("Display", MODEL_OF)
def test_a_display_makes_and_renders_its_own_figure(Display):
    display = draw(Display, fitted(Display))
    display.figure_.draw_without_rendering()
    assert display.figure_ is pyplot.gcf()
    assert display.figure_.axes[-1].get_xlabel()
    pyplot.close(display.figure_)


@pytest.mark.parametrize("Display", MODEL_OF)
def test_a_display_says_what_it_lacks(Display, monkeypatch):
    model = clone(MODEL_OF[Display])
    with pytest.raises(NotFittedError):
        draw(Display, model)
    with pytest.raises(TypeError, match=f"{type(model).__name__}.*got StandardScaler"):
        draw(Display, StandardScaler().fit(X))
    monkeypatch.setitem(sys.modules, "matplotlib.pyplot", None)
    with pytest.raises(ImportError, match=f"{Display.__name__} needs matplotlib"):
        draw(Display, fitted(Display))


def test_no_name_keeps_a_control_character():
    assert shortened(["TP53\x00\r\nmutant"]) == ["TP53   mutant"]
