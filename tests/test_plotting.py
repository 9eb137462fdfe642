"""The displays draw the fitted values, under the user's names."""

import sys

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from sklearn.exceptions import NotFittedError
from sklearn.feature_selection import SelectKBest
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from sklearn_bayes_hd import (
    BiasCorrectedGaussianNB,
    BiasCorrectedMixture,
    BiasCorrectedNaiveBayes,
    CompressedInteractionLogistic,
    VotingGibbsClassifier,
)
from sklearn_bayes_hd.plotting import (
    InclusionDisplay,
    InteractionScalesDisplay,
    SelectionBiasDisplay,
    TraceDisplay,
)

from .common.estimators import (
    SAMPLED,
    SCREENED,
    for_each,
    make_data,
    quick,
    short_chains,
)

pytestmark = short_chains

values, y = make_data()
X = pd.DataFrame(values[:, ::-1], columns=["a", "b", "c", "$1_$2", "BRCA1"])
ESTIMATOR_OF = {
    InclusionDisplay: VotingGibbsClassifier,
    SelectionBiasDisplay: BiasCorrectedNaiveBayes,
    InteractionScalesDisplay: CompressedInteractionLogistic,
    TraceDisplay: VotingGibbsClassifier,
}


@pytest.fixture
def ax():
    return Figure().add_subplot()


def labels(display):
    return [label.get_text() for label in display.ax_.get_yticklabels()]


@pytest.mark.parametrize("Display", ESTIMATOR_OF)
def test_a_display_makes_and_renders_its_own_figure(Display):
    display = Display.from_estimator(quick(ESTIMATOR_OF[Display]).fit(X, y))
    display.figure_.draw_without_rendering()
    assert display.figure_ is pyplot.gcf()
    assert display.figure_.axes[-1].get_xlabel()
    pyplot.close(display.figure_)


@pytest.mark.parametrize("Display", ESTIMATOR_OF)
def test_a_display_says_what_it_lacks(Display, monkeypatch):
    model = quick(ESTIMATOR_OF[Display])
    with pytest.raises(NotFittedError):
        Display.from_estimator(model)
    with pytest.raises(TypeError, match=f"{type(model).__name__}.*got StandardScaler"):
        Display.from_estimator(StandardScaler().fit(X))
    monkeypatch.setitem(sys.modules, "matplotlib.pyplot", None)
    with pytest.raises(ImportError, match=f"{Display.__name__} needs matplotlib"):
        Display.from_estimator(model.fit(X, y))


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


def test_masses_on_an_uneven_grid_are_drawn_as_their_density(ax):
    edges = np.sinh(np.linspace(-3, 3, 400))
    grid = np.exp((edges[1:] + edges[:-1]) / 2)
    display = SelectionBiasDisplay(grid, np.diff(stats.norm.cdf(edges))).plot(ax)
    shown, density = display.lines_[0].get_data()
    assert_allclose(density, stats.norm.pdf(np.log(shown)), atol=1e-3)
    assert 3 < np.abs(np.log(shown)).max() < 4


@for_each(SCREENED)
def test_the_correction_weakens_features_picked_from_noise(Estimator, ax):
    noise = np.random.default_rng(0).normal(size=(len(y), 2000))
    model = quick(Estimator, k=20).fit(noise, y)
    display = SelectionBiasDisplay.from_estimator(model, ax=ax)
    mode = {
        line.get_label(): line.get_xdata()[line.get_ydata().argmax()]
        for line in display.lines_
    }
    is_g = Estimator is BiasCorrectedGaussianNB
    assert (mode["Corrected"] < mode["Uncorrected"]) == is_g
    assert ax.get_xlabel().startswith("g " if is_g else "alpha ")

    model.set_params(correct_bias=False).fit(noise, y)
    assert len(SelectionBiasDisplay.from_estimator(model, ax=ax).lines_) == 1


def test_too_few_draws_for_a_density(ax):
    model = quick(BiasCorrectedMixture, n_draws=1).fit(X, y)
    with pytest.raises(ValueError, match="raise n_draws"):
        SelectionBiasDisplay.from_estimator(model, ax=ax)


def test_scales_are_drawn_with_their_intervals_and_priors(ax):
    model = quick(CompressedInteractionLogistic, order=3).fit(X, y)
    display = InteractionScalesDisplay.from_estimator(model, level=0.5, ax=ax)
    medians, _, (intervals,) = display.errorbar_
    assert_array_equal(medians.get_data(), [[1, 2, 3], model.scales_[1:]])
    assert_array_equal(display.prior_line_.get_ydata(), model.prior_scales_[1:])
    for order, ((_, lower), (_, upper)) in enumerate(intervals.get_segments(), 1):
        draws = np.exp(model._traces_[f"log_scale_{order}"])
        assert np.mean(draws < lower) == np.mean(draws > upper) == 0.25
    with pytest.raises(ValueError, match="order=0"):
        InteractionScalesDisplay.from_estimator(model.set_params(order=0).fit(X, y))


@for_each(SAMPLED)
def test_each_chain_of_each_trace_is_a_line(Estimator, ax):
    model = quick(Estimator).fit(X, y)
    display = TraceDisplay.from_estimator(model, ax=ax, lw=2)
    assert display.figure_.axes == list(display.axes_)
    for name, panel, lines in zip(
        model._traces_, display.axes_, display.lines_, strict=True
    ):
        assert panel.get_title("left") == name
        assert f"{model.diagnostics_[name]['r_hat']:.3f}" in panel.get_title("right")
        assert_array_equal([line.get_ydata() for line in lines], model._traces_[name])
        assert lines[0].get_linewidth() == 2


def test_traces_can_be_chosen_and_given_their_axes():
    model = quick(VotingGibbsClassifier).fit(X, y)
    axes = Figure().subplots(3)
    display = TraceDisplay.from_estimator(model, names="model_size", ax=axes[1])
    assert list(display.axes_) == [axes[1]]
    assert axes[1].get_title("left") == "model_size"
    with pytest.raises(ValueError, match="2 axes, one for each trace"):
        TraceDisplay.from_estimator(model, ax=axes)
    for names in (["size"], []):
        with pytest.raises(ValueError, match="one of 'log_likelihood', 'model_size'"):
            TraceDisplay.from_estimator(model, names=names)
