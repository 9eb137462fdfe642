"""Beside scikit-survival: the same metrics, its scorers, and its models in a panel.

It holds scikit-learn back, so `make test-peers` runs these in another environment.
"""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sksurv import metrics as peer
from sksurv.ensemble import RandomSurvivalForest
from sksurv.linear_model import CoxPHSurvivalAnalysis
from sksurv.util import Surv

from sklearn_bayes_hd import PanelSurvival, VotingGibbsSurvival
from sklearn_bayes_hd.datasets import make_sparse_survival
from sklearn_bayes_hd.metrics import brier_skill, concordance_index

from ..common.estimators import SURVIVAL, quick, short_chains

pytestmark = short_chains

TIMES = np.array([0.3, 0.6, 1.0])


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
    # The peer counts a censoring at an event's own time as earlier, and drops a row
    # that is censored at the horizon.
    y["time"] += 0.25 * ~y["event"]
    times, (survival, reference) = [2.0, 4.3, 6.5], rng.random((2, 40, 3))
    ours, theirs = (
        peer.brier_score(y, y, p, times)[1].sum() for p in (survival, reference)
    )
    assert_allclose(
        brier_skill(y, survival, times, reference=reference), 1 - ours / theirs
    )


@pytest.mark.parametrize("Model", SURVIVAL)
def test_its_scorers_take_our_models(Model):
    X, y, truth = make_sparse_survival(500, 100, return_params=True, random_state=0)
    few, y = X[:120, [*truth.support, 0]], y[:120]
    for wrapped, least in [
        (peer.as_concordance_index_ipcw_scorer(quick(Model), tau=1), 0.65),
        (peer.as_cumulative_dynamic_auc_scorer(quick(Model), TIMES), 0.7),
        (peer.as_integrated_brier_score_scorer(quick(Model), TIMES), -0.2),
    ]:
        assert wrapped.fit(few, y).score(few, y) > least


@pytest.mark.parametrize(
    "estimator",
    [
        quick(VotingGibbsSurvival),
        make_pipeline(StandardScaler(), CoxPHSurvivalAnalysis(alpha=1)),
        RandomSurvivalForest(10, min_samples_leaf=10, max_features=None),
    ],
)
def test_any_survival_model_gives_log_hazard_ratios(estimator):
    X, y, truth = make_sparse_survival(1200, 6, return_params=True, random_state=0)
    model = PanelSurvival(estimator, 3, random_state=0).fit(X[:200], y[:200])
    assert_array_equal(model.get_support(indices=True), truth.support)
    times = np.quantile(y["time"], [0.3, 0.5])
    plain = CoxPHSurvivalAnalysis().fit(X[:200, truth.support], y[:200])
    curves = plain.predict_survival_function(X[200:, truth.support])
    best = brier_skill(y[200:], [curve(times) for curve in curves], times)
    assert (
        brier_skill(y[200:], model.predict_survival(X[200:], times), times) > 0.8 * best
    )
