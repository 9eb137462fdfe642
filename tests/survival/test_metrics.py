"""The survival metrics, beside scikit-survival's."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sksurv import metrics as peer
from sksurv.util import Surv

from sklearn_bayes_hd.metrics import brier_skill, concordance_index


def tied_data(seed, n_rows):
    rng = np.random.default_rng(seed)
    time, event = 1.0 + rng.integers(8, size=n_rows), rng.random(n_rows) < 0.6
    time[:3], event[:3] = [1, 9, 10], [True, True, False]
    return Surv.from_arrays(event, time), rng


@given(st.integers(0, 10**6), st.sampled_from([3, 20, 700]))
def test_concordance_with_ties(seed, n_rows):
    y, rng = tied_data(seed, n_rows)
    risk = rng.integers(4, size=n_rows) - y["time"] // 3
    expected = peer.concordance_index_censored(y["event"], y["time"], risk)[0]
    assert_allclose(concordance_index(y, risk), expected)


@given(st.integers(0, 10**6))
def test_brier_skill_weighs_by_the_chance_of_no_censoring(seed):
    y, rng = tied_data(seed, 40)
    # The peer counts a censoring at an event's own time as earlier.
    y["time"] += 0.25 * ~y["event"]
    times, (survival, reference) = [2.0, 4.25, 6.5], rng.random((2, 40, 3))
    ours, theirs = (
        peer.brier_score(y, y, p, times)[1].sum() for p in (survival, reference)
    )
    assert_allclose(
        brier_skill(y, survival, times, reference=reference), 1 - ours / theirs
    )


def test_an_event_comes_before_a_censoring_at_its_time():
    y = [(True, 2), (False, 2), (True, 5)]
    # The first row has the weight 1, and the last also stands for the second.
    skill = brier_skill(y, [[0.5], [0.5], [1.0]], 3, reference=[0.5])
    assert_allclose(skill, 1 - 0.25 / 0.75)


def test_the_kaplan_meier_curve_has_no_skill():
    y = [(True, 1), (False, 2), (True, 3), (True, 4)]
    assert_allclose(brier_skill(y, [[0.75, 0.375]] * 4, [2, 3.5]), 0, atol=1e-15)


def test_rows_without_an_event_score_as_chance():
    y = [(False, 2), (False, 3)]
    assert concordance_index(y, [0, 1]) == 0.5
    assert brier_skill(y, [[0.5], [0.5]], 9, reference=[0.2]) == 0


@pytest.mark.parametrize(
    ("survival", "message"),
    [([0.5, 0.5], "shape"), ([[2], [0]], "between 0 and 1"), ([[np.nan], [0]], "NaN")],
)
def test_bad_curves(survival, message):
    with pytest.raises(ValueError, match=message):
        brier_skill([(True, 2), (True, 6)], survival, 4)
