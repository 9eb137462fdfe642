"""The posterior with and without the correction."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from sklearn_bayes_hd import (
    BiasCorrectedGaussianNB,
    BiasCorrectedMixture,
)
from sklearn_bayes_hd.plotting import (
    SelectionBiasDisplay,
)

from ..common.estimators import (
    SCREENED,
    for_each,
    quick,
    short_chains,
)
from .data import X, y

pytestmark = short_chains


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
