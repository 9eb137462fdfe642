"""The scale of each order."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from sklearn_bayes_hd import (
    CompressedInteractionLogistic,
)
from sklearn_bayes_hd.plotting import (
    InteractionScalesDisplay,
)

from ..common.estimators import (
    quick,
    short_chains,
)
from .data import X, y

pytestmark = short_chains


def test_scales_are_drawn_with_their_intervals_and_priors(ax):
    model = quick(CompressedInteractionLogistic, order=3).fit(X, y)
    display = InteractionScalesDisplay.from_estimator(model, level=0.5, ax=ax)
    medians, _, (intervals,) = display.errorbar_
    assert_array_equal(medians.get_data(), [[1, 2, 3], model.scales_[1:]])
    assert_array_equal(display.prior_line_.get_ydata(), model.prior_scales_[1:])
    for order, ((_, lower), (_, upper)) in enumerate(intervals.get_segments(), 1):
        draws = np.exp(model._traces_[f"log_scale_{order}"])
        # A refused move repeats a draw, so a limit can fall among equal ones.
        for beyond in (np.log(lower / draws), np.log(draws / upper)):
            assert np.mean(beyond > 1e-12) <= 0.25 <= np.mean(beyond > -1e-12)
    with pytest.raises(ValueError, match="order=0"):
        InteractionScalesDisplay.from_estimator(model.set_params(order=0).fit(X, y))
