"""What every display must do."""

import sys

import pytest
from matplotlib import pyplot
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.preprocessing import StandardScaler

from sklearn_bayes_hd import (
    AutoBayesClassifier,
    BiasCorrectedNaiveBayes,
    CompressedInteractionLogistic,
    VotingGibbsClassifier,
)
from sklearn_bayes_hd.ensemble import PanelClassifier
from sklearn_bayes_hd.plotting import (
    CredibleSetDisplay,
    EffectDisplay,
    InclusionDisplay,
    InteractionScalesDisplay,
    MembersDisplay,
    PanelDisplay,
    SelectionBiasDisplay,
    TraceDisplay,
)

from ..common.estimators import (
    quick,
    short_chains,
)
from .data import X, y

pytestmark = short_chains


VOTING = quick(VotingGibbsClassifier, always_include=["a"])
MODEL_OF = {
    CredibleSetDisplay: VOTING,
    EffectDisplay: VOTING,
    InclusionDisplay: VOTING,
    InteractionScalesDisplay: quick(CompressedInteractionLogistic),
    MembersDisplay: quick(AutoBayesClassifier),
    PanelDisplay: PanelClassifier(VOTING, random_state=0),
    SelectionBiasDisplay: quick(BiasCorrectedNaiveBayes),
    TraceDisplay: VOTING,
}


def draw(Display, model):
    return Display.from_estimator(model, *[X] * (Display is CredibleSetDisplay))


@pytest.mark.parametrize("Display", MODEL_OF)
def test_a_display_makes_and_renders_its_own_figure(Display):
    display = draw(Display, clone(MODEL_OF[Display]).fit(X, y))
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
        draw(Display, model.fit(X, y))
