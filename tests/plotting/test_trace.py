"""The paths of the chains."""

import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_array_equal

from sklearn_bayes_hd import (
    VotingGibbsClassifier,
)
from sklearn_bayes_hd.plotting import (
    TraceDisplay,
)

from ..common.estimators import (
    SAMPLED,
    fit_to,
    for_each,
    quick,
    short_chains,
)
from .data import X, y

pytestmark = short_chains


@for_each(SAMPLED)
def test_each_chain_of_each_trace_is_a_line(Estimator, ax):
    model = fit_to(quick(Estimator), X, y)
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
        TraceDisplay.from_estimator(
            model, names=["log_likelihood", "model_size"], ax=axes
        )
    for names in (["size"], []):
        with pytest.raises(ValueError, match="one of 'log_likelihood', 'model_size'"):
            TraceDisplay.from_estimator(model, names=names)
