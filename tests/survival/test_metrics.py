"""The survival metrics, on cases small enough to work out."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.exceptions import UndefinedMetricWarning

from sklearn_bayes_hd import VotingGibbsSurvival
from sklearn_bayes_hd.datasets import make_sparse_survival
from sklearn_bayes_hd.metrics import brier_skill, brier_skill_scorer, concordance_index


def test_an_event_comes_before_a_censoring_at_its_time():
    y = [(True, 2), (False, 2), (True, 5)]
    # The first row has the weight 1, and the last also stands for the second.
    skill = brier_skill(y, [[0.5], [0.5], [1.0]], 3, reference=[0.5])
    assert_allclose(skill, 1 - 0.25 / 0.75)


def test_the_kaplan_meier_curve_has_no_skill():
    y = [(True, 1), (False, 2), (True, 3), (True, 4)]
    assert_allclose(brier_skill(y, [[0.75, 0.375]] * 4, [2, 3.5]), 0, atol=1e-15)


def test_rows_without_a_comparable_pair_have_no_concordance():
    with pytest.warns(UndefinedMetricWarning, match="concordance is NaN"):
        assert np.isnan(concordance_index([(False, 2), (False, 3)], [0, 1]))


def test_rows_censored_at_the_horizon_are_free_of_the_event():
    y, all_die = [(True, 2), (True, 3), (False, 5), (False, 5)], np.zeros((4, 1))
    assert brier_skill(y, all_die, 5) == brier_skill(y, all_die, 4.999) == -1
    with pytest.raises(ValueError, match="follow-up ends at 5"):
        brier_skill(y, all_die, 5.001)


def test_a_reference_without_error_leaves_no_skill_to_measure():
    with pytest.warns(UndefinedMetricWarning, match="makes no error"):
        assert np.isnan(brier_skill([(True, 2), (True, 3)], [[0.5], [0.5]], 9))


def test_the_scorer_keeps_to_the_follow_up_of_the_test_rows():
    X, y = make_sparse_survival(60, 5, random_state=0)
    model = VotingGibbsSurvival(random_state=0).fit(X, y)
    horizons = np.quantile(y["time"][y["event"]], np.linspace(0.2, 0.8, 7))

    def ended_at(end):
        return np.c_[y["event"] & (y["time"] < end), y["time"].clip(max=end)]

    assert brier_skill_scorer(model, X, ended_at(horizons[3])) > 0
    with pytest.warns(UndefinedMetricWarning, match="before the first horizon"):
        assert np.isnan(brier_skill_scorer(model, X, ended_at(horizons[0] / 2)))


@pytest.mark.parametrize(
    ("survival", "message"),
    [([0.5, 0.5], "shape"), ([[2], [0]], "between 0 and 1"), ([[np.nan], [0]], "NaN")],
)
def test_bad_curves(survival, message):
    with pytest.raises(ValueError, match=message):
        brier_skill([(True, 2), (True, 6)], survival, 4)
